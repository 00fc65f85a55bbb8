"""A private sum."""

from dataclasses import dataclass

from reticent.results.estimate import Estimate


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sum(Estimate):
    """The total of the values, each clamped to `bounds`."""

    kind = "sum"

    raw: float
    """The noisy total as drawn. `value` is 0 instead if the bounds rule out its sign."""
    bounds: tuple[float, float]
    step: float | None = None

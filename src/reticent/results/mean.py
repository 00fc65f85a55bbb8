"""A private mean."""

from dataclasses import dataclass

from reticent.results.estimate import Estimate


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Mean(Estimate):
    """The mean of the values, each clamped to `bounds`."""

    kind = "mean"

    bounds: tuple[float, float]

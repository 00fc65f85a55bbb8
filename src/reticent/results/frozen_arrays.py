"""The base of a result's parts that hold arrays."""

from dataclasses import dataclass, fields

from reticent.results.encoding import frozen


@dataclass(frozen=True, eq=False)
class FrozenArrays:
    """A dataclass whose arrays are read-only copies."""

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, frozen(getattr(self, field.name)))

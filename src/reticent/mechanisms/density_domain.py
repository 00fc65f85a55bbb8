"""The public range of a density, and the cells that it can be cut into."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reticent.core.arrays import Flags, Floats
from reticent.core.grid import Grid

_LEAST_GAP = 1e-300  # keeps the cut just above 0 clear of subnormals, which some engines flush


@dataclass(frozen=True)
class Domain:
    """The bounds. With a grid, each step owns the stretch of half a step on either side."""

    bounds: tuple[float, float]
    grid: Grid | None = None

    @property
    def lower(self) -> float:
        return self.bounds[0] if self.grid is None else self.grid.lower - self.grid.step / 2

    @property
    def upper(self) -> float:
        return self.bounds[1] if self.grid is None else self.grid.upper + self.grid.step / 2

    @property
    def origin(self) -> float:
        """The place nearest to 0, from which a log scale runs."""
        return min(max(0.0, self.lower), self.upper)

    @cached_property
    def _spike_cuts(self) -> Floats:
        """Cuts that give a cell of its own to each bound, and to 0. Real columns heap there."""
        values = np.array([*self.bounds, min(max(0.0, self.bounds[0]), self.bounds[1])])
        if self.grid is not None:
            return np.concatenate([values - self.grid.step / 2, values + self.grid.step / 2])
        return np.concatenate([values, self._just_above(values)])

    @staticmethod
    def _just_above(values: Floats) -> Floats:
        return np.maximum(np.nextafter(values, np.inf), values + _LEAST_GAP)

    def snapped(self, cuts: Floats) -> Floats:
        """Distinct edges from end to end of the domain, through the cuts, that split no step."""
        if self.grid is not None:
            cells = self.grid.cells(cuts + self.grid.step / 2)
            cuts = self.grid.edges(cells[cells > 0])
        inside = cuts[(self.lower < cuts) & (cuts < self.upper)]
        return np.concatenate([[self.lower], np.unique(inside), [self.upper]])

    def with_spike_cells(self, cuts: Floats) -> Floats:
        """The same, with a cell for each likely spike. The upper bound's has no width."""
        edges = self.snapped(np.concatenate([cuts, self._spike_cuts]))
        return edges if self.grid is not None else np.append(edges, self.upper)

    def holds_one_value(self, edges: Floats) -> Flags:
        """For each cell, whether only one number can fall in it."""
        if self.grid is not None:
            return np.diff(edges) < 1.5 * self.grid.step
        return edges[1:] <= self._just_above(edges[:-1])

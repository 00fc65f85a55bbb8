"""Columns held in NumPy arrays."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.even_cells import EvenCells

_CHUNK = 1 << 16  # values at a time, so that temporaries stay in cache


def ranks_in(starts: Ints, stops: Ints) -> Ints:
    """`arange(start, stop)` for each pair, end to end."""
    lengths = stops - starts
    ends = lengths.cumsum()
    ranks: Ints = np.arange(ends[-1] if len(ends) else 0) + (stops - ends).repeat(lengths)
    return ranks


class ArrayColumn:
    """One value a record. The array is sorted only if ranks are needed: in place, if `owned`."""

    def __init__(self, values: Floats, *, is_sorted: bool = False, owned: bool = False) -> None:
        self._values, self._is_sorted, self._owned = values, is_sorted, owned
        self.size = len(values)

    @cached_property
    def _sorted(self) -> Floats:
        if self._is_sorted:
            return self._values
        values = self._values if self._owned else self._values.copy()
        values.sort()
        return values

    def count_below(self, edges: Floats) -> Ints:
        return self._sorted.searchsorted(edges)

    def order_statistics(self, starts: Ints, stops: Ints) -> Floats:
        return self._sorted[ranks_in(starts, stops)]

    def _cell_chunks(self, cells: EvenCells, chunk: int) -> Iterator[Ints]:
        for start in range(0, self.size, chunk):
            yield cells.index(self._values[start : start + chunk])

    def cell_counts(self, cells: EvenCells) -> Ints:
        counts = np.zeros(cells.count, dtype=np.int64)
        for indices in self._cell_chunks(cells, max(_CHUNK, 4 * cells.count)):
            counts += np.bincount(indices, minlength=cells.count)
        return counts

    def cell_sum(self, cells: EvenCells) -> int:
        return sum(int(indices.sum()) for indices in self._cell_chunks(cells, _CHUNK))


class CountedColumn:
    """Values with a number of records each. It answers as the expanded column would."""

    def __init__(self, values: Floats, counts: Ints) -> None:
        order = np.argsort(values)
        self._values, self._counts = values[order], counts[order]
        self._below = np.concatenate([[0], self._counts.cumsum()])
        self.size = int(self._below[-1])

    def count_below(self, edges: Floats) -> Ints:
        return self._below[self._values.searchsorted(edges)]

    def order_statistics(self, starts: Ints, stops: Ints) -> Floats:
        return self._values[self._below.searchsorted(ranks_in(starts, stops), "right") - 1]

    def cell_counts(self, cells: EvenCells) -> Ints:
        counts = np.zeros(cells.count, dtype=np.int64)
        np.add.at(counts, cells.index(self._values), self._counts)
        return counts

    def cell_sum(self, cells: EvenCells) -> int:
        return int(cells.index(self._values).astype(object) @ self._counts.astype(object))

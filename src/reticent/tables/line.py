"""A column's records as integer positions on a public line, with ties spread out.

Smoothing (Lalanne et al. 2023, "Private quantiles estimation in the presence of atoms") lets a
quantile fall inside a heap of equal values. Here it needs no randomness: the k-th record of a cell
takes the k-th point of the fixed sequence 1/2, 1/4, 3/4, 1/8, 3/8, ... across the cell. One more
record is then one more point, and no other point moves. So neighbouring columns give neighbouring
multisets of positions, under either relation, and smoothing costs no privacy.
"""

from bisect import bisect_left

import numpy as np

from reticent.core.arrays import Ints
from reticent.core.base_measure import BaseMeasure
from reticent.core.grid import Grid
from reticent.tables.column import Column
from reticent.tables.memory_column import ranks_in

_SMALL = 2048  # up to this many records, placing all of them once is cheaper than windows


def count_before(column: Column, grid: Grid, cells: Ints) -> Ints:
    """The number of records in the cells before each of `cells`, which lie in 0..grid.size."""
    counts = column.count_below(grid.edges(cells))
    return np.where(cells <= 0, 0, np.where(cells >= grid.size, column.size, counts))


def tie_slots(ranks: Ints, counts: Ints, tie_bits: int) -> Ints:
    """The slot, of 2^tie_bits, of the record of each rank (from 0) in a cell of `counts` records.

    With 2^k <= count + 1 < 2^(k+1), all multiples of 2^-k are taken, and so are the first
    count + 1 - 2^k odd multiples of 2^-(k+1).
    """
    levels = np.frexp(counts + 1)[1]
    odd_taken = counts + 1 - (np.int64(1) << (levels - 1))
    numerators = np.maximum(ranks + 1, 2 * (ranks + 1 - odd_taken))
    return np.ldexp(numerators, tie_bits - levels).astype(np.int64)


class Line:
    """The positions 0..length-1 of a base measure, and the records that lie on them."""

    def __init__(self, column: Column, measure: BaseMeasure) -> None:
        self.column, self.measure = column, measure
        self.records, self.length = column.size, measure.size
        self._all: Ints | None = None

    def positions(self, starts: Ints, stops: Ints) -> Ints:
        """`sorted(positions)[start:stop]` for each pair, end to end."""
        if self._all is None and self.records <= max(_SMALL, int((stops - starts).sum())):
            self._all = self._place(np.array([0]), np.array([self.records]))
        if self._all is not None:
            return self._all[ranks_in(starts, stops)]
        return self._place(starts, stops)

    def count_below(self, position: int) -> int:
        """The number of records before a position in 0..length."""
        if position >= self.length:
            return self.records
        cell = self.measure.cells(np.array([position]))
        first, stop = count_before(self.column, self.measure.grid, cell + np.arange(2)).tolist()
        start, weight = (int(figure[0]) for figure in self.measure.locate(cell))
        count, bits = np.array([stop - first]), self.measure.tie_bits
        return int(first) + bisect_left(
            range(stop - first),
            position,
            key=lambda rank: start + weight * int(tie_slots(np.array([rank]), count, bits)[0]),
        )

    def _place(self, starts: Ints, stops: Ints) -> Ints:
        filled = stops > starts
        starts, stops = starts[filled], stops[filled]
        ranks = ranks_in(starts, stops)
        if not len(ranks):
            return ranks
        grid = self.measure.grid
        cells = grid.cells(self.column.order_statistics(starts, stops))

        # A run is the part of one cell inside one window. Only a window's first and last runs can
        # belong to a cell that reaches beyond it.
        window_ends = (stops - starts).cumsum()
        window_heads = window_ends - (stops - starts)
        is_head = np.ones(len(cells) + 1, dtype=bool)
        np.not_equal(cells[1:], cells[:-1], out=is_head[1:-1])
        is_head[window_heads] = True
        heads = is_head.nonzero()[0]
        lengths = heads[1:] - heads[:-1]
        firsts = ranks[heads[:-1]]
        afters = firsts + lengths
        outer_cells = np.concatenate([cells[window_heads], cells[window_ends - 1] + 1])
        outer = count_before(self.column, grid, outer_cells)
        firsts[heads.searchsorted(window_heads)] = outer[: len(starts)]
        afters[heads.searchsorted(window_ends) - 1] = outer[len(starts) :]

        cell_starts, weights = self.measure.locate(cells)
        in_cell = ranks - firsts.repeat(lengths)
        slots = tie_slots(in_cell, (afters - firsts).repeat(lengths), self.measure.tie_bits)
        return cell_starts + slots * weights

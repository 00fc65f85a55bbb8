"""QExp, the exponential mechanism for one quantile (Smith 2011), and IndExp, its repetition."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from reticent.core.budget import Budget, Neighbours
from reticent.noise.choice import choose_each, loss_range
from reticent.noise.source import Randomness
from reticent.tables.line import Line, Lines
from reticent.tables.memory_column import ranks_in

PENALTY_CAP = 71.0
"""All 2^62 positions at this penalty weigh under 2^-40 of one position at none."""

LOG_WEIGHT_ERROR = 2.0**-40
"""A log-weight is ln(width) - penalty: a few operations on numbers below 128: far within this.

The score's own rounding adds up to rate * 2^-52, which the relative margin of `loss_range` pays.
"""

_MOST_AT_ONCE = 1 << 15  # window entries; more would leave the cache


class Search(NamedTuple):
    """One quantile to draw, among positions low..high, of the records of rank first..stop-1."""

    level: float
    rate: float
    low: int
    high: int
    first: int
    stop: int


class Found(NamedTuple):
    position: int
    records_below: int | None
    """Among all the lines' records, if the window showed it. NOT private."""


def score_range(level: float, neighbours: Neighbours) -> float:
    """The length of an interval around 0 that holds every change of the score.

    The score is max(0, L - np, np - U), with L records below q and U at or below it. Replacing a
    record moves L and U by at most 1. Adding one moves L - np and U - np by 1 - p or by -p.
    """
    return 2.0 if neighbours == "replace" else 2 * max(level, 1 - level)


def draw_quantiles(lines: Lines, searches: Sequence[Search], source: Randomness) -> list[Found]:
    """For each search, a position drawn with weight exp(-min(rate * score, PENALTY_CAP)).

    Capping moves every change of the penalty towards 0, so it stays within `score_range`. It also
    gives one weight to everything far from the target, so only a window of records is read. Any
    wider window gives the same law, so no search's law depends on the others beside it.
    """
    slowest = min(search.rate for search in searches)
    if slowest == 0:  # nothing pays for the rounding of the widths, which depend on the data
        return [Found(s.low + source.below(s.high + 1 - s.low), None) for s in searches]
    reach = max(search.stop - search.first for search in searches) + 1
    if slowest * reach > PENALTY_CAP:
        reach = math.ceil(PENALTY_CAP / slowest) + 1
    batch = max(1, _MOST_AT_ONCE // (2 * reach))
    return [
        found
        for start in range(0, len(searches), batch)
        for found in _draw_batch(lines, searches[start : start + batch], reach, source)
    ]


def _draw_batch(
    lines: Lines, searches: Sequence[Search], reach: int, source: Randomness
) -> list[Found]:
    # The target np is split exactly into a rank and a fraction, so its rounding cannot grow with n.
    plans, fractions = [], []
    for search in searches:
        numerator, denominator = search.level.as_integer_ratio()
        whole, rest = divmod((search.stop - search.first) * numerator, denominator)
        centre = search.first + whole
        start, stop = max(search.first, centre - reach), min(search.stop, centre + reach + 1)
        plans.append((centre, start, stop, search.low, search.high + 1))
        fractions.append((rest / denominator, search.rate))
    centres, starts, stops, lows, ends = np.array(plans).T
    fraction, rates = np.array(fractions).T[:, :, None]

    # Row by row, the records of rank centre-reach..centre+reach, or the range's ends beyond them.
    offsets = np.arange(-reach, reach + 1)
    window = np.where(offsets < 0, lows[:, None], ends[:, None])
    shifts = np.arange(len(searches)) * len(offsets) + reach - centres
    window.ravel()[ranks_in(starts + shifts, stops + shifts)] = lines.positions(starts, stops)

    # Left of the central record the score is np - U, which steps at each record. On it the score
    # is 0. Right of it the score is L - np, which steps just after each record.
    after = np.minimum(window[:, reach:] + 1, ends[:, None])
    cuts = np.concatenate([lows[:, None], window[:, : reach + 1], after, ends[:, None]], axis=1)
    distances = np.arange(-reach - 1, reach + 2)
    scores = np.abs(distances) + np.where(distances < 0, fraction - 1, -fraction)
    scores[:, reach + 1] = 0
    widths = cuts[:, 1:] - cuts[:, :-1]
    with np.errstate(divide="ignore"):
        log_weights = np.log(widths) - np.minimum(rates * scores, PENALTY_CAP)

    found = []
    for row, piece in enumerate(choose_each(source, log_weights)):
        position = int(cuts[row, piece]) + source.below(int(widths[row, piece]))
        seen = int(window[row].searchsorted(position))
        below = plans[row][0] - reach + seen if 0 < seen < len(offsets) else None
        found.append(Found(position, below))
    return found


def independent_quantiles_each(
    lines: Lines,
    levels: Sequence[float],
    budget: Budget,
    neighbours: Neighbours,
    source: Randomness,
) -> list[list[int]]:
    """IndExp, on each line apart: each quantile's position, drawn by QExp from all its records.

    Guarantee: `budget` under `neighbours`, for each line. Each of the m draws has an m-th of the
    budget, and its log-weights change within rate * score_range. Sorting is post-processing.
    Public: the line, the levels. The number of records is not.
    """
    allowed = loss_range(budget.share(Fraction(1, len(levels))), LOG_WEIGHT_ERROR)
    searches = [
        Search(level, allowed / score_range(level, neighbours), 0, lines.length - 1, *span)
        for span in lines.spans
        for level in levels
    ]
    drawn = [found.position for found in draw_quantiles(lines, searches, source)]
    return [sorted(drawn[i : i + len(levels)]) for i in range(0, len(drawn), len(levels))]


def independent_quantiles(
    line: Line, levels: Sequence[float], budget: Budget, neighbours: Neighbours, source: Randomness
) -> list[int]:
    """IndExp on one line."""
    return independent_quantiles_each(line.alone, levels, budget, neighbours, source)[0]

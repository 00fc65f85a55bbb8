"""Noisy counts in bins that follow the data, found by cheap rough counts that come first."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeAlias

import numpy as np

from reticent.core.arrays import Flags, Floats
from reticent.core.budget import Budget, Neighbours
from reticent.core.warp import Warp
from reticent.mechanisms.bins import counts_between
from reticent.mechanisms.cdf_band import CountLimits, running_limits
from reticent.mechanisms.counts import count_noise
from reticent.mechanisms.density_domain import Domain
from reticent.mechanisms.tail_bounds import NoiseTerm
from reticent.noise.integer_noise import IntegerNoise
from reticent.noise.source import Randomness
from reticent.results.raw_density import RawDensity
from reticent.tables.column import Column

Scale: TypeAlias = Literal["auto", "linear", "log"]

MOST_CELLS = 128
_LEAST_CELLS = 4
_CELLS_PER_ROOT = 3.0
_ROUGH_CELLS = 12
_ROUGH_RATIO, _ROUGH_RATIO_STEPS = 4.0, 10
_MOST_ZOOMS = 3
_ZOOM_ABOVE, _SPLIT_ABOVE = 0.45, 0.2  # shares of the records in one rough cell
_FALSE_ALARM = 0.004
_LEAST_GAIN = 0.6  # nats a record that a warp must gain over the linear scale
_ORIGIN_BONUS = 0.25  # and that another centre must gain over the origin
# A rough count takes the first share whose noise is at most this part of all the records.
_ROUGH_SHARES = (
    (Fraction(1, 50), 0.004),
    (Fraction(1, 20), 0.004),
    (Fraction(1, 10), 0.01),
    (Fraction(3, 20), 0.04),
    (Fraction(3, 10), 0.15),
)
_MOST_ROUGH_SHARE = Fraction(9, 20)


@dataclass(frozen=True, eq=False)
class NoisyBins:
    """What `adaptive_bins` releases."""

    edges: Floats
    counts: Floats
    noise: IntegerNoise
    warp: Warp
    cells: int
    """The edges are those of this many equal cells on the warped scale, snapped, and the spikes'."""
    rough_share: Fraction
    """The part of the budget that went on finding the warp."""
    single: Flags
    """Which bins can hold only one value."""

    def raw(self, size: int | None) -> RawDensity:
        """Each bin's share of a public number of records, or else of the noisy total."""
        total = self.counts.sum() if size is None else size
        return RawDensity("histogram", self.edges, self.counts / max(total, 1))

    def limits(self, miss: float) -> CountLimits:
        bins, term = np.arange(len(self.counts)), NoiseTerm.of(self.noise)
        return running_limits(self.edges, self.counts, term, miss, bins + self.single, bins + 1)


@dataclass(frozen=True)
class _Counter:
    column: Column
    budget: Budget
    neighbours: Neighbours
    randomness: Randomness

    def noise(self, share: Fraction) -> IntegerNoise:
        return count_noise(self.budget.share(share), self.neighbours)

    def count(self, edges: Floats, share: Fraction) -> Floats:
        """The only access to the records."""
        return self.noise(share).add(self.randomness, counts_between(self.column, edges[1:-1]))


def _first_cuts(domain: Domain) -> Floats:
    """Equal cells, and near the origin cells that shrink by a fixed ratio."""
    width = (domain.upper - domain.lower) / _ROUGH_CELLS
    equal = domain.origin + width * np.arange(-_ROUGH_CELLS, _ROUGH_CELLS + 1)
    inside = (domain.lower + width / 2 < equal) & (equal < domain.upper - width / 2)
    near = width * _ROUGH_RATIO ** -np.arange(1.0, _ROUGH_RATIO_STEPS + 1)
    return np.concatenate([equal[inside], domain.origin + near, domain.origin - near])


def _rough_masses(
    counter: _Counter, domain: Domain, size: float, share: Fraction
) -> tuple[Floats, Floats, Fraction]:
    """Edges, the records between them apart from spikes, and the share of the budget spent."""
    threshold = counter.noise(share).radius(_FALSE_ALARM)
    edges, spent = domain.with_spike_cells(_first_cuts(domain)), Fraction(0)
    for zooms in range(_MOST_ZOOMS + 1):
        counts = counter.count(edges, share)
        spent += share
        masses = np.where(counts > threshold, counts, 0.0)
        unseen = max(0.0, size - masses.sum())
        spikes = domain.holds_one_value(edges)
        if domain.grid is not None:  # a step is a spike only if it holds much of the column
            spikes &= masses > _SPLIT_ABOVE * size
        room = np.where((masses > 0) | spikes, 0.0, np.diff(edges))
        masses[spikes] = 0.0
        splittable = np.where(domain.holds_one_value(edges), 0.0, masses)
        if room.any():
            masses += np.minimum(unseen * (room / room.sum()), threshold)
        is_sharp = splittable.max() > max(_ZOOM_ABOVE * masses.sum(), 2 * threshold)
        if not is_sharp or zooms == _MOST_ZOOMS or spent + share > _MOST_ROUGH_SHARE:
            break
        heavy = np.flatnonzero(splittable > _SPLIT_ABOVE * masses.sum())
        finer = np.linspace(edges[heavy], edges[heavy + 1], _ROUGH_CELLS + 1)[1:-1].ravel()
        edges = domain.with_spike_cells(np.concatenate([edges[1:-1], finer]))
    return edges, masses, spent


def _best_warp(domain: Domain, edges: Floats, masses: Floats, scale: Scale) -> Warp:
    """The warp under which the rough masses are most nearly uniform."""
    linear = Warp.linear(domain.lower, domain.upper)
    span, widths = domain.upper - domain.lower, np.diff(edges)
    used = (masses > 0) & (widths > 0)
    if not used.any():
        return linear if scale == "auto" else _default_log(domain)
    shares, starts, stops = masses[used] / masses[used].sum(), edges[:-1][used], edges[1:][used]
    centres = [domain.origin]
    if scale == "auto":
        heaviest = np.argsort(-shares, kind="stable")[:6]
        centres += [domain.lower, domain.upper, *((starts + stops)[heaviest] / 2).tolist()]
    least_width = max(widths[used].min() / 2, span * 1e-30)
    bends = np.geomspace(span / 2, least_width, math.ceil(2 * math.log(span / least_width)) + 1)
    best, best_gain = linear, _LEAST_GAIN if scale == "auto" else -math.inf
    baseline = shares @ np.log(widths[used] / span)
    for centre in centres:
        bent = np.arcsinh((edges - centre) / bends[:, None])
        lengths = np.diff(bent)[:, used] / (bent[:, -1:] - bent[:, :1])
        gains = np.log(np.maximum(lengths, 1e-300)) @ shares - baseline
        if gains.max() > best_gain:
            best = Warp(domain.lower, domain.upper, centre, float(bends[gains.argmax()]))
            best_gain = gains.max() + (_ORIGIN_BONUS if centre == domain.origin else 0)
    return best


def _default_log(domain: Domain) -> Warp:
    return Warp(domain.lower, domain.upper, domain.origin, (domain.upper - domain.lower) / 1000)


def _affordable_cells(size: float, noise: IntegerNoise) -> int:
    """Fine enough to hide no detail that noise and sampling would leave visible."""
    signal = min(size / max(math.sqrt(noise.variance), 1e-9), 2 * size)
    return min(max(round(_CELLS_PER_ROOT * signal ** (1 / 3)), _LEAST_CELLS), MOST_CELLS)


def adaptive_bins(
    column: Column,
    domain: Domain,
    size: float,
    scale: Scale,
    budget: Budget,
    neighbours: Neighbours,
    randomness: Randomness,
) -> NoisyBins:
    """Noisy counts in cells that are equal on a scale that suits the data.

    Guarantee: the domain is public, and `size` is public or already private. The records are read
    only by rounds of noisy counts of disjoint bins, each private at its share of the budget (see
    `count_noise`). Each round's bins and share depend only on earlier noisy counts, and the last
    round takes what is left, so on every path the shares add up to 1. By adaptive composition the
    cost is `budget`.
    """
    counter = _Counter(column, budget, neighbours, randomness)
    warp, spent = Warp.linear(domain.lower, domain.upper), Fraction(0)
    steps = math.inf if domain.grid is None else domain.grid.size
    if steps <= min(2 * _affordable_cells(size, counter.noise(Fraction(1))), MOST_CELLS):
        cells = int(steps)
    else:
        shares = [s for s, part in _ROUGH_SHARES if counter.noise(s).variance <= (part * size) ** 2]
        if scale != "linear" and shares:
            edges, masses, spent = _rough_masses(counter, domain, size, shares[0])
            warp = _best_warp(domain, edges, masses, scale)
        elif scale == "log":
            warp = _default_log(domain)
        cells = _affordable_cells(size, counter.noise(1 - spent))
    cuts = warp.backward(np.arange(1, cells) / cells)
    edges = domain.with_spike_cells(cuts)
    counts = counter.count(edges, 1 - spent)
    return NoisyBins(
        edges, counts, counter.noise(1 - spent), warp, cells, spent, domain.holds_one_value(edges)
    )

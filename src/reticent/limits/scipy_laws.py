"""SciPy's distributions, old style and new, as masses at finitely many points."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations
from typing import Any

import numpy as np

from reticent.core.arrays import Floats
from reticent.core.errors import InvalidArgument

MOST_SYMBOLS = 1_000_000

_OFFSETS, _WEIGHTS = np.polynomial.legendre.leggauss(12)
_TAIL_LEVELS = np.r_[10.0 ** -np.arange(300, 20, -10), 10.0 ** -np.arange(20, 2, -0.25)]
_LEVELS = np.r_[_TAIL_LEVELS, np.linspace(0.01, 0.5, 50)]
_MOST_LAWS_WITH_CROSSINGS = 16
_MOST_PANELS_OF_ALL_LAWS = 1_200_000
_MOST_PANELS = 100_000
_MOST_HALVINGS = 64
_MOST_UNRESOLVED = 1e-4
"""The mass of a law that the nodes may miss, as at a pole that floats cannot come near."""


@contextmanager
def _far_tails() -> Iterator[None]:
    """SciPy warns this far out. What it returns is checked instead."""
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


class Distribution:
    """One interface to `scipy.stats.norm(0, 1)` and to `scipy.stats.Normal(mu=0, sigma=1)`."""

    def __init__(self, law: Any) -> None:
        new_style = hasattr(law, "icdf")
        self._law = law
        self.cdf = law.cdf
        self.sf = law.ccdf if new_style else law.sf
        self.ppf = law.icdf if new_style else law.ppf
        self.isf = law.iccdf if new_style else law.isf
        try:
            with _far_tails():
                median = np.asarray(self.ppf(0.5))
        except TypeError:
            median = np.array(np.nan)
        if median.ndim or not np.isfinite(median):
            raise InvalidArgument(
                "a SciPy distribution needs one valid value for each parameter, "
                "as in scipy.stats.beta(2, 5)"
            )
        self.discrete = hasattr(law, "pmf") and bool(law.pmf(median) > 0)
        self.log_density = law.logpmf if self.discrete else law.logpdf
        self.support = tuple(float(end) for end in law.support())

    def log_masses(self) -> dict[float, float]:
        """A discrete law's log probabilities, out to where they no longer matter."""
        family = getattr(self._law, "dist", self._law)
        if hasattr(family, "xk"):
            points = family.xk + (self.support[0] - family.xk[0])
            return dict(zip(points.tolist(), self.log_density(points).tolist(), strict=True))
        median = float(self.ppf(0.5))
        for reach in (1024, 16384, MOST_SYMBOLS // 2):
            low, high = max(self.support[0], median - reach), min(self.support[1], median + reach)
            points = np.arange(low, high + 1)
            with _far_tails():
                logs = self.log_density(points)
            cut = logs[[0, -1]][[low > self.support[0], high < self.support[1]]]
            if (cut < -100).all():
                return dict(zip(points.tolist(), logs.tolist(), strict=True))
        raise InvalidArgument(
            f"a discrete law spreads over more than {MOST_SYMBOLS:,} values; group them first"
        )


def is_distribution(law: object) -> bool:
    """Whether this is one of SciPy's."""
    return hasattr(law, "cdf") and hasattr(law, "support")


def quadrature(laws: Sequence[Distribution]) -> Floats:
    """Log masses of continuous laws at shared Gauss-Legendre nodes, in order: one row a law.

    Panels follow every law's quantiles, out to tails of 1e-300, close in on spikes and jumps, and
    break where two densities cross, so that each integrand of a divergence is smooth on each panel.
    """
    with _far_tails():
        marks = np.concatenate(
            [np.r_[law.support, law.ppf(_LEVELS), law.isf(_LEVELS)] for law in laws]
        )
        edges = np.unique(marks[np.abs(marks) < 1e300])
        if len(edges) > 4096:
            ends = [end for law in laws for end in law.support if np.isfinite(end)]
            edges = np.unique(np.r_[edges[:: len(edges) // 2048], edges[-1], ends])
        edges = _refined(laws, edges)
        if len(laws) <= _MOST_LAWS_WITH_CROSSINGS:
            crossings = [_crossings(*pair, edges) for pair in combinations(laws, 2)]
            edges = _refined(laws, np.unique(np.concatenate([edges, *crossings])))
        return np.array([_log_masses(law, edges) for law in laws])


def _refined(laws: Sequence[Distribution], edges: Floats) -> Floats:
    """Halve the panels in which the nodes miss some law's mass.

    Laws that differ only between the nodes would look alike, and their floor would be too high.
    """
    most = min(_MOST_PANELS, _MOST_PANELS_OF_ALL_LAWS // len(laws))
    for law in laws:
        low, high = edges[:-1], edges[1:]
        for _ in range(_MOST_HALVINGS):
            _, found, true = _panels(law, low, high)
            middle = low / 2 + high / 2
            split = (np.abs(found - true) > 1e-11) & (low < middle) & (middle < high)
            if not 0 < split.sum() <= most - len(edges):
                break
            edges = np.r_[edges, middle[split]]
            low, high = np.r_[low[split], middle[split]], np.r_[middle[split], high[split]]
        edges = np.sort(edges)
    return edges


def _crossings(first: Distribution, second: Distribution, edges: Floats) -> Floats:
    def above(points: Floats) -> Any:
        return first.log_density(points) > second.log_density(points)

    sides = above(edges)
    changes = np.flatnonzero(sides[1:] != sides[:-1])
    low, high = edges[changes], edges[changes + 1]
    for _ in range(45 if len(changes) else 0):
        middle = (low + high) / 2
        left = above(middle) == sides[changes]
        low, high = np.where(left, middle, low), np.where(left, high, middle)
    return low


def _panels(law: Distribution, low: Floats, high: Floats) -> tuple[Floats, Floats, Floats]:
    """The log masses at each panel's nodes, and each panel's mass by them and by the CDF."""
    halves = (high - low)[:, None] / 2
    logs = law.log_density(low[:, None] + halves * (1 + _OFFSETS))
    logs = np.where(logs < np.inf, logs + np.log(halves * _WEIGHTS), -np.inf)
    return logs, np.exp(logs).sum(axis=1), np.maximum(law.cdf(high) - law.cdf(low), 0.0)


def _log_masses(law: Distribution, edges: Floats) -> Floats:
    logs, found, true = _panels(law, edges[:-1], edges[1:])
    if not (np.abs(found - true).sum() < _MOST_UNRESOLVED and abs(true.sum() - 1) < 1e-6):
        raise InvalidArgument(
            "a SciPy distribution has detail too fine to integrate; put it into bins"
        )
    # At a pole or a jump the rule is still off, so such a panel takes its mass from the CDF.
    off = np.abs(found - true) > 1e-13
    rescaled, flat = off & (found > 0), off & (found == 0)
    logs[rescaled] += np.log(true[rescaled] / found[rescaled])[:, None]
    logs[flat] = np.log(true[flat, None] * _WEIGHTS / 2)
    return np.asarray(logs.ravel())

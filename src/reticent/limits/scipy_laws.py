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

_TAIL_LEVELS = np.r_[10.0 ** -np.arange(300, 20, -10), 10.0 ** -np.arange(20, 2, -0.25)]
_LEVELS = np.r_[_TAIL_LEVELS, np.linspace(0.01, 0.5, 50)]
_MOST_LAWS_WITH_CROSSINGS = 16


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
        for reach in (64, 1024, 16384, MOST_SYMBOLS // 2):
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

    Panels follow every law's quantiles, out to tails of 1e-300, and break where two densities
    cross, so that each integrand of a divergence is smooth on each panel.
    """
    with _far_tails():
        marks = np.concatenate(
            [np.r_[law.support, law.ppf(_LEVELS), law.isf(_LEVELS)] for law in laws]
        )
        edges = np.unique(marks[np.abs(marks) < 1e300])
        if len(edges) > 4096:
            ends = [end for law in laws for end in law.support if np.isfinite(end)]
            edges = np.unique(np.r_[edges[:: len(edges) // 2048], edges[-1], ends])
        if len(laws) <= _MOST_LAWS_WITH_CROSSINGS:
            crossings = [_crossings(*pair, edges) for pair in combinations(laws, 2)]
            edges = np.unique(np.concatenate([edges, *crossings]))
        return np.array([_log_masses(law, edges) for law in laws])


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


def _log_masses(law: Distribution, edges: Floats) -> Floats:
    offsets, weights = np.polynomial.legendre.leggauss(12)
    halves = np.diff(edges)[:, None] / 2
    logs = law.log_density(edges[:-1, None] + halves * (1 + offsets))
    logs = np.where(logs < np.inf, logs + np.log(halves * weights), -np.inf)
    # At a pole or a jump the rule is off, so such a panel takes its mass from the CDF.
    found = np.exp(logs).sum(axis=1)
    true = np.maximum(np.diff(law.cdf(edges)), 0.0)
    off = np.abs(found - true) > 1e-13
    rescaled, flat = off & (found > 0), off & (found == 0)
    logs[rescaled] += np.log(true[rescaled] / found[rescaled])[:, None]
    logs[flat] = np.log(true[flat, None] * weights / 2)
    if not abs(np.exp(logs).sum() - 1) < 1e-6:
        raise InvalidArgument("a SciPy distribution cannot be integrated; give it as a finite law")
    return np.asarray(logs.ravel())

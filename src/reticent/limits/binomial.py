"""Expectations under a binomial law, for any number of records."""

import math
from collections.abc import Callable

import numpy as np

from reticent.core.arrays import Floats


def binomial_window(n: int, chance: float) -> tuple[Floats, Floats]:
    """The counts that hold all but about 1e-20 of Bin(n, chance), and their probabilities."""
    if not 0 < chance < 1:
        return np.array([0.0 if chance <= 0 else float(n)]), np.ones(1)
    low, high = _likely_counts(n, chance)
    counts = np.arange(low, high + 1, dtype=float)
    # Ratios of neighbouring terms stay accurate where differences of log-gammas do not.
    steps = np.log((n - counts[:-1]) / counts[1:] * (chance / (1 - chance)))
    logs = np.r_[0.0, np.cumsum(steps)]
    masses = np.exp(logs - logs.max())
    return counts, masses / masses.sum()


def binomial_mean(function: Callable[[Floats], Floats], n: int, chance: float) -> float:
    """E function(Bin(n, chance))."""
    counts, masses = binomial_window(n, chance)
    return float(masses @ function(counts))


def falling_binomial_mean(function: Callable[[Floats], Floats], n: int, chance: float) -> float:
    """The same for a non-negative, non-increasing function; 0 at once if it is negligible."""
    if function(np.array([float(_likely_counts(n, chance)[0])]))[0] < 1e-30:
        return 0.0
    return binomial_mean(function, n, chance)


def _likely_counts(n: int, chance: float) -> tuple[int, int]:
    reach = 10 * math.sqrt(n * chance * (1 - chance)) + 35  # by Bernstein's inequality
    return max(0, math.floor(n * chance - reach)), min(n, math.ceil(n * chance + reach))

"""Confidence bounds on the mean of independent, bounded losses."""

import math
from collections.abc import Callable


def kl_floor(mean: float, n: int, delta: float) -> float:
    """The least p with n kl(mean, p) <= ln(1/delta).

    For n i.i.d. terms in [0, 1] whose average is at least `mean`, their expectation is below
    this with probability at most delta (Chernoff's bound, as Hoeffding extended it).
    """
    mean = min(max(mean, 0.0), 1.0)
    allowed = -math.log(delta) / n
    return _last_refuted(lambda p: _bernoulli_divergence(mean, p) > allowed, mean)


def kl_ceiling(mean: float, n: int, delta: float) -> float:
    """The mirror image of `kl_floor`."""
    return 1 - kl_floor(1 - mean, n, delta)


def bernstein_floor(mean: float, n: int, delta: float) -> float:
    """The least m with m + sqrt(8 m (1 - m) L / n) + 4 L / (3 n) >= mean, L = ln(1/delta).

    For the squared loss of the true posterior mean on a secret coded -1 and +1, which lies in
    [0, 4] and has variance at most 4 m (1 - m). The left side is concave in m, so the values
    that it refutes form an interval from 0.
    """
    rate = -math.log(delta) / n
    mean = min(max(mean, 0.0), 1.0)
    return _last_refuted(
        lambda m: m + math.sqrt(8 * m * (1 - m) * rate) + 4 * rate / 3 < mean, mean
    )


def error_floor_from_mmse(mmse: float) -> float:
    """The least error probability on a secret coded -1 and +1 whose MMSE is at least `mmse`."""
    return (1 - math.sqrt(1 - mmse)) / 2


def _bernoulli_divergence(q: float, p: float) -> float:
    return sum(a * math.log(a / b) for a, b in ((q, p), (1 - q, 1 - p)) if a > 0)


def _last_refuted(refuted: Callable[[float], bool], upper: float) -> float:
    """Bisect [0, upper], and return the end that errs low."""
    lower = 0.0
    while upper - lower > 1e-12:
        middle = (lower + upper) / 2
        lower, upper = (middle, upper) if refuted(middle) else (lower, middle)
    return lower

import numpy as np
import pytest
from scipy.stats import binom

from reticent.leakage.concentration import bernstein_floor, kl_ceiling, kl_floor


def kl_miss_rate(n, claimed_rows):
    """The worst exact chance that the floor exceeds the mean of n coins."""
    counts = np.arange(n + 1)
    floors = np.array([kl_floor(count / n, claimed_rows, 0.05) for count in counts])
    return max(binom.pmf(counts, n, p)[floors > p].sum() for p in np.linspace(0.001, 0.999, 300))


def bernstein_miss_rate(n, claimed_rows):
    """The same for posterior means of -c and +c, whose losses have the greatest variance."""
    counts, rates = np.arange(n + 1), []
    for c in np.linspace(0.02, 0.999, 25):
        losses = (1 - c) ** 2 + 4 * c * counts / n
        floors = np.array([bernstein_floor(loss, claimed_rows, 0.05) for loss in losses])
        rates.append(binom.pmf(counts, n, (1 - c) / 2)[floors > 1 - c**2].sum())
    return max(rates)


@pytest.mark.parametrize("miss_rate", [kl_miss_rate, bernstein_miss_rate])
def test_a_floor_misses_at_most_delta_unless_it_claims_more_rows(miss_rate):
    assert max(miss_rate(n, n) for n in (1, 12, 200)) <= 0.05 < miss_rate(200, 800)


def test_the_ends():
    assert kl_floor(0.0, 100, 0.05) == bernstein_floor(0.0, 100, 0.05) == 0
    assert kl_floor(1.0, 100, 0.05) == pytest.approx(0.05 ** (1 / 100))
    assert kl_ceiling(0.0, 100, 0.05) == pytest.approx(1 - 0.05 ** (1 / 100))
    assert kl_ceiling(1.0, 100, 0.05) == 1

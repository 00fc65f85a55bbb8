import math

import numpy as np
import pytest
from scipy import stats

from reticent.limits import kl_divergence, le_cam, renyi_divergence, total_variation


def test_finite_laws_by_hand():
    p, q = [0.5, 0.5], [0.25, 0.75]
    assert total_variation(p, q) == pytest.approx(0.25)
    assert kl_divergence(p, q) == pytest.approx(math.log(4 / 3) / 2)
    assert renyi_divergence(p, q, order=2) == pytest.approx(0.287682, abs=1e-6)
    assert renyi_divergence(p, q, order=1) == kl_divergence(p, q)
    assert renyi_divergence(p, q, order=math.inf) == pytest.approx(math.log(2))


def test_dicts_align_by_symbol_and_missing_symbols_have_no_mass():
    p, q = {"a": 0.5, "b": 0.5}, {"c": 0.5, "b": 0.25, "a": 0.25}
    assert total_variation(p, q) == pytest.approx(0.5)
    assert kl_divergence(p, q) == pytest.approx(math.log(2))
    assert kl_divergence(q, p) == renyi_divergence(q, p, order=2) == math.inf
    assert renyi_divergence(q, p, order=0.5) == pytest.approx(math.log(2))
    assert renyi_divergence([1, 0], [0, 1], order=0.5) == math.inf


@pytest.mark.parametrize("shift", [1e-6, 0.3, 8])
def test_normal_laws_match_their_formulas(shift):
    p, q = stats.norm(5, 2), stats.Normal(mu=5 + 2 * shift, sigma=2)
    assert total_variation(p, q) == pytest.approx(math.erf(shift / 8**0.5), rel=1e-7)
    assert kl_divergence(p, q) == pytest.approx(shift**2 / 2, rel=1e-7)
    assert renyi_divergence(p, q, order=3) == pytest.approx(1.5 * shift**2, rel=1e-7, abs=1e-14)


def test_poles_jumps_and_heavy_tails():
    crossing = (1 - math.sqrt(1 - 4 / math.pi**2)) / 2
    arcsine = stats.beta(0.5, 0.5)
    expected = 2 * (arcsine.cdf(crossing) - crossing)
    assert total_variation(arcsine, stats.uniform()) == pytest.approx(expected, rel=1e-7)
    assert total_variation(stats.uniform(0, 1), stats.uniform(0.25, 1)) == pytest.approx(0.25)
    assert kl_divergence(stats.cauchy(0), stats.cauchy(2)) == pytest.approx(math.log(2), rel=1e-6)
    laplace = renyi_divergence(stats.laplace(0), stats.laplace(0.7), order=math.inf)
    assert laplace == pytest.approx(0.7)


def test_divergent_integrals_are_infinite():
    assert kl_divergence(stats.cauchy(), stats.norm()) == math.inf
    assert renyi_divergence(stats.norm(0, 2), stats.norm(0, 1), order=2) == math.inf
    assert renyi_divergence(stats.norm(1), stats.norm(0), order=math.inf) == math.inf


def test_discrete_scipy_laws_mix_with_lists():
    assert total_variation(stats.bernoulli(0.3), [0.5, 0.5]) == pytest.approx(0.2)
    expected = 300 * math.log(100) - 297
    assert kl_divergence(stats.poisson(300), stats.poisson(3)) == pytest.approx(expected)
    table = stats.rv_discrete(values=([0.5, 2.5], [0.4, 0.6]))
    assert total_variation(table, {0.5: 1}) == pytest.approx(0.6)
    assert total_variation(stats.poisson(3), stats.norm()) == pytest.approx(1)


def test_kl_of_close_laws_does_not_cancel():
    gap = 2.0**-30
    assert kl_divergence([0.5 + gap, 0.5 - gap], [0.5, 0.5]) == pytest.approx(2 * gap**2, rel=1e-6)


@pytest.mark.parametrize(
    ("law", "error", "message"),
    [
        ([0.5, 0.4], ValueError, "law 2 sums to 0.9, not 1"),
        ([], ValueError, "sums to 0"),
        ([1.5, -0.5], ValueError, "negative or missing"),
        ([np.nan, 1], ValueError, "negative or missing"),
        ("uniform", TypeError, "must be a list of probabilities"),
        (0.5, TypeError, "must be a list of probabilities"),
        (stats.beta, ValueError, "one valid value for each parameter"),
        (stats.norm(0, -1), ValueError, "one valid value for each parameter"),
        (stats.zipf(1.5), ValueError, "spreads over more than"),
    ],
)
def test_bad_laws_are_refused(law, error, message):
    with pytest.raises(error, match=message):
        le_cam([0.5, 0.5], law, n=3)


def test_a_spike_between_the_nodes_is_found():
    spiked = stats.Mixture([stats.Normal(), stats.Normal(mu=1, sigma=1e-6)], weights=[0.999, 0.001])
    # Looking for a record in the spike is a test that errs about 1% of the time.
    assert le_cam(stats.Normal(), spiked, n=5000).value < 0.02


def test_a_density_with_more_jumps_than_panels():
    comb = stats.rv_histogram((np.tile([1, 3], 500), np.linspace(0, 1, 1001)))
    assert total_variation(stats.uniform(), comb) == pytest.approx(0.25, rel=1e-3)


def test_laws_that_differ_closer_to_a_pole_than_floats_reach_are_refused():
    with pytest.raises(ValueError, match="too fine"):
        total_variation(stats.beta(1, 0.01), stats.beta(1, 0.02))


def test_renyi_divergence_follows_discrete_tails():
    assert renyi_divergence(stats.geom(0.3), stats.geom(0.6), order=2) == math.inf
    assert renyi_divergence(stats.poisson(4), stats.poisson(3), order=math.inf) == math.inf
    assert renyi_divergence(stats.poisson(3), stats.poisson(4), order=math.inf) == pytest.approx(1)
    assert renyi_divergence(stats.poisson(4), stats.poisson(0.1), order=2) == pytest.approx(152.1)

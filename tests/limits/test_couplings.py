import numpy as np
import pytest
from scipy import stats

from reticent.limits import angel_spinka_coupling, maximal_coupling, total_variation

P, Q, R = [0.5, 0.3, 0.2], [0.2, 0.3, 0.5], [0.0, 0.9, 0.1]
DRAWS = 20_000


def observed_disagreement(sample):
    return (sample[:, None] != sample).mean(axis=2)


def test_reference_disagreement():
    assert angel_spinka_coupling([P, Q]).disagreement[0, 1] == pytest.approx(24 / 65)
    assert maximal_coupling(P, Q).disagreement[0, 1] == pytest.approx(0.3)


@pytest.mark.parametrize("seed", range(10))
def test_disagreement_matches_the_double_sum_and_the_bounds_of_slide_19(seed):
    laws = np.random.default_rng(seed).dirichlet(np.ones(6), 2)
    laws[0, 0] = laws[1, 1] = laws[:, 2] = 0
    p, q = laws / laws.sum(axis=1, keepdims=True)
    naive = 1 - sum(1 / np.maximum(p / p[x], q / q[x]).sum() for x in range(3, 6))
    assert angel_spinka_coupling([p, q]).disagreement[0, 1] == pytest.approx(naive)
    distance = total_variation(p, q)
    assert distance <= naive <= 2 * distance / (1 + distance)


@pytest.mark.parametrize("laws", [[P, Q], [P, Q, R]])
def test_finite_samples_have_the_marginals_and_the_disagreement(laws):
    coupling = maximal_coupling(*laws) if len(laws) == 2 else angel_spinka_coupling(laws)
    sample = coupling.sample(DRAWS, seed=1)
    for row, law in zip(sample, laws, strict=True):
        assert np.bincount(row, minlength=3) / DRAWS == pytest.approx(law, abs=0.012)
    assert observed_disagreement(sample) == pytest.approx(coupling.disagreement, abs=0.012)


@pytest.mark.parametrize("count", [2, 3])
def test_continuous_samples_have_the_marginals_and_the_disagreement(count):
    laws = [stats.norm(0, 1), stats.norm(1, 2), stats.expon()][:count]
    coupling = maximal_coupling(*laws) if count == 2 else angel_spinka_coupling(laws)
    sample = coupling.sample(DRAWS, seed=2)
    for row, law in zip(sample, laws, strict=True):
        assert stats.kstest(row, law.cdf).pvalue > 0.001
    assert observed_disagreement(sample) == pytest.approx(coupling.disagreement, abs=0.012)


def test_samples_hold_the_symbols_given():
    coupling = maximal_coupling({"yes": 1}, {"no": 1})
    assert coupling.sample(2, seed=0).tolist() == [["yes", "yes"], ["no", "no"]]
    assert maximal_coupling({(0, 1): 1}, {2: 1}).sample(1).tolist() == [[(0, 1)], [2]]


def test_mixed_laws_are_refused():
    with pytest.raises(ValueError, match="all discrete or all continuous"):
        maximal_coupling(P, stats.norm())

import math
import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from reticent.limits import optimal_test, similarity, transport_bound

PAIR = [[0.7, 0.3], [0.3, 0.7]]


def near(value):
    return pytest.approx(value, abs=1e-6)


def test_reference_values():
    assert transport_bound(PAIR, n=5, epsilon=0.5, similarity="slide-17").value == near(0.260392)
    assert transport_bound(PAIR, n=5, epsilon=0.5, similarity="exact").value == near(0.328663)
    assert optimal_test(PAIR, n=5, epsilon=0.5).value == near(0.328663)
    assert optimal_test(PAIR, n=5, epsilon=0.5, delta=0.01).value == near(0.323380)
    assert optimal_test(np.eye(6) / 2 + 1 / 12, n=2, epsilon=0.2).value == near(0.803340)


def test_transport_can_fall_short_of_the_optimal_test():
    laws = [[0.9, 0.1], [0.5, 0.5]]
    assert transport_bound(laws, n=3, epsilon=1).value == near(0.309780)
    assert optimal_test(laws, n=3, epsilon=1).value == near(0.316442)


def test_ones_own_similarity_on_whole_data_sets_matches_the_count_vectors():
    laws = [{"a": 0.6, "b": 0.3, "c": 0.1}, {"a": 0.2, "b": 0.2, "c": 0.6}]
    own = transport_bound(laws, n=2, similarity=lambda *sets: similarity(sets, epsilon=0.5))
    assert own.value == pytest.approx(transport_bound(laws, n=2, epsilon=0.5).value)
    assert "your similarity" in repr(own)


def test_a_constraint_other_than_privacy():
    """A test that reads only the first record errs (1 - TV) / 2, however many there are."""
    bound = transport_bound(PAIR, n=3, similarity=lambda x, y: (x[0] == y[0]) / 2)
    assert bound.value == pytest.approx(0.3)


def test_the_optimal_test_is_private_on_every_set_of_answers_and_attains_its_value():
    laws = np.random.default_rng(0).dirichlet(np.ones(3), 4)
    test = optimal_test(laws, n=3, epsilon=0.5, delta=0.05)
    excesses = [
        np.maximum(0, first - math.exp(0.5) * second).sum()
        for (x, a), (y, b) in combinations(zip(test.counts, test.answers, strict=True), 2)
        for first, second in ((a, b), (b, a))
        if np.abs(x - y).sum() == 2
    ]
    assert max(excesses) == near(0.05)
    chances = np.array([stats.multinomial(3, law).pmf(test.counts) for law in laws])
    assert 1 - (chances * test.answers.T).sum() / 4 == near(test.value)


def test_a_thousand_records():
    laws = [[0.505, 0.495], [0.495, 0.505]]
    assert optimal_test(laws, n=1000, epsilon=0.1).value == pytest.approx(0.386, abs=0.02)


@pytest.mark.parametrize("solve", [optimal_test, transport_bound])
@pytest.mark.parametrize(("count", "symbols", "n"), [(2, 2, 10**9), (3, 2, 10**9), (9, 400, 1)])
def test_large_programmes_are_refused_before_memory_is_taken(solve, count, symbols, n):
    solve(PAIR, n=1, epsilon=1)  # imports SciPy
    tracemalloc.start()
    with pytest.raises(ValueError, match="linear programme would have more than"):
        solve(np.full((count, symbols), 1 / symbols), n=n, epsilon=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


def test_bad_problems_are_refused():
    with pytest.raises(ValueError, match="needs finite laws"):
        optimal_test([stats.norm(0), stats.norm(1)], n=1, epsilon=1)
    with pytest.raises(ValueError, match="a chance of error"):
        transport_bound(PAIR, n=1, similarity=lambda x, y: 2)

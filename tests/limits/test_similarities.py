import math

import pytest

from reticent.limits import optimal_test, similarity


def apart(distance, n=6):
    return [[0] * n, [1] * distance + [0] * (n - distance)]


def test_reference_values_of_the_exact_similarity():
    values = [similarity(apart(d), epsilon=1, method="exact") for d in range(5)]
    assert values == pytest.approx([0.5, 0.268941, 0.183940, 0.098938, 0.067668], abs=1e-6)


@pytest.mark.parametrize("delta", [0, 0.05])
@pytest.mark.parametrize("distance", range(1, 8))
def test_the_exact_similarity_is_the_optimal_test_of_two_data_sets(distance, delta):
    budget = {"epsilon": 0.4, "delta": delta}
    optimal = optimal_test([[1, 0], [0, 1]], n=distance, **budget).value
    exact = similarity(apart(distance, 7), method="exact", **budget)
    assert exact == pytest.approx(optimal, abs=1e-8)
    assert similarity(apart(distance, 7), method="slide-17", **budget) <= exact + 1e-15


def test_slide_45_improves_on_slide_17_for_many_data_sets():
    datasets = [[symbol] for symbol in range(20)]
    old = similarity(datasets, epsilon=0.5, method="slide-17")
    new = similarity(datasets, epsilon=0.5, method="slide-45")
    assert old == pytest.approx(1 - (1 + 0.5 * 0.95) / math.log(20))
    assert new == pytest.approx(1 - (math.log(2) + 0.475 * math.tanh(0.25)) / math.log(20))
    randomised_response = 19 / (19 + math.exp(0.5))
    assert old < new <= similarity(datasets, epsilon=0.5) < randomised_response


@pytest.mark.parametrize("distance", range(7))
def test_zcdp_similarity_is_below_the_error_of_gaussian_noise(distance):
    gaussian = math.erfc(distance * math.sqrt(0.1) / 2) / 2
    kl = 0.1 * distance**2
    textbook = max((1 - math.sqrt(kl / 2)) / 2, math.exp(-kl) / 4)
    assert textbook <= similarity(apart(distance), rho=0.1) <= gaussian


@pytest.mark.parametrize(
    ("datasets", "options", "message"),
    [
        ([[0]], {"epsilon": 1}, "at least 2 data sets"),
        ([[0], [0, 1]], {"epsilon": 1}, "same number of records"),
        ([[0], [1], [2]], {"epsilon": 1, "method": "exact"}, "for 2 data sets"),
        ([[0], [1]], {"rho": 1, "method": "slide-17"}, "needs epsilon"),
        ([[0], [1]], {"epsilon": 1, "delta": 0.1, "method": "slide-45"}, "KL can be infinite"),
    ],
)
def test_bad_requests_are_refused(datasets, options, message):
    with pytest.raises(ValueError, match=message):
        similarity(datasets, **options)

import math

import numpy as np
import pytest

from reticent.limits import optimal_test, quantile_floor
from reticent.limits.constraint import Constraint
from reticent.limits.information import private_information
from reticent.limits.quantile import hardest_stretches

DECILES = np.arange(1, 10) / 10


def test_reference_value():
    floor = quantile_floor(0.5, n=1000, epsilon=0.1, least_density=0.9, loss="absolute")
    assert floor.candidates["private Le Cam, closed form"] == pytest.approx(1 / 720)
    assert floor.value > 1 / 720


@pytest.mark.parametrize("levels", [[0.5], [0.02], DECILES])
@pytest.mark.parametrize("least_density", [0.1, 0.5, 0.99])
@pytest.mark.parametrize("n", [3, 2000])
def test_the_hard_laws_are_in_the_class_and_shift_their_quantiles(levels, least_density, n):
    levels = np.array(levels)
    found = hardest_stretches(levels, n, least_density, Constraint(0.1))
    assert len(found) >= 3
    for _, stretch in found.values():
        masses, edges = stretch.masses(), stretch.edges()
        assert masses.sum(axis=1) == pytest.approx(1)
        assert (masses / np.diff(edges)).min() >= least_density * (1 - 1e-9)
        low, high = (np.interp(levels, np.r_[0, np.cumsum(law)], edges) for law in masses)
        shifted = high - low >= stretch.moved / stretch.density * (1 - 1e-9)
        assert shifted.mean() >= stretch.share


def test_the_two_point_floor_is_below_what_the_optimal_test_gives():
    risk, stretch = hardest_stretches(np.array([0.5]), 12, 0.5, Constraint(0.3))["private Le Cam"]
    error = optimal_test(stretch.masses(), n=12, epsilon=0.3).value
    assert 0.7 < risk / ((stretch.moved / 0.5) ** 2 * error / 2) <= 1


@pytest.mark.parametrize("epsilon", [0.1, 2])
def test_randomised_response_reaches_the_cap_on_information(epsilon):
    truthful = 1 / (1 + math.exp(-epsilon))
    information = (2 * truthful - 1) ** 2 / (truthful * (1 - truthful))
    assert private_information(1, Constraint(epsilon)) == pytest.approx(information)
    assert information < private_information(1, Constraint(rho=epsilon**2 / 2))


def test_without_privacy_the_floor_nears_the_variance_of_the_sample_median():
    n = 10**9
    assert 0.99 < quantile_floor(0.5, n=n, least_density=0.5).value / (1 / n) <= 1


@pytest.mark.parametrize("n", [1, 10**4, 10**9])
def test_the_floor_rises_as_the_budget_falls(n):
    floors = [
        quantile_floor([0.25, 0.75], n=n, epsilon=epsilon, least_density=0.5).value
        for epsilon in (1e12, 1e-3, 1e-12)
    ]
    assert 0 < floors[0] <= floors[1] <= floors[2] < 0.25


def test_bad_classes_are_refused():
    with pytest.raises(ValueError, match="least_density must lie strictly between"):
        quantile_floor(0.5, n=10, least_density=1)
    with pytest.raises(ValueError, match="at least one level"):
        quantile_floor([], n=10, least_density=0.5)


def test_a_level_next_to_zero_does_not_overflow():
    assert quantile_floor(1e-300, n=10, least_density=0.5, epsilon=1).value == 0

import math

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reticent.core.budget import as_written
from reticent.core.conversions import (
    attacker_success,
    delta_from_rho,
    epsilon_from_rho,
    rho_from_epsilon,
    rho_within,
)


def gaussian_delta(rho, epsilon):
    """The exact delta of the Gaussian mechanism, which is rho-zCDP."""
    with mpmath.workdps(50):
        mu = mpmath.sqrt(2 * mpmath.mpf(rho))
        tail = mpmath.ncdf(-epsilon / mu - mu / 2)
        return mpmath.ncdf(-epsilon / mu + mu / 2) - mpmath.exp(epsilon) * tail


rhos = st.floats(-10, 3).map(lambda power: 10**power)
deltas = st.floats(-15, -1).map(lambda power: 10**power)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(rhos, deltas)
def test_epsilon_lies_between_the_gaussian_mechanism_and_the_textbook_formula(rho, delta):
    epsilon = epsilon_from_rho(rho, delta=delta)
    assert gaussian_delta(rho, epsilon) <= delta
    assert epsilon <= rho + 2 * math.sqrt(rho * math.log(1 / delta))


@pytest.mark.parametrize("rho", [1e-8, 0.005, 0.5, 40])
def test_the_three_directions_agree(rho):
    epsilon = epsilon_from_rho(rho, delta=1e-6)
    assert delta_from_rho(rho, epsilon=epsilon) == pytest.approx(1e-6, rel=1e-6)
    assert rho_within(epsilon, delta=1e-6) == pytest.approx(rho, rel=1e-6)


def test_delta_is_never_zero_nor_above_one():
    assert delta_from_rho(1e-12, epsilon=1000) > 0
    assert delta_from_rho(1000, epsilon=1e-3) == 1


def test_pure_dp_as_zcdp_rounds_up():
    assert rho_from_epsilon(0.1) == 0.005
    for epsilon in (1 / 3, 1 / 7, math.pi, math.e):
        assert 0 <= as_written(rho_from_epsilon(epsilon)) - as_written(epsilon) ** 2 / 2 < 1e-14


def test_the_attacker_matches_randomised_response():
    assert 0.75 < attacker_success(epsilon=math.log(3)) < 0.75 + 1e-12
    assert attacker_success(epsilon=math.log(3), delta=0.2) == pytest.approx(0.8)
    assert attacker_success(rho=math.log(3) / 2) == pytest.approx(0.75)
    assert attacker_success(epsilon=1e6) == attacker_success(rho=1e6) == 1


@pytest.mark.parametrize("rho", [1e-6, 0.1, 1, 10])
def test_the_attacker_of_gaussian_noise_does_no_better(rho):
    assert mpmath.ncdf(math.sqrt(rho / 2)) < attacker_success(rho=rho) < 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: epsilon_from_rho(1, delta=0), "delta must lie"),
        (lambda: rho_within(-1, delta=1e-6), "epsilon must be above 0"),
        (lambda: attacker_success(), "give a privacy budget"),
        (lambda: attacker_success(rho=1, delta=0.1), "delta goes with epsilon"),
    ],
)
def test_bad_budgets_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_huge_rho_guarantees_nothing():
    assert delta_from_rho(1e40, epsilon=1) == 1

"""Le Cam, Fano and the reduction: reference values, and the optimal test as a ceiling."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from reticent.limits import (
    fano,
    le_cam,
    minimax_floor,
    optimal_test,
    proportion_minimax,
    transport_bound,
)

LOW, HIGH = [0.7, 0.3], [0.3, 0.7]


def spiked(count, weight):
    return (1 - weight) / count + weight * np.eye(count)


def near(value):
    return pytest.approx(value, abs=1e-6)


def test_reference_values_for_two_laws():
    bound = le_cam(LOW, HIGH, n=5, epsilon=0.5)
    assert le_cam(LOW, HIGH, n=5).value == near(0.163080)
    assert bound.candidates["private Le Cam, slide 20"] == near(0.212378)
    assert bound.value == near(0.309855)
    assert bound.argument == "private Le Cam, exact similarity"
    assert bound.argument in repr(bound)


def test_reference_values_with_delta():
    bound = le_cam(LOW, HIGH, n=5, epsilon=0.5, delta=0.01)
    assert bound.candidates["private Le Cam, slide 20"] == near(0.200247)
    assert bound.value == near(0.303993)


def test_reference_values_for_six_laws():
    bound = fano(spiked(6, 0.5), n=2, epsilon=0.2)
    assert bound.candidates["private Fano, slide 20"] == near(0.317865)
    assert bound.candidates["private Fano, slide 45"] == near(0.592707)
    assert bound.value == near(0.751363)
    assert bound.argument == "group privacy around the mean law"


def test_classical_fano_by_hand():
    kl = 0.53125 * math.log(8.5) + 15 / 32 * math.log(0.5)
    expected = 1 - (math.log(2) + 2 * kl) / math.log(16)
    assert fano(spiked(16, 0.5), n=2).candidates["Fano"] == pytest.approx(expected)


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    count, symbols = draw(st.integers(2, 6)), draw(st.integers(2, 4))
    laws = rng.dirichlet(np.full(symbols, draw(st.sampled_from([0.1, 1, 20]))), count)
    options = {
        "n": draw(st.integers(1, 4)),
        "epsilon": draw(st.sampled_from([0.01, 0.2, 1, 5])),
        "delta": draw(st.sampled_from([0, 0, 0.02, 0.3])),
    }
    return laws, options


@settings(max_examples=80)
@given(problems())
def test_no_bound_is_above_the_optimal_test(problem):
    laws, options = problem
    optimal = optimal_test(laws, **options).value + 1e-8
    assert fano(laws, **options).value <= optimal
    if len(laws) == 2:
        transport = transport_bound(laws, **options).value
        coupled = le_cam(*laws, **options).candidates["private Le Cam, exact similarity"]
        assert coupled - 1e-8 <= transport <= optimal
        assert le_cam(*laws, **options).value <= optimal
    elif laws.shape[1] ** (len(laws) * options["n"]) < 1000:
        assert transport_bound(laws, **options).value <= optimal


@settings(max_examples=30)
@given(problems())
def test_no_zcdp_bound_is_above_a_test_that_is_zcdp(problem):
    laws, options = problem
    n, epsilon = options["n"], options["epsilon"]
    optimal = optimal_test(laws, n=n, epsilon=epsilon).value
    assert fano(laws, n=n, rho=epsilon**2 / 2).value <= optimal + 1e-8


def test_zcdp_fano_by_hand():
    t = 2 * 0.5 / 1.5
    spent = 0.01 * (9 * t**2 + 3 * t * (1 - t)) * 15 / 16
    found = fano(spiked(16, 0.5), n=3, rho=0.01).candidates["private Fano, zCDP"]
    assert found == pytest.approx(1 - (math.log(2) + spent) / math.log(16))


def test_an_add_remove_budget_is_doubled():
    def value(**options):
        return le_cam(LOW, HIGH, n=5, **options).value

    assert value(epsilon=0.2, neighbours="add-remove") == value(epsilon=0.4)
    assert value(rho=0.01, neighbours="add-remove") == value(rho=0.04)
    converted = value(epsilon=0.4, delta=0.01 * (1 + math.exp(0.2)))
    assert value(epsilon=0.2, delta=0.01, neighbours="add-remove") == pytest.approx(converted)


def test_a_billion_records_reach_the_limiting_values():
    n, gap = 10**9, 2.0**-27
    p, q = [0.5, 0.5], [0.5 - gap, 0.5 + gap]
    bound = le_cam(p, q, n=n, epsilon=0.1)
    poisson = math.exp(n * gap * math.expm1(-0.1)) / 2
    assert bound.candidates["private Le Cam, slide 20"] == pytest.approx(poisson, rel=1e-7)
    halved = math.exp(n * gap * math.expm1(-0.05)) / 2
    assert bound.candidates["private Le Cam, exact similarity"] == pytest.approx(halved, rel=1e-3)
    assert bound.value == pytest.approx(stats.norm.cdf(-gap * math.sqrt(n)), abs=1e-7)
    assert le_cam(LOW, HIGH, n=n, epsilon=1).value == 0
    assert 0.68 < fano(spiked(16, 10 / n), n=n, epsilon=0.1).value < 15 / 16


@pytest.mark.parametrize("budget", [{"epsilon": 1e-12}, {"epsilon": 1e12}, {"rho": 1e24}, {}])
@pytest.mark.parametrize("n", [1, 10**9])
def test_extremes_stay_finite(n, budget):
    assert le_cam(LOW, LOW, n=n, **budget).value == pytest.approx(0.5)
    assert 0 <= fano([[1, 0], [0, 1], LOW], n=n, **budget).value <= 2 / 3


def test_continuous_laws_are_bounded_below_the_true_error():
    bound = le_cam(stats.norm(0), stats.norm(0.1), n=100)
    assert 0.25 < bound.value < stats.norm.cdf(-0.5)
    assert "not certified" in repr(bound)
    private = fano([stats.norm(mean) for mean in range(5)], n=100, epsilon=0.001)
    assert 0.7 < private.value < 0.8


def test_the_reduction_of_slide_13():
    error = le_cam(LOW, HIGH, n=5, epsilon=0.5).value

    def floor(**options):
        return minimax_floor([LOW, HIGH], [0.3, 0.7], n=5, epsilon=0.5, **options).value

    assert floor() == pytest.approx(0.4**2 * error / 2)
    assert floor() < proportion_minimax(n=5, epsilon=0.5).value
    assert floor(loss="absolute") == pytest.approx(0.4 * error)
    assert floor(loss=math.sqrt, distance=lambda a, b: 8) == pytest.approx(2 * error)


def test_a_whole_packing_beats_its_pairs_under_a_threshold_loss():
    laws = spiked(16, 0.1)
    bound = minimax_floor(laws, list(laws), n=10, epsilon=0.1, loss=lambda gap: float(gap > 0.07))
    assert bound.value == pytest.approx(fano(laws, n=10, epsilon=0.1).value)
    assert bound.argument.endswith("whole packing")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fano([LOW], n=3), "at least 2 hypotheses"),
        (lambda: fano([LOW] * 513, n=3), "at most 512 hypotheses"),
        (lambda: le_cam(LOW, HIGH, n=0), "n must be at least 1"),
        (lambda: le_cam(LOW, HIGH, n=1e10), "n must be at most"),
        (lambda: le_cam(LOW, HIGH, n=3, epsilon=1, rho=1), "only one of"),
        (lambda: le_cam(LOW, HIGH, n=3, delta=0.1), "delta goes with epsilon"),
        (lambda: minimax_floor([LOW, HIGH], [1], n=3), "one parameter for each law"),
        (lambda: minimax_floor([LOW, HIGH], [1, 1], n=3), "coincide"),
        (lambda: minimax_floor([LOW, HIGH], [0, 1], n=3, loss="square"), "did you mean"),
    ],
)
def test_bad_problems_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("rare", [1e-17, 1e-12, 7e-10, 1e-9])
def test_a_mass_rounded_near_one_does_not_lift_a_tight_floor(rare):
    n = 10**9
    least_error = math.exp(n * math.log1p(-rare)) / 2
    assert le_cam([1, 0], [1 - rare, rare], n=n, epsilon=80).value <= least_error


def test_a_printed_floor_is_rounded_down():
    assert ">= 0.166666\n" in repr(le_cam([1, 0], [1 / 3, 2 / 3], n=1))


def test_parameters_of_unequal_length_are_refused():
    with pytest.raises(TypeError, match="equal vectors"):
        minimax_floor([LOW, HIGH], [0, [1, 2]], n=1)

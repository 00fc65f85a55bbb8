import math

import numpy as np
import pytest

from reticent.limits import SobolevPacking, density_floor
from reticent.limits.density import fourier_box


def test_reference_values():
    floor = density_floor(n=1000, smoothness=1, roughness=10, epsilon=1)
    assert floor.candidates["Assouad, closed form"] == pytest.approx(1.61545e-3, rel=1e-5)
    assert floor.candidates["Assouad, best number of bumps"] == pytest.approx(2.01530e-3, rel=1e-5)
    assert floor.packing.bumps == 21


@pytest.mark.parametrize("smoothness", [1, 2, 3, 4])
def test_members_are_densities_on_the_edge_of_the_class_at_the_stated_distances(smoothness):
    packing = SobolevPacking(smoothness=smoothness, roughness=8.0**smoothness, bumps=3)
    size = 3000
    points = (np.arange(size) + 0.5) / size
    f, g = (packing.member(signs)(points) for signs in ([1, -1, 1], [1, 1, 1]))
    assert f.min() > 0
    assert f.mean() == pytest.approx(1)
    derivative = np.diff(np.r_[f, f[:smoothness]], smoothness) * float(size) ** smoothness
    assert math.sqrt(np.mean(derivative**2)) == pytest.approx(packing.roughness, rel=0.01)
    assert np.abs(f - g).mean() / 2 == pytest.approx(packing.flip_variation, rel=1e-4)
    assert np.mean((f - g) ** 2) == pytest.approx(packing.flip_squared_distance, rel=1e-4)
    assert 1 - np.sqrt(f * g).mean() <= packing.flip_squared_distance / 4


def test_a_large_class_is_limited_by_staying_non_negative():
    packing = SobolevPacking(smoothness=2, roughness=1e6, bumps=2)
    values = packing.member([1, -1])(np.linspace(0, 1, 4001))
    assert [values.min(), values.mean()] == pytest.approx([0, 1], abs=1e-5)


@pytest.mark.parametrize("smoothness", [1, 2])
def test_the_rates_of_slides_28_and_30(smoothness):
    def slope(budget):
        low, high = (
            density_floor(n=n, smoothness=smoothness, roughness=1000, **budget).candidates[
                "Assouad, best number of bumps"
            ]
            for n in (10**7, 10**9)
        )
        return math.log(high / low) / math.log(100)

    assert slope({}) == pytest.approx(-2 * smoothness / (2 * smoothness + 1), abs=0.02)
    for budget in ({"epsilon": 1e-4}, {"rho": 1e-8}):
        assert slope(budget) == pytest.approx(-2 * smoothness / (smoothness + 1), abs=0.02)


@pytest.mark.parametrize("budget", [{"epsilon": 1e-3, "delta": 0.01}, {"rho": 1e-4}, {}])
@pytest.mark.parametrize("n", [1, 1000, 10**9])
def test_the_closed_form_never_beats_the_sums_that_it_simplifies(n, budget):
    floor = density_floor(n=n, smoothness=2, roughness=100, **budget)
    assert (
        0
        < floor.candidates["Assouad, closed form"]
        < floor.candidates["Assouad, best number of bumps"]
    )


@pytest.mark.parametrize(
    ("n", "order", "roughness"), [(10**4, 2, 100), (10**9, 2, 10), (5, 1, 1e6)]
)
def test_the_fourier_box_is_in_the_class_and_below_the_best_linear_estimator(n, order, roughness):
    risk, widths = fourier_box(n, order, roughness)
    stiffness = (2 * np.pi * np.arange(1, 10**5)) ** order
    assert 2 * ((widths * stiffness[: len(widths)]) ** 2).sum() <= roughness**2 * (1 + 1e-12)
    assert 2 * widths.sum() < 1
    # Shrinking each coefficient by 1 - stiffness / cut costs this much bias and variance.
    linear = min(
        (roughness / cut) ** 2 + 2 * (np.maximum(0, 1 - stiffness / cut) ** 2).sum() / n
        for cut in stiffness[:100]
    )
    assert (linear / 2 if n > 5 else 0) < risk < linear


def test_bad_classes_are_refused():
    with pytest.raises(ValueError, match="smoothness must be a whole number"):
        density_floor(n=10, smoothness=1.5, roughness=1)
    with pytest.raises(ValueError, match="each 1 or -1"):
        SobolevPacking(smoothness=1, roughness=1, bumps=2).member([0, 1])

"""Laws whose MMSE and least error are known, for the audit's benchmarks and tests.

The answers come from the class densities by plain quadrature, and use nothing from Reticent.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, voigt_profile

GRID = np.linspace(-30, 30, 60_001)
STEP = GRID[1] - GRID[0]


@dataclass(frozen=True)
class Law:
    name: str
    draw: Callable
    """(rng, n) -> the arguments of an audit."""
    mmse: float
    error: float | None

    def sample(self, rng, n):
        """The arguments, drawn again in the rare case that the secret is constant."""
        while np.ptp((arguments := self.draw(rng, n))["secret"]) == 0:
            pass
        return arguments

    def is_outside(self, audit):
        pairs = [(audit.mmse, self.mmse), (audit.error, self.error)]
        return any(not b.lower <= truth <= b.upper for b, truth in pairs if truth is not None)


def normal(x, sigma=1.0):
    return np.exp(-((x / sigma) ** 2) / 2) / (sigma * np.sqrt(2 * np.pi))


def laplace(x, b):
    return np.exp(-np.abs(x) / b) / (2 * b)


def answers(*masses):
    """The MMSE and the error, from each class's mass in each cell."""
    masses = np.array(masses)
    total = masses.sum(axis=0)
    brier = (total - (masses**2).sum(axis=0) / np.maximum(total, 1e-300)).sum()
    return brier * (2 if len(masses) == 2 else 1), (total - masses.max(axis=0)).sum()


def shifted(sigma, prior=0.5):
    """The answers for S plus normal noise."""
    plus, minus = normal(GRID - 1, sigma) * STEP, normal(GRID + 1, sigma) * STEP
    return answers(prior * plus, (1 - prior) * minus)


def signs(rng, n, prior=0.5):
    return np.where(rng.random(n) < prior, 1.0, -1.0)


def from_secret(values, prior=0.5, **settings):
    """A draw whose values are a function of (rng, secret)."""

    def draw(rng, n):
        secret = signs(rng, n, prior)
        return {"secret": secret, "values": values(rng, secret), **settings}

    return draw


def _oscillating(rng, n):
    values = rng.uniform(-1, 1, n)
    secret = signs(rng, n, 0.5 + 0.45 * np.sin(6 * values))
    return {"secret": secret, "values": values, "planned_noise": 0.1}


def _oscillating_answers():
    t, y = np.linspace(-1, 1, 1001)[1::2], np.linspace(-2, 2, 2001)
    kernel, chance = normal(y[:, None] - t, 0.1) * 0.002 / len(t), 0.5 + 0.45 * np.sin(6 * t)
    return answers(kernel @ chance, kernel @ (1 - chance))


def _heavy_answers():
    u = np.linspace(-14, 14, 200_001)
    y, widths = np.sinh(u), np.cosh(u) * (u[1] - u[0])
    return answers(*(voigt_profile(y - s, 0.5, 1.0) * widths / 2 for s in (1, -1)))


_ATOMS, _CHANCES = np.array([0.05, 0.2, 0.5, 0.2, 0.05]), np.array([0.02, 0.3, 0.5, 0.6, 0.9])


def _atoms(rng, n):
    values = rng.choice(5, n, p=_ATOMS)
    return {"secret": signs(rng, n, _CHANCES[values]), "values": values}


def _clipped_answers():
    def masses(s):
        inside = np.linspace(-0.5, 0.5, 2001)[1::2]
        ends = [(laplace(GRID - s, 1.0) * STEP)[side * GRID > 0.5].sum() for side in (1, -1)]
        return np.r_[laplace(inside - s, 1.0) * 0.001, ends] / 2

    return answers(masses(1), masses(-1))


def _three_classes(rng, n):
    secret = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    return {"secret": secret, "values": secret, "planned_noise": 2**0.5, "noise_kind": "laplace"}


def _number(rng, n):
    secret = rng.uniform(0, 2, n)
    return {"secret": secret, "values": secret, "planned_noise": 0.5, "secret_bounds": (0, 2)}


def _number_mmse():
    s, y = np.linspace(0, 2, 1001)[1::2], np.linspace(-3, 5, 2001)
    joint = normal(y[:, None] - s, 0.5) * 0.004 / len(s)
    return (joint @ s**2 - (joint @ s) ** 2 / joint.sum(axis=1)).sum()


def _flipped_by_side(rng, n):
    secret, side = signs(rng, n), signs(rng, n)
    return {"secret": secret, "values": secret * side, "side": side, "planned_noise": 1.0}


def _spread(rng, secret):
    return secret + rng.normal(size=len(secret))


_EDGES = np.arange(-12.5, 13)

TWO_POINTS = Law("two points", from_secret(lambda _, s: s, planned_noise=1.0), *shifted(1))
ALREADY_NOISY = Law(
    "noise already added",
    from_secret(_spread, existing_noise=1.0, value_bounds=(-1, 1)),
    *shifted(1),
)
OSCILLATING = Law("oscillating posterior", _oscillating, *_oscillating_answers())
LAWS = [
    TWO_POINTS,
    Law("skewed classes", from_secret(lambda _, s: s, 0.05, planned_noise=1.0), *shifted(1, 0.05)),
    Law(
        "heavy tails",
        from_secret(lambda rng, s: s + rng.standard_cauchy(len(s)), planned_noise=0.5),
        *_heavy_answers(),
    ),
    Law("atoms, as they are", _atoms, *answers(_ATOMS * _CHANCES, _ATOMS * (1 - _CHANCES))),
    OSCILLATING,
    Law(
        "independence",
        from_secret(lambda rng, s: rng.normal(size=len(s)), 0.3, planned_noise=0.5),
        0.84,
        0.3,
    ),
    Law(
        "four dimensions",
        from_secret(
            lambda rng, s: s[:, None] / 2 + rng.normal(size=(len(s), 4)), planned_noise=1.0
        ),
        *shifted(2**0.5),
    ),
    Law(
        "rounding",
        from_secret(_spread, round_to=1.0),
        *answers(*(np.diff(ndtr(_EDGES - s)) / 2 for s in (1, -1))),
    ),
    ALREADY_NOISY,
    Law(
        "Laplace noise, then clipping",
        from_secret(
            lambda rng, s: np.clip(s + rng.laplace(size=len(s)), -0.5, 0.5),
            existing_noise=2**0.5,
            noise_kind="laplace",
        ),
        *_clipped_answers(),
    ),
    Law(
        "three classes",
        _three_classes,
        *answers(*(p * laplace(GRID - c, 1.0) * STEP for c, p in enumerate([0.5, 0.3, 0.2]))),
    ),
    Law("a bounded number", _number, _number_mmse(), None),
    Law("side information", _flipped_by_side, *shifted(1)),
]

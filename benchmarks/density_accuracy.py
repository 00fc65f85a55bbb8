"""The default density's squared L2 error, over that of a histogram with the best number of bins.

The histogram's risk is exact, and its bins are chosen knowing the true density. Errors are
means over seeded runs, for 10,000 rows on [0, 1].
"""

import numpy as np
from measuring import report

import reticent as rt

ROWS, RUNS, EPSILONS = 10_000, 40, (1, 0.1)
EDGES = np.linspace(0, 1, 2**13 + 1)
T = (EDGES[:-1] + EDGES[1:]) / 2


def normal(mean, deviation):
    return np.exp(-(((T - mean) / deviation) ** 2) / 2) / deviation


MAIN = {
    "Beta(2, 5)": T * (1 - T) ** 4,
    "exponential": np.exp(-5 * T),
    "two normals": 0.6 * normal(0.3, 0.05) + 0.4 * normal(0.7, 0.1),
}
OTHERS = {
    "Beta(2, 2)": T * (1 - T),
    "Beta(6, 3)": T**5 * (1 - T) ** 2,
    "gamma": T**2 * np.exp(-12 * T),
    "lognormal": np.exp(-(np.log(T / 0.25) ** 2) / 0.5) / T,
    "Student's t": (1 + ((T - 0.55) / 0.08) ** 2 / 3) ** -2,
    "cosine": 1 + 0.7 * np.cos(4 * np.pi * T),
    "bowl": 0.1 + (T - 0.5) ** 2,
    "three normals": normal(0.2, 0.06) + normal(0.5, 0.08) + normal(0.8, 0.05),
}
# Shapes on which a histogram that is told the truth is hard to beat.
HARD = {
    "nearly flat": 1 + 0.1 * T**2,
    "five narrow claws": normal(0.5, 0.16)
    + sum(normal(0.34 + 0.08 * j, 0.016) for j in range(5)) / 5,
}


def best_histogram_risk(truth, cdf, noise_variance):
    def risk(bins):
        collisions = (np.diff(np.interp(np.linspace(0, 1, bins + 1), EDGES, cdf)) ** 2).sum()
        bias = (truth**2).mean() - bins * collisions
        return bias + bins * (1 - collisions) / ROWS + bins**2 * noise_variance / ROWS**2

    return min(map(risk, range(1, 300)))


def ratio(shape, epsilon, neighbours, runs, generator):
    truth = shape / shape.mean()
    cdf = np.append(0, truth.cumsum() / len(truth))
    errors = []
    for _ in range(runs):
        values = np.interp(np.sort(generator.random(ROWS)), cdf, EDGES)
        seed = generator.integers(2**62)
        density = rt.density(
            values, bounds=(0, 1), epsilon=epsilon, neighbours=neighbours, seed=seed
        )
        errors.append(((density.pdf(T) - truth) ** 2).mean())
    scale = (2 if neighbours == "replace" else 1) / epsilon
    return np.mean(errors) / best_histogram_risk(truth, cdf, 2 * scale**2)


def compare(title, shapes, neighbours, runs, *, has_goal=True):
    generator, ratios = np.random.default_rng(0), []
    for name, shape in shapes.items():
        ratios += [ratio(shape, epsilon, neighbours, runs, generator) for epsilon in EPSILONS]
        print(f"  {name:18} epsilon 1: {ratios[-2]:.3f}   epsilon 0.1: {ratios[-1]:.3f}")
    if has_goal:
        report(
            f"{title}, {neighbours}: geometric mean", np.exp(np.log(ratios).mean()), at_most=1 / 3
        )
        report(f"{title}, {neighbours}: worst case", max(ratios), at_most=0.6)


if __name__ == "__main__":
    for relation in ("replace", "add-remove"):
        compare("Six main cases", MAIN, relation, 2 * RUNS)
        compare("Other smooth shapes", OTHERS, relation, RUNS)
    print("Hard shapes, replace (no goal):")
    compare("Hard shapes", HARD, "replace", RUNS, has_goal=False)

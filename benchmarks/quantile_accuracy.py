"""What privacy adds to sampling error, in the setting of Lalanne (2023), slide 40.

10,000 rows, epsilon 0.1, add-remove neighbours, and m levels spread over 0.25 to 0.75. The figure
is the default's mean sup error against the population, over that of the plain sample quantiles.
Then the intervals: how often they cover, and their width over that of the order-statistic interval.
"""

import sys

import numpy as np
from measuring import report
from scipy import stats

import reticent as rt

RUNS = 400
LAWS = {
    "Beta(2, 5)": (stats.beta(2, 5), (0, 1)),
    "Beta(0.5, 0.5)": (stats.beta(0.5, 0.5), (0, 1)),
    "lognormal": (stats.lognorm(0.8, scale=40_000), (0, 1e7)),
}


def goals():
    for name, (law, bounds) in LAWS.items():
        samples = law.rvs((RUNS, 10_000), random_state=0)
        for count in (1, 10, 40, 160):
            levels = 0.25 + np.arange(1, count + 1) / (2 * count + 2)
            ours = [rt.quantiles(x, levels, bounds=bounds, epsilon=0.1).values for x in samples]
            errors = [
                np.abs(np.array(estimates) - law.ppf(levels)).max(axis=1).mean()
                for estimates in (ours, np.quantile(samples, levels, axis=1).T)
            ]
            yield report(
                f"{name}, m = {count}: sup error / plain", errors[0] / errors[1], at_most=1.4
            )

    law, bounds = LAWS["lognormal"]
    levels = np.array([0.25, 0.5, 0.75])
    for size in (1000, 10_000):
        found = [
            rt.quantiles(x, levels, bounds=bounds, epsilon=1, confidence=0.95)
            for x in law.rvs((RUNS, size), random_state=1)
        ]
        lower, upper = np.array([(q.lower, q.upper) for q in found]).transpose(1, 0, 2)
        covered = ((lower <= law.ppf(levels)) & (law.ppf(levels) <= upper)).mean(axis=0).min()
        margin = 1.96 * np.sqrt(levels * (1 - levels) / size)
        width = np.median((upper - lower) / (law.ppf(levels + margin) - law.ppf(levels - margin)))
        label = f"quartiles, n = {size:,}, epsilon 1: least coverage"
        yield report(label, covered, at_least=0.95, detail=f"width / plain {width:.2f}")


if __name__ == "__main__":
    sys.exit(not all(list(goals())))

"""A density of 1e7 values beside np.histogram, and the fixed cost of a call on a small group."""

from functools import partial

import numpy as np
from measuring import best_times, report

import reticent as rt

ROWS, CALLS = 10**7, 200


def beside_numpy(label, values, goal, **settings):
    ours, numpy = best_times(
        partial(rt.density, values, epsilon=1, **settings), partial(np.histogram, values, 200)
    )
    report(label, ours / numpy, at_most=goal, detail=f"{ours * 1e3:.0f} ms; {numpy * 1e3:.0f} ms")


def per_call(label, call):
    (seconds,) = best_times(lambda: [call() for _ in range(CALLS)])
    report(f"{label} of 50 rows, ms a call", seconds / CALLS * 1e3, at_most=1)


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    smooth, skewed = generator.beta(2, 5, ROWS), generator.lognormal(4, 1.5, ROWS)
    skewed[generator.random(ROWS) < 0.22] = 0
    beside_numpy("default / np.histogram", smooth, 2, bounds=(0, 1))
    for method in ("spline", "fourier", "histogram"):
        beside_numpy(f"{method} / np.histogram", smooth, 2, bounds=(0, 1), method=method)
    assert rt.density(skewed, bounds=(0, 1e7), epsilon=1).scale == "log"
    beside_numpy("default on a log scale / np.histogram", skewed, 3, bounds=(0, 1e7))
    group = smooth[:50]
    per_call("count", partial(rt.count, group, epsilon=1))
    per_call("proportion", partial(rt.proportion, group > 0.3, epsilon=1))
    per_call("mean", partial(rt.mean, group, bounds=(0, 1), epsilon=1))
    per_call("sum", partial(rt.sum, group, bounds=(0, 1), epsilon=1))

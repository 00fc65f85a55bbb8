"""The same statistics from each library, under add-remove neighbours and one total epsilon.

Each maker takes the public settings and returns a function from a column to the released figures,
so that building a measurement is not timed. The settings follow each library's own advice.
"""

import numpy as np


def _opendp():
    import opendp.prelude as dp

    dp.enable_features("contrib")
    return dp, (dp.vector_domain(dp.atom_domain(T=float, nan=False)), dp.symmetric_distance())


def _opendp_counts(bounds, step, bins, epsilon, probs, tree):
    """Quantiles from noisy bins; with a step, a bin for each value."""
    dp, space = _opendp()
    edges = np.linspace(*bounds, bins + 1)
    if step:
        edges = np.arange(bounds[0] - step / 2, bounds[1] + step, step)
    leaves = len(edges) - 1
    counts = (
        space
        >> dp.t.then_find_bin(edges[1:-1].tolist())
        >> dp.t.then_count_by_categories(list(range(leaves)), null_category=False)
    )
    branching = dp.t.choose_branching_factor(leaves)
    if tree:
        counts = counts >> dp.t.then_b_ary_tree(leaves, branching)
    noisy = counts >> dp.m.then_laplace(counts.map(1) / epsilon)
    if tree:
        noisy = noisy >> dp.t.make_consistent_b_ary_tree(branching)
    invert = dp.t.make_quantiles_from_counts(edges.tolist(), list(probs))
    return lambda x: invert([float(count) for count in noisy(x)])


def opendp_tree(probs, bounds, step, epsilon):
    return _opendp_counts(bounds, step, 1000, epsilon, probs, tree=True)


def opendp_histogram(probs, bounds, step, epsilon):
    return _opendp_counts(bounds, step, 100, epsilon, probs, tree=False)


def opendp_quantile(probs, bounds, step, epsilon):
    """The exponential mechanism on 1,000 candidates, or on the steps, at epsilon / m a level."""
    dp, space = _opendp()
    candidates = np.linspace(*bounds, round((bounds[1] - bounds[0]) / step) + 1 if step else 1000)

    def measurement(level, scale):
        return dp.m.make_private_quantile(
            *space, dp.max_divergence(), candidates.tolist(), level, scale
        )

    each = [measurement(p, measurement(p, 1.0).map(1) * len(probs) / epsilon) for p in probs]
    return lambda x: sorted(release(x) for release in each)


def google_tree(probs, bounds, step, epsilon):
    """Google's tree at its default height of 4 and 16 branches."""
    from pydp.algorithms.quantile_tree import QuantileTree

    def release(x):
        tree = QuantileTree(*bounds, 4, 16)
        for value in x.tolist():
            tree.add_entry(value)
        return tree.compute_quantiles(epsilon, 0, 1, 1, list(probs))

    return release


def diffprivlib_quantile(probs, bounds, step, epsilon):
    """It is calibrated for replacement; under add-remove it may take 1 / max(p, 1 - p) as much."""
    from diffprivlib import BudgetAccountant
    from diffprivlib.tools import quantile

    shares = [epsilon / len(probs) / max(p, 1 - p) for p in probs]
    return lambda x: sorted(
        quantile(x, p, epsilon=share, bounds=bounds, accountant=BudgetAccountant())
        for p, share in zip(probs, shares, strict=True)
    )


def reticent_quantiles(probs, bounds, step, epsilon):
    import reticent as rt

    return lambda x: rt.quantiles(x, probs, bounds=bounds, step=step, epsilon=epsilon).values


QUANTILES = {
    "Reticent": reticent_quantiles,
    "OpenDP tree": opendp_tree,
    "OpenDP histogram": opendp_histogram,
    "OpenDP quantile": opendp_quantile,
    "python-dp tree": google_tree,
    "diffprivlib": diffprivlib_quantile,
}


def reticent_mean(bounds, epsilon):
    import reticent as rt

    return lambda x: rt.mean(x, bounds=bounds, epsilon=epsilon).value


def opendp_mean(bounds, epsilon):
    """A sum centred on the bounds' midpoint, over a count, at half the budget each."""
    dp, space = _opendp()
    middle, half = sum(bounds) / 2, (bounds[1] - bounds[0]) / 2
    total = space >> dp.t.then_clamp((-half, half)) >> dp.t.then_sum()
    noisy_total = total >> dp.m.then_laplace(2 * total.map(1) / epsilon)
    noisy_count = space >> dp.t.then_count() >> dp.m.then_laplace(2 / epsilon)
    return lambda x: middle + noisy_total(x - middle) / max(1, noisy_count(x))


def google_mean(bounds, epsilon):
    from pydp.algorithms.laplacian import BoundedMean

    return lambda x: BoundedMean(epsilon, 0, *bounds, dtype="float").quick_result(x.tolist())


def diffprivlib_mean(bounds, epsilon):
    """It takes the row count as public, which is an easier task."""
    from diffprivlib import BudgetAccountant
    from diffprivlib.tools import mean

    return lambda x: mean(x, epsilon=epsilon, bounds=bounds, accountant=BudgetAccountant())


MEANS = {
    "Reticent": reticent_mean,
    "OpenDP": opendp_mean,
    "python-dp": google_mean,
    "diffprivlib": diffprivlib_mean,
}

"""Slides 39, 40 and 42: which quantile mechanism wins where, and what smoothing does for atoms."""

import numpy as np
from matplotlib.colors import ListedColormap
from measuring import EXAMPLES, report
from scipy import stats
from slides_figures import COLOURS, central_levels, panels, save, sup_errors

ROWS = 10_000
METHODS = {"independent": "IndExp", "recursive": "RecExp", "histogram": "histogram, 200 bins"}


def beta_error(shape, m, method, runs, epsilon=0.1):
    probs = central_levels(m)
    truth = stats.beta(*shape).ppf(probs)
    options = {"method": method, "epsilon": epsilon}
    return sup_errors(lambda rng: rng.beta(*shape, ROWS), truth, probs, runs, **options).mean()


def error_against_levels():
    shapes, counts = [(0.5, 0.5), (2, 5)], [1, 3, 7, 15, 40, 160]
    titles = [f"Beta{shape}, n = 10,000, epsilon = 0.1" for shape in shapes]
    figure, axes = panels(titles, "number of quantiles, m", "mean largest error")
    for ax, shape in zip(axes, shapes, strict=True):
        errors = {}
        for (method, label), colour in zip(
            (METHODS | {"auto": "our default"}).items(), COLOURS, strict=False
        ):
            errors[method] = [beta_error(shape, m, method, 50 if m < 10 else 20) for m in counts]
            ax.plot(counts, errors[method], "o-", color=colour, label=label)
        independent, recursive, histogram, auto = map(np.array, errors.values())
        name = f"40: Beta{shape}"
        report(f"{name}, RecExp / histogram at m = 1", recursive[0] / histogram[0], at_most=1)
        report(f"{name}, RecExp / histogram at m = 160", recursive[-1] / histogram[-1], at_least=1)
        report(f"{name}, IndExp / RecExp at m = 40", independent[-2] / recursive[-2], at_least=1)
        best = np.min([independent, recursive, histogram], axis=0)
        report(f"{name}, default / best of the three, worst m", (auto / best).max())
    save(figure, 40)


def winners():
    counts, epsilons = [3, 7, 15, 31, 63], [0.01, 0.03, 0.1, 0.3]
    errors = np.array(
        [
            [[beta_error((0.5, 0.5), m, each, 8 + 160 // m, e) for each in METHODS] for m in counts]
            for e in epsilons
        ]
    )
    title = "The winner, and the runner-up's error over its own\nBeta(0.5, 0.5), n = 10,000"
    figure, (ax,) = panels([title], "number of quantiles, m", "epsilon")
    figure.set_figwidth(7)
    ax.set(xscale="linear", yscale="linear")
    ax.grid(False)
    winner, ranked = errors.argmin(axis=2), np.sort(errors, axis=2)
    ax.imshow(
        winner, cmap=ListedColormap(COLOURS[:3]), vmin=0, vmax=2, origin="lower", aspect="auto"
    )
    for (row, column), margin in np.ndenumerate(ranked[..., 1] / ranked[..., 0]):
        ax.text(column, row, f"{margin:.2f}", color="white", ha="center", va="center")
    ax.set_xticks(range(len(counts)), counts)
    ax.set_yticks(range(len(epsilons)), epsilons)
    for label, colour in zip(METHODS.values(), COLOURS, strict=False):
        ax.plot([], [], "s", color=colour, markersize=10, label=label)
    save(figure, 39)
    report(
        "39: share of budgets where the histogram loses at m = 3",
        (winner[:, 0] != 2).mean(),
        at_least=0.75,
    )
    report(
        "39: share of budgets where it wins at m = 63", (winner[:, -1] == 2).mean(), at_least=0.75
    )


def atoms():
    probs, sizes = np.arange(1, 9) / 9, [100, 300, 1000, 3000, 10_000]
    people = np.genfromtxt(EXAMPLES / "randhie_people.csv", delimiter=",", names=True)
    visits = people["mdvis"]
    cases = {
        "Half at 0, half uniform on [1/2, 1]": (
            lambda rng, n: np.where(rng.random(n) < 0.5, 0, rng.uniform(0.5, 1, n)),
            np.where(probs < 0.5, 0, probs),
            (0, 1),
        ),
        "Visits to a doctor (RAND HIE), in bounds 0 to 100": (
            lambda rng, n: rng.choice(visits, n),
            np.quantile(visits, probs, method="inverted_cdf"),
            (0, 100),
        ),
    }
    figure, axes = panels(list(cases), "n", "mean largest error, m = 8, epsilon = 1")
    for ax, (name, (draw, truth, bounds)) in zip(axes, cases.items(), strict=True):
        for method, label, colour in [
            ("joint", "JointExp", COLOURS[0]),
            ("recursive", "RecExp", COLOURS[1]),
        ]:
            errors = {}
            for smoothing in (False, True):
                options = {"method": method, "smoothing": smoothing, "epsilon": 1}
                errors[smoothing] = [
                    sup_errors(
                        lambda rng, n=n, draw=draw: draw(rng, n),
                        truth,
                        probs,
                        20,
                        bounds,
                        **options,
                    ).mean()
                    for n in sizes
                ]
                style, suffix = ("o-", ", smoothed") if smoothing else ("x--", "")
                ax.plot(sizes, errors[smoothing], style, color=colour, label=label + suffix)
            gain = errors[False][-1] / errors[True][-1]
            report(f"42: {name[:9]}, {label}, raw / smoothed at n = 10,000", gain, at_least=2)
    save(figure, 42)

"""How often the truth falls outside an audit's bounds, and how tight the bounds are."""

import numpy as np
from audit_laws import ALREADY_NOISY, LAWS, TWO_POINTS
from measuring import report

import reticent as rt

RUNS = {50: 100, 500: 40, 5000: 8}


def validity(rng):
    print("Share of audits with the truth outside any of the four bounds, at 95% confidence")
    for law in LAWS:
        audits = {
            n: [rt.audit(**law.sample(rng, n)) for _ in range(runs)] for n, runs in RUNS.items()
        }
        misses = {n: sum(map(law.is_outside, found)) for n, found in audits.items()}
        lower, upper = np.mean([(a.mmse.lower, a.mmse.upper) for a in audits[5000]], axis=0)
        counts = ", ".join(f"{misses[n]}/{RUNS[n]} at n={n}" for n in RUNS)
        report(
            f"  {law.name}",
            sum(misses.values()) / sum(RUNS.values()),
            at_most=0.05,
            detail=f"{counts}; MMSE {law.mmse:.3f} in [{lower:.3f}, {upper:.3f}]",
        )
    above = []
    for _ in range(60):
        drawn = ALREADY_NOISY.sample(rng, 5000)
        above.append(rt.leakage.neural_mmse(drawn["secret"], drawn["values"]).value)
    share = np.mean(np.array(above) > ALREADY_NOISY.mmse)
    report("  baseline: a network's loss as the floor, n=5000", share)


def tightness(rng):
    print(f"T = S, noise 1, n = 10,000: means of 40 audits. The MMSE is {TWO_POINTS.mmse:.4f}")
    planned, noisy = (
        [rt.audit(**law.sample(rng, 10_000)).mmse for _ in range(40)]
        for law in (TWO_POINTS, ALREADY_NOISY)
    )
    report("  floor, noise planned", np.mean([b.lower for b in planned]), at_least=0.415)
    report("  floor, from the noisy values alone", np.mean([b.lower for b in noisy]), at_least=0.40)
    report("  ceiling, noise planned", np.mean([b.upper for b in planned]), at_most=0.51)
    report("  ceiling, from the noisy values", np.mean([b.upper for b in noisy]), at_most=0.51)
    paper = rt.leakage.paper_bound(
        **TWO_POINTS.sample(rng, 10_000), barron_constant=1, support=(-4, 4), width=1000
    )
    report("  baseline: the paper's bound at width 1,000", paper.mmse)


if __name__ == "__main__":
    validity(np.random.default_rng(1))
    tightness(np.random.default_rng(2))

"""Timing, memory and goal lines, shared by the benchmarks."""

import time
import tracemalloc
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


def best_times(*jobs, repeats=5):
    """Each job's least time in seconds. The jobs take turns, so that all meet the same load."""
    best = [float("inf")] * len(jobs)
    for _ in range(repeats):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def peak_bytes(job):
    """The most extra memory that Python and NumPy hold at once for `job`."""
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def report(label, value, *, at_most=None, at_least=None, detail=""):
    """Print a figure beside its goal, and return whether it is met."""
    met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
    limits = [(sign, end) for sign, end in ((">=", at_least), ("<=", at_most)) if end is not None]
    goal = " and ".join(f"{sign} {end:g}" for sign, end in limits)
    verdict = f"goal {goal}: {'met' if met else 'MISSED'}" if goal else ""
    print(f"{label:58} {value:10.4g}  {verdict:24} {detail}".rstrip(), flush=True)
    return met

"""The audit's time and memory, beside scikit-learn's MLPRegressor (pip install scikit-learn)."""

import resource
import subprocess
import sys
import time

import numpy as np
from measuring import best_times, peak_bytes, report

import reticent as rt

ROWS = 1_000_000


def noisy_signs(n):
    rng = np.random.default_rng(0)
    secret = rng.choice([-1.0, 1.0], n)
    return secret, secret + rng.normal(size=n)


def against_a_trained_network():
    from sklearn.neural_network import MLPRegressor

    secret, values = noisy_signs(ROWS)
    peer = MLPRegressor(hidden_layer_sizes=(32,), activation="tanh", random_state=0)
    (peer_time,) = best_times(lambda: peer.fit(values[:, None], secret), repeats=1)
    peer_loss = np.mean((peer.predict(values[:, None]) - secret) ** 2)
    print(f"1e6 rows. MLPRegressor fits them in {peer_time:.1f} s, to a loss of {peer_loss:.5f}")
    cases = {
        "noise planned": {"planned_noise": 1.0},
        "noise planned, then rounding": {"planned_noise": 1.0, "round_to": 1.0},
        "rounding": {"round_to": 0.5},
        "noise already added": {"existing_noise": 1.0, "value_bounds": (-1, 1)},
        "as they are, with suggestions": {},
    }
    for name, settings in cases.items():
        (taken,) = best_times(lambda s=settings: rt.audit(secret, values, **s), repeats=3)
        detail = f"{taken:.2f} s"
        report(f"  times faster: audit, {name}", peer_time / taken, at_least=20, detail=detail)
    (taken,) = best_times(lambda: rt.leakage.neural_mmse(secret, values), repeats=3)
    report("  times faster: neural_mmse", peer_time / taken, at_least=30, detail=f"{taken:.2f} s")
    excess = rt.leakage.neural_mmse(secret, values).value - peer_loss
    report("  loss of neural_mmse, less the peer's", excess, at_most=0.001)
    (taken,) = best_times(lambda: rt.sanitize(secret, values, min_error=0.3), repeats=1)
    report("  seconds: sanitize", taken)


def scaling():
    def job(secret, values):
        return lambda: rt.audit(secret, values, planned_noise=1.0)

    secret, values = noisy_signs(ROWS)
    small, plain = job(*noisy_signs(ROWS // 10)), job(secret, values)
    outlier = job(secret, np.r_[1e12, values[1:]])
    times = best_times(small, plain, outlier, repeats=3)
    report("time of 1e6 rows over 1e5", times[1] / times[0], at_most=12)
    (large,) = best_times(job(*noisy_signs(10 * ROWS)), repeats=2)
    report("time of 1e7 rows over 1e6", large / times[1], at_most=12)
    report("time with an outlier at 1e12 over without", times[2] / times[1], at_most=1.2)
    report(
        "memory with that outlier over without",
        peak_bytes(outlier) / peak_bytes(plain),
        at_most=1.2,
    )


def eight_columns():
    rng = np.random.default_rng(0)
    secret = rng.choice([-1.0, 1.0], 100_000)
    values = secret[:, None] / 8**0.5 + rng.normal(size=(len(secret), 8))
    calls, start = [], time.perf_counter()
    found = rt.audit(secret, values, planned_noise=1.0, progress=lambda *at: calls.append(at))
    detail = (
        f"{time.perf_counter() - start:.1f} s, {len(calls)} progress calls; "
        f"MMSE 0.650 in [{found.mmse.lower:.3f}, {found.mmse.upper:.3f}]"
    )
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    report("8 columns by 1e5 rows: peak MB of the process", megabytes, at_most=1000, detail=detail)


if __name__ == "__main__":
    if sys.argv[1:] == ["columns"]:
        eight_columns()
    else:
        # First, and in a process of its own, so that its peak memory is its own.
        subprocess.run([sys.executable, __file__, "columns"], check=True)
        against_a_trained_network()
        scaling()

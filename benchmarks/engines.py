"""Quantiles of a 1e8-row Parquet file through DuckDB, beside DuckDB's own exact quantiles.

Both are whole processes. The file, of about 800 MB, goes in a temporary folder.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import report

ROWS = 100_000_000
LEVELS = {"quartiles": [0.25, 0.5, 0.75], "deciles": [tenth / 10 for tenth in range(1, 10)]}
LOGNORMAL = "exp(10 + sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random()))"
RELEASE = """
[data]
path = "pay.parquet"
engine = "duckdb"

[budget]
epsilon = 1.0

[[statistic]]
name = "pay"
kind = "quantiles"
column = "pay"
bounds = [0, 10000000]
probs = {levels}
"""


def run(folder, *arguments):
    """The seconds and the peak resident bytes of one Python process."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(arguments)}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024


def in_duckdb(query):
    return "-c", f"import duckdb; duckdb.execute({query!r}).fetchall()"


def main():
    with tempfile.TemporaryDirectory() as folder:
        run(
            folder,
            *in_duckdb(f"COPY (SELECT {LOGNORMAL} AS pay FROM range({ROWS})) TO 'pay.parquet'"),
        )
        for name, levels in LEVELS.items():
            Path(folder, "release.toml").write_text(RELEASE.format(levels=levels))
            private = "-m", "reticent", "publish", "release.toml", "--out", name
            exact = in_duckdb(f"SELECT quantile_disc(pay, {levels}) FROM 'pay.parquet'")
            runs = [(run(folder, *private), run(folder, *exact)) for _ in range(2)]
            (ours, memory), (theirs, their_memory) = map(min, zip(*runs, strict=True))
            times = f"{ours:.1f} s against {theirs:.1f} s"
            report(
                f"{name} of 1e8 rows, time over DuckDB's", ours / theirs, at_most=3, detail=times
            )
            detail = f"DuckDB's own: {their_memory / 1e9:.2f}"
            report(f"{name} of 1e8 rows, peak GB", memory / 1e9, at_most=1, detail=detail)


if __name__ == "__main__":
    main()

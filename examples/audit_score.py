"""Train a risk score, audit what it reveals about a person's age, sanitize it, and count the cost.

Run it as `python examples/audit_score.py [PLOT.png]`.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import reticent as rt

people = pl.read_csv(Path(__file__).with_name("randhie_people.csv"), infer_schema_length=None)
people = people.drop_nulls()
features = people.select("coins", "female", "xage", "disea", "hlthg", "hlthf", "hlthp").to_numpy()
design = np.column_stack([np.ones(len(people)), features])
spending = np.log1p(people["meddol"].to_numpy())

# The model sees a third of the people. The audit must see only the others.
trained = np.random.default_rng(0).random(len(people)) < 1 / 3
weights = np.linalg.lstsq(design[trained], spending[trained])[0]
score, outcome = design[~trained] @ weights, spending[~trained]
minor = (people["xage"] < 18).filter(~trained).alias("being a minor")

print(rt.audit(minor, {"the score": score}).verdict, end="\n\n")

# A real release has no seed. This one makes the figures below repeat.
safe = rt.sanitize(minor, {"the score": score}, min_error=0.35, seed=0)
print(safe.audit.verdict, end="\n\n")

high = outcome > np.median(outcome)
print("Picking out the higher half of spenders:")
for name, values, rows in [("score", score, slice(None)), ("sanitized", safe.values, safe.rows)]:
    accuracy = np.mean((values > np.median(values)) == high[rows])
    correlation = np.corrcoef(values, outcome[rows])[0, 1]
    print(f"  {name:10} accuracy {accuracy:.1%}, correlation with log spending {correlation:.2f}")

if sys.argv[1:]:
    safe.plot().figure.savefig(sys.argv[1], dpi=110)

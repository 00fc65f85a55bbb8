"""A lower confidence bound on privacy loss, from nothing but a release's outputs.

Half the runs on each of two neighbouring tables choose an event that tells the tables apart. The
other half count it. Exact binomial limits on those two counts give the bound, so the search for
the event cannot inflate it.
"""

import math
import zlib

import numpy as np
from scipy.special import betaincinv

_LONGEST_LIST = 12
_ABSENT = -1e300
_RENYI_ORDERS = np.array([1.01, 1.25, 1.5, 2, 3, 5, 10])[:, None]


def features_of(value, path=""):
    """(path, number) for everything in a JSON value: numbers, texts, lengths and totals."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from features_of(item, f"{path}/{key}")
    elif isinstance(value, list):
        yield f"{path}/length", len(value)
        if value and all(isinstance(item, int | float) for item in value):
            yield f"{path}/total", math.fsum(value)
        for index in sorted(
            {*range(0, len(value), len(value) // _LONGEST_LIST + 1), len(value) - 1}
        ):
            yield from features_of(value[index], f"{path}/{index}") if value else ()
    else:
        yield path, value if isinstance(value, int | float) else zlib.crc32(repr(value).encode())


def _matrix(outputs):
    rows = [dict(features_of(output)) for output in outputs]
    names = sorted({name for row in rows for name in row})
    return np.array([[row.get(name, _ABSENT) for name in names] for row in rows], dtype=float)


def _with_discriminant(features, is_first, training):
    """Add Fisher's discriminant of the features' ranks, fitted on the training runs alone."""
    seen = np.sort(features[training], axis=0)
    ranks = np.column_stack([s.searchsorted(f) for s, f in zip(seen.T, features.T, strict=True)])
    centred = ranks[training] - ranks[training].mean(axis=0)
    scatter = centred.T @ centred
    ridge = (0.01 * scatter.diagonal().mean() + 1) * np.eye(len(scatter))
    direction = np.linalg.solve(scatter + ridge, centred.T @ is_first[training])
    return np.column_stack([features, ranks @ direction])


def _loss(often, seldom, runs, claim, miss):
    """The loss that is shown by an event seen `often` on one table and `seldom` on the other."""
    p = np.where(often > 0, betaincinv(np.maximum(often, 1), runs - often + 1, miss), 0.0)
    q = np.where(seldom < runs, betaincinv(seldom + 1, np.maximum(runs - seldom, 1), 1 - miss), 1.0)
    p = np.maximum(p - claim.get("delta", 0), q)
    if "epsilon" in claim:
        return np.log(p / q)
    a, q = _RENYI_ORDERS, np.minimum(q, 1 - 1e-12)
    moments = p**a * q ** (1 - a) + (1 - p) ** a * (1 - q) ** (1 - a)
    return (np.log(moments) / (a - 1) / a).max(axis=0)


def _best_event(features, is_first, claim, miss):
    """Up to three conditions `sign * feature <= threshold`, chosen greedily."""
    conditions, inside, best = [], np.ones(len(features), bool), -1.0
    for _ in range(3):
        found = None
        for column, sign in np.ndindex(features.shape[1], 2):
            values = (2 * sign - 1) * features[inside, column]
            thresholds = np.unique(np.quantile(values, np.linspace(0, 1, 60) ** 2, method="lower"))
            often, seldom = (
                np.sort(values[is_first[inside] == side]).searchsorted(thresholds, "right")
                for side in (True, False)
            )
            losses = _loss(often, seldom, is_first.sum(), claim, miss / 10)
            if losses.max() > max(1.1 * best, best + 1e-3) and (
                not found or losses.max() > found[0]
            ):
                found = losses.max(), (column, 2 * sign - 1, thresholds[losses.argmax()])
        if not found:
            break
        best, (column, sign, threshold) = found
        conditions.append(found[1])
        inside &= sign * features[:, column] <= threshold
    return conditions


def loss_lower_bound(first_outputs, second_outputs, claim, miss):
    """A lower bound on epsilon (at the claimed delta) or on rho, wrong with chance <= miss."""
    runs = len(first_outputs)
    features = _matrix([*first_outputs, *second_outputs])
    is_first, training = np.arange(2 * runs) < runs, np.arange(2 * runs) % runs < runs // 2
    features = features[:, np.ptp(features[training], axis=0) > 0]
    if not features.size:
        return 0.0
    features = _with_discriminant(features, is_first, training)
    bounds = []
    for side in (is_first, ~is_first):
        event = ~training
        for column, sign, threshold in _best_event(features[training], side[training], claim, miss):
            event &= sign * features[:, column] <= threshold
        counts = np.array([[(event & side).sum()], [(event & ~side).sum()]])
        bounds.append(_loss(*counts, runs - runs // 2, claim, miss / 4)[0])
    return float(max(bounds))

"""One column in order of stratum and value, as the one-dimensional certificates need it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reticent.core.arrays import Floats
from reticent.leakage.sample import Sample
from reticent.leakage.secret import Secret


@dataclass(frozen=True)
class SortedColumn:
    """Sorted values, their secrets, and the gap from each to the next."""

    values: Floats
    secret: Secret
    gaps: Floats
    """Infinite between two strata."""

    @classmethod
    def of(cls, sample: Sample) -> Self:
        """The first column of the sample."""
        order = np.argsort(sample.numbers[:, 0])
        stratified = sample.strata.any()
        if stratified:
            order = order[np.argsort(sample.strata[order], kind="stable")]
        values = sample.numbers[:, 0][order]
        gaps = np.diff(values)
        if stratified:
            gaps[np.diff(sample.strata[order]) != 0] = np.inf
        return cls(values, sample.secret.take(order), gaps)

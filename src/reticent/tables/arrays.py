"""A list, an array or a frame's column, as a `Column`."""

import numpy as np

from reticent.core.arrays import Floats
from reticent.tables.memory_column import ArrayColumn
from reticent.tables.table import Reading


def as_floats(values: object) -> Floats:
    """The values as float64, with NaN for each one that is missing or not a number."""
    return np.asarray(values, dtype=np.float64)


def as_column(values: object, reading: Reading) -> ArrayColumn:
    """The records of `values`, with missing ones dropped or filled."""
    numbers = as_floats(values)
    if len(numbers) and np.isnan(numbers.max()):
        missing = np.isnan(numbers)
        fill = reading.fill
        numbers = numbers[~missing] if fill is None else np.where(missing, fill, numbers)
    return ArrayColumn(numbers)

"""One wanted column: its cells under their kind's rule, and a report on those that did not fit."""

import polars as pl

from reticent.core.errors import InvalidArgument
from reticent.core.suggestions import suggest
from reticent.tables.cells import Kind, as_kind, as_number, as_text, is_missing
from reticent.tables.files.dialect import Dialect
from reticent.tables.files.findings import quoted

_DTYPES = {"number": pl.Float64, "flag": pl.Boolean, "text": pl.String, "key": pl.String}


class ColumnReader:
    """Gathers a column from runs of rows."""

    def __init__(self, alias: str, name: str, position: int, kind: Kind, dialect: Dialect) -> None:
        if kind not in _DTYPES:
            raise InvalidArgument(f"unknown kind of column {kind!r}; {suggest(kind, _DTYPES)}")
        self.name, self.position, self.kind = name, position, kind
        self._decimal = dialect.decimal or "."
        self._parts = [pl.Series(alias, [], _DTYPES[kind])]
        self._rows = 0
        self._unread = 0
        self._first_unread = ""
        self._under_other_mark = 0
        self._first_under_other_mark = ""
        self._has_percent = False

    def add(self, cells: pl.DataFrame) -> None:
        raw = cells[str(self.position)].alias("cell")
        cell = pl.col("cell")
        rule = as_kind(self.kind, cell, raw.dtype, decimal=self._decimal)
        values = raw.to_frame().select(rule).to_series()
        if self.kind in ("number", "flag") and values.null_count() > raw.null_count():
            self._count_unread(raw, values)
        if self.kind == "number" and raw.dtype == pl.String and not self._has_percent:
            self._has_percent = raw.filter(values.is_not_null()).str.ends_with("%").any()
        self._parts.append(values)
        self._rows += len(values)

    def _count_unread(self, raw: pl.Series, values: pl.Series) -> None:
        cell, other = pl.col("cell"), "," if self._decimal == "." else "."
        unread = (
            raw.to_frame()
            .with_row_index("row", self._rows + 1)
            .filter(values.is_null() & raw.is_not_null())
            .filter(raw.dtype.is_nested() | ~is_missing(cell, raw.dtype))
            .with_columns(
                text=as_text(cell, raw.dtype).fill_null("[nested]"),
                other=as_number(cell, raw.dtype, decimal=other),
            )
        )
        if unread.height and not self._unread:
            self._first_unread = f"{quoted(unread['text'][0])} in data row {unread['row'][0]}"
        self._unread += unread.height
        others = unread.drop_nulls("other")["text"]
        if self.kind == "number" and len(others):
            self._under_other_mark += len(others)
            self._first_under_other_mark = self._first_under_other_mark or others[0]

    def finish(self) -> pl.Series:
        return pl.concat(self._parts, rechunk=False)

    def doubt_about_decimal(self, column: pl.Series) -> str | None:
        """Why the detected decimal mark cannot be trusted for this column, if it cannot."""
        if self._under_other_mark and self._under_other_mark >= (column != column.floor()).sum():
            return (
                f"column {self.name!r} has numbers such as {quoted(self._first_under_other_mark)},"
                f" but the decimal mark seemed to be {self._decimal!r}; settle it with"
                " --decimal . or --decimal , (decimal in [data.dialect])"
            )
        return None

    def notes(self, column: pl.Series) -> list[str]:
        notes = []
        if self._unread:
            what = "a number" if self.kind == "number" else "yes or no"
            count = "1 cell that is" if self._unread == 1 else f"{self._unread:,} cells that are"
            notes.append(
                f"column {self.name!r} has {count} not {what}, such as {self._first_unread};"
                " read as missing"
            )
        if self._has_percent:
            notes.append(f"column {self.name!r} has percent signs; 12% was read as 12")
        if self.kind == "number" and _ends_in_its_sum(column):
            notes.append(
                f"the last number in column {self.name!r} is the sum of the others, and was read"
                " as data; if it is a total, begin its row with Total and give --totals"
            )
        return notes


def _ends_in_its_sum(column: pl.Series) -> bool:
    last = column.tail(5).drop_nulls()
    if len(column) < 5 or not len(last) or last[-1] == 0:
        return False
    is_sum = abs(column.sum() - 2 * last[-1]) <= 1e-6 * abs(last[-1])
    return bool(is_sum and (column != 0).sum() > 3)

"""One sheet of an xlsx workbook.

Guarantee: rows and columns keep their places on the sheet, and no type is inferred from a column,
so each cell is read alone.
"""

import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

import fastexcel
import polars as pl

from reticent.core.suggestions import suggest
from reticent.tables.cells import as_text
from reticent.tables.files import layout
from reticent.tables.files.detection import detect_decimal
from reticent.tables.files.dialect import Dialect
from reticent.tables.files.findings import Findings, Oddity
from reticent.tables.files.header import detect_header
from reticent.tables.files.source import Source
from reticent.tables.files.table import SAMPLE_ROWS, frame_of
from reticent.tables.files.workbook_archive import checked_archive

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError)


class WorkbookTable:
    def __init__(self, source: Source, known: Dialect) -> None:
        self._source = source
        self.notes: list[str] = []
        with self._errors_explained():
            self._book = fastexcel.read_excel(checked_archive(source))
            self._sheet = self._choose_sheet(known.sheet)
            self._text = self._load("string")
            # Text loses a number's last digits, and a float cannot tell "1.234" from 1.234. Only
            # the cells stored as numbers or as true and false can be loaded as Boolean.
            self._stored_as_number = self._load("boolean")
            self._floats = self._load("float")
        self.dialect = replace(known, sheet=self._sheet)
        head = self._text.head((known.skip or 0) + SAMPLE_ROWS).fill_null("").rows()
        if not known.pinned:
            self._detect(head)
        self.columns = layout.column_names(source, head, self.dialect)
        if self.dialect.names is None:
            # The sheet is as wide as its widest row; the table ends with its last name.
            named = [i for i, cell in enumerate(head[self.dialect.skip or 0]) if cell.strip()]
            self.columns = self.columns[: max(named, default=0) + 1]

    def _detect(self, head: Sequence[layout.Row]) -> None:
        self.dialect = detect_header(self._source, head, self.dialect)
        first = layout.first_data_line(self.dialect)
        if self.dialect.totals is None:
            rows = [*head[first:], *self._text[len(head) :].tail(100).fill_null("").rows()]
            self.dialect = replace(self.dialect, totals=layout.detect_totals(rows))
        if self.dialect.decimal is None:
            typed = (
                text.filter(is_number.is_null()).drop_nulls().head(SAMPLE_ROWS)
                for text, is_number in zip(
                    self._text[first:], self._stored_as_number[first:], strict=True
                )
            )
            self.dialect = replace(self.dialect, decimal=detect_decimal(self._source, typed, None))

    def _choose_sheet(self, wanted: str | None) -> str:
        names = self._book.sheet_names
        if wanted is not None:
            same = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
            if not same:
                self._source.refuse(f"it has no sheet {wanted!r}; {suggest(wanted, names)}")
            return wanted if wanted in same else same[0]
        if not names:
            self._source.refuse("it has no sheets; save the workbook again")
        if len(names) == 1:
            return names[0]
        sheets = (self._book.load_sheet(name, header_row=None, n_rows=0) for name in names)
        sizes = {s.name: s.total_height * s.width for s in sheets if s.visible == "visible"}
        largest = max(sizes.values(), default=0)
        # A cover or a page of notes is far smaller than the table.
        chosen = next((name for name in sizes if 10 * sizes[name] >= largest), names[0])
        if others := [repr(name) for name in sizes if sizes[name] and name != chosen]:
            self.notes.append(
                f"the sheet {chosen!r} was read, not {' or '.join(others)} (see --sheet)"
            )
        return chosen

    def _load(self, dtype: Literal["string", "boolean", "float"]) -> pl.DataFrame:
        """The sheet from its cell A1, so that a stray cell in a margin moves nothing."""
        sheet = self._book.load_sheet(self._sheet, header_row=None, skip_rows=0, dtypes=dtype)
        frame = sheet.to_polars()
        if frame.width == 0:
            return frame
        margin = sheet.selected_columns[0].absolute_index
        columns = [frame.to_series().clear(frame.height)] * margin + frame.get_columns()
        return pl.DataFrame([column.alias(str(i)) for i, column in enumerate(columns)])

    def cells(
        self, positions: Sequence[int], numbers: Collection[int], findings: Findings
    ) -> Iterator[pl.DataFrame]:
        first = layout.first_data_line(self.dialect)
        keep = []
        for number, row in enumerate(self._text[first:].fill_null("").iter_rows(), first + 1):
            is_total = bool(self.dialect.totals) and layout.is_total(row)
            if is_total:
                findings.add(Oddity.TOTAL, number)
            keep.append(not is_total and not layout.is_blank(row))
        last = self._text[first:].tail(5).fill_null("").rows()
        layout.check_last_rows(last, self._text.height, self.dialect, findings)
        kept = pl.Series(keep, dtype=pl.Boolean)
        columns = [self._column(position)[first:].filter(kept) for position in positions]
        yield frame_of(columns, sum(keep))

    def _column(self, position: int) -> pl.Series:
        """A column as text, with every digit of its numbers, written with the dialect's mark."""
        name = str(position)
        if position >= self._text.width:
            return pl.Series(name, [None] * self._text.height, pl.String)
        parts = {"text": self._text, "is": self._stored_as_number, "float": self._floats}
        frame = pl.DataFrame({key: part[name] for key, part in parts.items()})
        text, exact = pl.col("text"), as_text(pl.col("float"), pl.Float64())
        return frame.select(
            pl.when(pl.col("is").is_not_null() & ~text.is_in(["true", "false"]))
            .then(exact.str.replace(".", self.dialect.decimal or ".", literal=True))
            .otherwise(text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "${1}"))
            .alias(name)
        ).to_series()

    @contextmanager
    def _errors_explained(self) -> Iterator[None]:
        try:
            yield
        except (fastexcel.FastExcelError, *_ZIP_ERRORS):
            self._source.refuse("it is cut short, damaged or not xlsx; save the workbook again")

"""One reader for CSV, TSV, JSON Lines, xlsx and Parquet, packed with gzip or not.

Guarantee: under a pinned dialect, adding or removing one line of data (one row of a sheet or a
Parquet file) adds or removes at most one row of what `read` returns, and causes no refusal. Each
format's module cuts the file into rows independently, and `reticent.tables.cells` reads each cell
alone. Detection does look at the data, which is why results record the dialect.
"""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import polars as pl

from reticent.core.errors import InvalidArgument, UnreadableData
from reticent.core.suggestions import suggest
from reticent.tables.cells import Kind
from reticent.tables.files.columns import ColumnReader
from reticent.tables.files.dialect import Dialect
from reticent.tables.files.findings import Findings
from reticent.tables.files.json_lines import JsonLinesTable
from reticent.tables.files.sampling import with_text_form
from reticent.tables.files.source import Source
from reticent.tables.files.table import Table, folded, frame_of, places_named, text_frame

Wanted = Mapping[str, Kind | tuple[str, Kind]]


class TableFile:
    """A file whose dialect and columns are known, and whose rows are yet to be read.

    Attributes:
        dialect: How the file is read, with nothing left to detect.
        notes: Diagnostics for the table's owner, to which `read` adds. Never for publication.
    """

    def __init__(self, source: Source, given: Dialect, table: Table) -> None:
        self._source, self._given, self._table = source, given, table
        self.dialect = table.dialect
        self.notes = [*table.notes, *_layout_notes(given, table.dialect)]

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns' names, as the file spells them."""
        return self._table.columns

    def resolve(self, name: str) -> str:
        """The file's spelling of a column's name. Letter case and spaces do not matter."""
        position = self._position(name)  # which may add a column to JSON Lines
        return self.columns[position]

    def _position(self, name: str) -> int:
        if isinstance(self._table, JsonLinesTable) and name not in self.columns:
            # Which keys occur, and how they are spelt, depends on the rows: go by the name asked.
            seen = folded(name) in map(folded, self.columns)
            if seen or self._given.pinned:
                self._table.columns += (name,)
            if self._given.pinned and not seen:
                self._note(f"the first lines have no key {name!r}; rows without it read as missing")
        same = places_named(name, self.columns)
        if len(same) > 1:
            places = " and ".join(str(i + 1) for i in same[:5])
            raise UnreadableData(
                f"{self._source.name}: columns {places} are both called {name!r};"
                " rename one in the file, or name them all with --names"
            )
        if same:
            return same[0]
        hint = suggest(name, self.columns)
        if self.dialect.header is False and self._given.names is None:
            hint = f"it seems to have no header, so give --names or --header, or {hint}"
        sheet = f", sheet {self.dialect.sheet!r}," if self.dialect.sheet else ""
        raise InvalidArgument(f"{self._source.name}{sheet} has no column {name!r}; {hint}")

    def read(self, wanted: Wanted) -> pl.DataFrame:
        """The wanted columns of every row, under the names asked for. No others are parsed.

        `{"age": "number"}` reads the column age; `{"group": ("age", "key")}` reads it under another
        name, so that one column can serve as two kinds. With nothing wanted, the frame has no
        columns but still has the table's height.
        """
        batches = list(self.batches(wanted))
        if not wanted:
            return pl.DataFrame(height=sum(batch.height for batch in batches))
        return pl.concat(batches, rechunk=False)

    def batches(self, wanted: Wanted) -> Iterator[pl.DataFrame]:
        """What `read` returns, in one or more runs of rows. Notes and refusals come at the end."""
        readers = []
        for alias, want in wanted.items():
            name, kind = (alias, want) if isinstance(want, str) else want
            position = self._position(name)
            readers.append(
                ColumnReader(self.columns[position], position, kind, self.dialect, alias)
            )
        positions = sorted({reader.position for reader in readers})
        as_text = {reader.position for reader in readers if reader.kind != "number"}
        for cells in chain(
            [text_frame([], positions)], self.stored_cells(positions, set(positions) - as_text)
        ):
            yield frame_of([reader.interpret(cells) for reader in readers], cells.height)
        for reader in readers:
            if self._given.decimal is None and (doubt := reader.doubt_about_decimal()):
                self._source.refuse(doubt)
            self._note(*reader.notes())

    def stored_cells(
        self, positions: Sequence[int], numbers: Collection[int] = ()
    ) -> Iterator[pl.DataFrame]:
        """Runs of rows before any cell is interpreted; see `Table.cells`."""
        findings = Findings()
        yield from self._table.cells(positions, numbers, findings)
        self._note(*findings.notes("row" if self.dialect.format == "xlsx" else "line"))

    def _note(self, *notes: str) -> None:
        self.notes += [note for note in dict.fromkeys(notes) if note not in self.notes]


def open_file(path: str | os.PathLike[str], dialect: Dialect | None = None) -> TableFile:
    """Open a table, detecting whatever `dialect` leaves open. The path "-" is standard input."""
    given = dialect or Dialect()
    source = Source(path, given.compression)
    known = replace(given, compression=source.compression)
    known = replace(known, format=given.format or source.binary_format())
    table: Table
    if known.format == "parquet":
        from reticent.tables.files.parquet import ParquetTable

        table = ParquetTable(source, known)
    elif known.format == "xlsx":
        from reticent.tables.files.workbook import WorkbookTable

        table = WorkbookTable(source, known)
    elif (known := with_text_form(source, known)).format == "jsonl":
        table = JsonLinesTable(source, given, known)
    else:
        from reticent.tables.files.delimited import DelimitedTable

        table = DelimitedTable(source, given, known)
    return TableFile(source, given, table)


def _layout_notes(given: Dialect, found: Dialect) -> list[str]:
    """What detection decided to leave out, or to do without."""

    def lines(count: int) -> str:
        return "1 line was" if count == 1 else f"{count} lines were"

    notes = []
    if given.skip is None and found.skip:
        notes.append(f"{lines(found.skip)} skipped above the table (see --skip)")
    if given.skip_after_header is None and found.skip_after_header:
        notes.append(
            f"{lines(found.skip_after_header)} skipped below the header (see --skip-after-header)"
        )
    if given.header is None and given.names is None and found.header is False:
        notes.append("no header was found, so the columns are column_1 and so on (see --names)")
    return notes

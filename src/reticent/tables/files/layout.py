"""Where the table is among the rows of a text file or a sheet: titles, header, units, totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from reticent.tables.cells import MISSING, PLAIN_FORMS, SPACES, number_pattern
from reticent.tables.files import limits
from reticent.tables.files.dialect import Dialect
from reticent.tables.files.source import Source

Row = Sequence[str]

# A total's label is the first cell of its row that holds anything.
TOTAL_STEMS = ("total", "sum", "gesamt", "totaal", "somme")
_TOTAL = re.compile(
    r"(?:(?:grand |sub-? ?)?totals?|sum|sum[am]a?|(?:zwischen|gesamt)?summe|(?:ins)?gesamt"
    r"|totaal|totale|total général|somme) ?:?"
)
_NUMBERS = {mark: re.compile(number_pattern(mark)) for mark in ".,"}
_PLAIN_FORMS = str.maketrans(PLAIN_FORMS)
_NOT_CONTENT = " \t\r"
_TYPICAL_ROWS = 120
_MOST_TITLE_ROWS = 50


def is_number(cell: str, marks: str = ".,") -> bool:
    """Whether a cell is a number under one of these decimal marks."""
    tidy = cell.strip(SPACES).translate(_PLAIN_FORMS).lower()
    return any(_NUMBERS[mark].match(tidy) for mark in marks) or tidy.lstrip("+-") == "inf"


def is_blank(row: Row) -> bool:
    return not "".join(row).strip(_NOT_CONTENT)


def is_total(row: Row) -> bool:
    label = next((text for cell in row if (text := cell.strip(SPACES))), "")
    return _TOTAL.fullmatch(label.lower()) is not None


def _is_word(cell: str) -> bool:
    return cell.strip(SPACES).lower() not in MISSING and not is_number(cell)


def _filled(row: Row) -> list[str]:
    return [text for cell in row if (text := cell.strip(SPACES))]


def typical_width(rows: Sequence[Row]) -> int:
    """The number of cells in the rows that hold most of the cells."""
    cells: Counter[int] = Counter()
    for row in rows:
        if not is_blank(row):
            cells[len(row)] += len(row)
    return max(cells, key=cells.__getitem__, default=0)


class _Top:
    """The first rows of a file, and which of their columns hold numbers."""

    def __init__(self, rows: Sequence[Row], start: int) -> None:
        self.rows = rows
        used = (i for i in range(start, len(rows)) if not is_blank(rows[i]))
        self.used = [i for i, _ in zip(used, range(_TYPICAL_ROWS), strict=False)]
        body = [rows[i] for i in self.used[len(self.used) // 2 :]]
        self.width = typical_width([rows[i] for i in self.used])
        self.fullness = sorted(len(_filled(row)) for row in body)[len(body) // 2] if body else 0
        self.numeric = [
            column
            for column in range(min(self.width, 200))
            if sum(is_number(cell) - _is_word(cell) for cell in self._column(body, column)) > 0
        ]

    @staticmethod
    def _column(rows: Sequence[Row], column: int) -> list[str]:
        return [row[column] for row in rows if column < len(row)]

    def _numeric_cells(self, index: int) -> list[str]:
        return [self.rows[index][c] for c in self.numeric if c < len(self.rows[index])]

    def is_full(self, index: int) -> bool:
        """Whether a row is wide enough to belong to the table, unlike a title."""
        row = self.rows[index]
        if row[0].startswith("sep=") or (row[0].startswith("#") and len(row) != self.width):
            return False
        unnamed_index = len(row) == self.width and not row[0].strip(SPACES)
        return 2 * (len(_filled(row)) + unnamed_index) > self.fullness

    def is_data(self, index: int) -> bool:
        """Whether a row has numbers where the table has them, and they do not read as names."""
        cells = self._numeric_cells(index)
        numbers = [cell.strip(SPACES) for cell in cells if is_number(cell)]
        words = sum(map(_is_word, cells))
        if self.width > 2 and self._are_years(numbers, index):
            return False
        return len(numbers) > words or (len(numbers) == words > 0 and self.width > 2)

    def _are_years(self, numbers: list[str], index: int) -> bool:
        """Whether the cells are years in order, above cells that are not."""

        def years(cells: list[str]) -> bool:
            return len(cells) > 1 and all(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells)

        below = [self._numeric_cells(i) for i in self.used if i > index][:1]
        in_order = all(a < b for a, b in pairwise(numbers))
        return years(numbers) and in_order and not any(years(_filled(row)) for row in below)

    def is_names(self, index: int) -> bool:
        """Whether a row reads as the columns' names."""
        if self.numeric:
            return (
                not self.is_data(index)
                and any(
                    _is_word(cell) or is_number(cell) or cell.strip(SPACES).isalpha()
                    for cell in self._numeric_cells(index)
                    if self.width > 1 or _is_word(cell)
                )
                and not all(
                    cell.strip(SPACES).lower() in MISSING for cell in self._numeric_cells(index)
                )
            )
        row, below = self.rows[index], [self.rows[i] for i in self.used if i > index]
        recurring = sum(
            bool(_filled([cell])) and self._column(below, c).count(cell) > 1
            for c, cell in enumerate(row[:200])
        )
        return 2 * recurring < len(_filled(row[:200])) or recurring == 0

    def is_units(self, index: int) -> bool:
        """Whether a row below the header has words, and no number, in the numeric columns."""
        cells = self._numeric_cells(index)
        words = {cell.strip(SPACES) for cell in cells if _is_word(cell)}
        bracketed = any(word[0] + word[-1] in ("()", "[]") for word in words)
        return not any(map(is_number, cells)) and (len(words) > 1 or bracketed)

    def first_table_row(self) -> int:
        """The header if there is one, or else the first row of data."""
        full = [i for i in self.used[:_MOST_TITLE_ROWS] if self.is_full(i)] or self.used[:1]
        # A few rows that a gap parts from a row of names are details of the export.
        for above, index in enumerate(full[:12]):
            after_gap = above and is_blank(self.rows[index - 1])
            if after_gap and self.numeric and self.is_names(index) and self._outranks(index, full):
                full = full[above:]
                break
        if not self.numeric:
            return full[0]
        names = []
        for index in full:
            if not self.is_names(index):
                break
            names.append(index)
        return max(names, key=self._rank, default=full[0])

    def _outranks(self, index: int, full: list[int]) -> bool:
        cells = self._numeric_cells(index)
        return self._rank(index) >= self._rank(full[0]) and (
            self.width > 1 or not self.is_data(full[min(1, len(full) - 1)]) or not cells
        )

    def _rank(self, index: int) -> tuple[int, bool]:
        """Names differ from each other more than group labels or units do. Titles have spaces."""
        names = set(_filled(self.rows[index]))
        return len(names), self.width == 1 and " " not in "".join(names)


def detect_layout(source: Source, head: Sequence[Row], given: Dialect) -> Dialect:
    """`given`, with the header's place and the rows around it settled."""
    top = _Top(head, given.skip or 0)
    if not top.used:
        source.refuse("it holds no table; check the file, and --skip if you gave it")
    first = top.first_table_row() if given.skip is None else top.used[0]
    header = top.is_names(first) if given.header is None else given.header
    if given.skip is None and header and not top.is_names(first):
        first = next((i for i in top.used if top.is_full(i)), first)
    skip = first if given.skip is None else given.skip
    after = given.skip_after_header
    if after is None:
        after = 0
        while header and after < 2 and first + after + 1 in top.used[:-1]:
            if not top.is_units(first + after + 1):
                break
            after += 1
    names = given.names
    if names is None and not header:
        check_width(source, top.width)
        names = tuple(f"column_{number + 1}" for number in range(top.width))
    return replace(given, skip=skip, header=header, skip_after_header=after, names=names)


def detect_totals(rows: Sequence[Row]) -> bool:
    """Whether some rows are totals. In a table where many have the label, it is a category."""
    rows = [row for row in rows if not is_blank(row)]
    labelled = [row for row in rows if is_total(row)]
    others = [row for row in rows if not is_total(row)]
    if not labelled or not others:
        return False
    emptier = max(len(_filled(row)) for row in labelled) < min(len(_filled(row)) for row in others)
    only_last = len(set(map(tuple, labelled))) == 1 and any(map(is_total, rows[-3:]))
    first_cells = [row[0] for row in others]
    return emptier or only_last or 2 * sum(map(is_number, first_cells)) > len(first_cells)


def column_names(source: Source, head: Sequence[Row], dialect: Dialect) -> tuple[str, ...]:
    """The names given, or the header's. A column without one is called by its position."""
    if dialect.names is not None:
        check_width(source, len(dialect.names))
        return dialect.names
    line = (dialect.skip or 0) + 1
    if len(head) < line or is_blank(head[line - 1]):
        source.refuse(f"line {line} should be the header, but is empty; check --skip")
    check_width(source, len(head[line - 1]))
    names = (" ".join(cell.strip(SPACES).split()) for cell in head[line - 1])
    return tuple(name or f"column_{number + 1}" for number, name in enumerate(names))


def check_width(source: Source, width: int) -> None:
    if width > limits.MAX_COLUMNS:
        source.refuse(
            f"it has more than the limit of {limits.MAX_COLUMNS:,} columns;"
            " export only those that you need"
        )


def first_data_line(dialect: Dialect) -> int:
    """The number of lines above the data."""
    return (dialect.skip or 0) + bool(dialect.header) + (dialect.skip_after_header or 0)

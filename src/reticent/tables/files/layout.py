"""The kinds of row in a text file or a sheet: blank rows, totals, remarks and the header."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from reticent.tables.cells import MISSING, PLAIN_FORMS, SPACES, number_pattern
from reticent.tables.files import limits
from reticent.tables.files.dialect import Dialect
from reticent.tables.files.findings import Findings, Oddity
from reticent.tables.files.source import Source

Row = Sequence[str]

# A total's label is the first cell of its row that holds anything.
TOTAL_STEMS = ("total", "sum", "gesamt", "totaal", "somme")
_TOTAL = re.compile(
    r"(?:(?:grand |sub-? ?)?totals?|sum|sum[am]a?|(?:zwischen|gesamt)?summe|(?:ins)?gesamt"
    r"|totaal|totale|total général|somme)(?: ?\(.*\))? ?:?"
)
_PLAIN_FORMS = str.maketrans(PLAIN_FORMS)
_NOT_CONTENT = " \t\r"


def is_number(cell: str, marks: str = ".,") -> bool:
    """Whether a cell is a number under one of these decimal marks."""
    tidy = cell.strip(SPACES).translate(_PLAIN_FORMS).lower()
    if tidy.isascii():  # most cells are settled without the pattern, which is slow to compile
        whole, point, decimals = tidy.removeprefix("-").partition(".")
        if (whole + decimals).isdigit() and (not point or "." in marks or len(decimals) < 3):
            return not point or "." in marks
        if not any(map(str.isdigit, tidy)):
            return tidy.lstrip("+-") == "inf"
    return any(_number_pattern(mark).match(tidy) for mark in marks)


@cache
def _number_pattern(mark: str) -> re.Pattern[str]:
    return re.compile(number_pattern(mark))


def is_blank(row: Row) -> bool:
    return not "".join(row).strip(_NOT_CONTENT)


def is_total(row: Row) -> bool:
    """Whether a row is labelled as a total, or as a group's, which Excel writes "North Total"."""
    label = _label(row)
    return label.endswith(" total") or _TOTAL.fullmatch(label) is not None


def _label(row: Row) -> str:
    return next((text for cell in row if (text := cell.strip(SPACES))), "").lower()


def is_word(cell: str) -> bool:
    return cell.strip(SPACES).lower() not in MISSING and not is_number(cell)


def filled(row: Row) -> list[str]:
    return [text for cell in row if (text := cell.strip(SPACES))]


def typical_width(rows: Sequence[Row]) -> int:
    """The number of cells in the rows that hold most of the cells."""
    cells: Counter[int] = Counter()
    for row in rows:
        if not is_blank(row):
            cells[len(row)] += len(row)
    return max(cells, key=cells.__getitem__, default=0)


def detect_totals(rows: Sequence[Row]) -> bool:
    """Whether some rows are totals. In a table where many have the label, it is a category."""
    rows = [row for row in rows if not is_blank(row)]
    labelled = [row for row in rows if _TOTAL.fullmatch(_label(row))]  # "Hip total" is no evidence
    others = [row for row in rows if not is_total(row)]
    if not labelled or not others:
        return False
    emptier = max(len(filled(row)) for row in labelled) < min(len(filled(row)) for row in others)
    only_last = len(set(map(tuple, labelled))) == 1 and any(map(is_total, rows[-3:]))
    first_cells = [row[0] for row in others]
    return emptier or only_last or 2 * sum(map(is_number, first_cells)) > len(first_cells)


def check_last_rows(
    rows: Sequence[Row], last_line: int, dialect: Dialect, findings: Findings
) -> None:
    """Report a total or a footnote that the dialect has no rule to leave out."""
    for line, row in enumerate(rows, last_line - len(rows) + 1):
        if is_total(row):
            if not dialect.totals:
                findings.add(Oddity.TOTAL_KEPT, line)
        elif len(row) > 1 == len(filled(row)) and " " in row[0].strip() and is_word(row[0]):
            findings.add(Oddity.REMARK_KEPT, line)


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

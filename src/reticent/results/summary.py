"""A result as a person reads it: a title, a small table and notes."""

import math
from dataclasses import dataclass


def format_number(value: float) -> str:
    """Six significant digits, or all the whole ones, with thousands marks."""
    if math.isfinite(value) and 1e5 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:,.6g}"


def printable(text: str) -> str:
    """Text with control characters escaped, so that a label cannot steer a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


@dataclass(frozen=True)
class Summary:
    """What `str(result)` and the command print."""

    title: str
    header: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()
    notes: tuple[str, ...] = ()

    def table_lines(self) -> list[str]:
        """The header and the rows, aligned: the first column left, the others right."""
        table = [[printable(cell) for cell in row] for row in (self.header, *self.rows) if row]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
            for row in table
        ]

    def __str__(self) -> str:
        return "\n".join([printable(self.title), *self.table_lines(), *map(printable, self.notes)])

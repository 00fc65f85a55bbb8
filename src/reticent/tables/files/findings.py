"""Oddities met while reading, counted for the table's owner. Never for publication."""

from dataclasses import dataclass, field
from enum import StrEnum

from reticent.tables.files import limits

_MOST_LISTED = 3


class Oddity(StrEnum):
    """What can be wrong with a line, and what was done about it."""

    STRAY_QUOTE = "a stray quote, read as an ordinary character"
    OPEN_QUOTE = "a quoted cell that never closes, which took the rest of the file with it"
    SPANS_LINES = "a quoted cell that runs over several lines, read as one row"
    SPLIT_CELL = "a quoted cell that seems to run over several lines, read as several rows"
    TOO_FEW = "fewer cells than there are columns; the last ones were read as missing"
    TOO_MANY = "more cells than there are columns; all were read as missing"
    REMARK = "text that is not a row, left out"
    TOTAL = "a total, left out"
    TOTAL_KEPT = "the label of a total, and was read as data (see --totals)"
    REMARK_KEPT = "only a remark, it seems, and was read as a row; delete it if it is none"
    TOO_LONG = f"more than {limits.MAX_LINE_BYTES // 2**20} MiB; its cells were read as missing"
    BAD_BYTES = "bytes that are not valid in the file's encoding; check accented letters"
    NOT_JSON = "no valid JSON object; its cells were read as missing"


@dataclass
class Findings:
    """The lines on which each oddity was met."""

    counts: dict[Oddity, int] = field(default_factory=dict)
    first_lines: dict[Oddity, list[int]] = field(default_factory=dict)

    def add(self, oddity: Oddity, line: int) -> None:
        self.counts[oddity] = self.counts.get(oddity, 0) + 1
        if self.counts[oddity] <= _MOST_LISTED:
            self.first_lines.setdefault(oddity, []).append(line)

    def only_on(self, oddity: Oddity, line: int) -> bool:
        return self.first_lines.get(oddity) == [line]

    def notes(self, unit: str = "line") -> list[str]:
        notes = []
        for oddity, count in self.counts.items():
            listed = ", ".join(map(str, self.first_lines[oddity]))
            more = f" and {count - _MOST_LISTED:,} more" if count > _MOST_LISTED else ""
            subject = f"{unit} {listed} has" if count == 1 else f"{unit}s {listed}{more} each have"
            notes.append(f"{subject} {oddity.value}")
        return notes


def quoted(cell: str) -> str:
    """A cell, short and printable enough for a one-line message."""
    return repr(cell if len(cell) <= 40 else f"{cell[:37]}...")

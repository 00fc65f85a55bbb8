"""JSON Lines: one object on each line.

Guarantee: each line is parsed alone. Which keys occur depends on the rows, so the dialect does not
hold them, and under a pinned dialect a key that no row has is a column of missing cells.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import polars as pl

from reticent.tables.cells import SPACES
from reticent.tables.files.detection import detect_decimal
from reticent.tables.files.dialect import Dialect
from reticent.tables.files.findings import Findings, Oddity
from reticent.tables.files.layout import check_width
from reticent.tables.files.lines import Overlong, blocks_of, decode
from reticent.tables.files.sampling import check_complete, head_lines, refuse_long_line
from reticent.tables.files.source import Source
from reticent.tables.files.table import folded, text_frame

# Numbers come as bytes, just as they were written, so that no digit is lost.
_DECODER = json.JSONDecoder(
    parse_float=str.encode, parse_int=str.encode, parse_constant=str.encode, strict=False
)
_REMEMBERED = 1024


def _parse(line: str) -> dict[str, object] | None:
    try:
        record, end = _DECODER.raw_decode(line := line.strip(SPACES))
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) and line[end:] in ("", ",") else None


@lru_cache(_REMEMBERED)
def _spellings(keys: tuple[str, ...], wanted: tuple[str, ...]) -> list[str]:
    """Among an object's keys, the one for each wanted name: itself, or one that folds alike."""
    alike = {folded(key): key for key in keys}
    return [name if name in keys else alike.get(folded(name), name) for name in wanted]


class JsonLinesTable:
    def __init__(self, source: Source, given: Dialect, known: Dialect) -> None:
        self._source, self._given = source, given
        self.notes: list[str] = []
        blocks = blocks_of(source.chunks(), known)
        sound = (block for block in blocks if isinstance(block, bytes) or not given.pinned)
        records = list(filter(None, map(_parse, head_lines(source, sound, known))))
        self.columns = tuple(dict.fromkeys(key for record in records for key in record))
        if not given.pinned:
            check_width(source, len(self.columns))
            if not self.columns:
                source.refuse("its first lines hold no JSON object; put one on each line")
        texts = [value for record in records for value in record.values() if type(value) is str]
        self.dialect = replace(known, decimal=known.decimal or detect_decimal(source, [texts], ","))

    def cells(
        self, positions: Sequence[int], numbers: Collection[int], findings: Findings
    ) -> Iterator[pl.DataFrame]:
        wanted = tuple(self.columns[i] for i in positions)
        number = 0
        for block in blocks_of(self._source.chunks(), self.dialect):
            if isinstance(block, Overlong):
                if not self._given.pinned:
                    refuse_long_line(self._source, number + 1)
                findings.add(Oddity.TOO_LONG, number + 1)
                lines = ["{}"]
            else:
                text, damaged = decode(block, self.dialect)
                lines = text.split("\n")[:-1]
                for position in damaged:
                    findings.add(Oddity.BAD_BYTES, number + position + 1)
            frame = text_frame(
                list(self._rows(lines, wanted, number + 1, findings)), range(len(wanted))
            )
            frame.columns = list(map(str, positions))
            number += len(lines)
            yield frame
        if not self._given.pinned and findings.only_on(Oddity.NOT_JSON, number):
            check_complete(self._source, self.dialect)

    def _rows(
        self, lines: list[str], wanted: tuple[str, ...], first_line: int, findings: Findings
    ) -> Iterator[tuple[str | None, ...]]:
        for number, line in enumerate(lines, first_line):
            if (record := _parse(line)) is not None:
                yield tuple(map(self._text, map(record.get, _spellings(tuple(record), wanted))))
            elif line.lstrip(SPACES).startswith("{"):
                findings.add(Oddity.NOT_JSON, number)
                yield ()
            elif line.strip(SPACES):
                findings.add(Oddity.REMARK, number)

    def _text(self, value: object) -> str | None:
        if isinstance(value, bytes):
            return value.decode().replace(".", self.dialect.decimal or ".")
        if isinstance(value, str):
            return value if value.isascii() else value.encode(errors="replace").decode()
        if isinstance(value, bool):
            return str(value).lower()
        return None if value is None else "[nested]"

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

_folded = lru_cache(maxsize=2**15)(folded)


class _Number(str):
    """A JSON number, kept as written so that no digit is lost."""


_DECODER = json.JSONDecoder(
    parse_float=_Number, parse_int=_Number, parse_constant=_Number, strict=False
)


def _parse(line: str) -> dict[str, object] | None:
    try:
        record = _DECODER.decode(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


class JsonLinesTable:
    def __init__(self, source: Source, given: Dialect, known: Dialect) -> None:
        self._source, self._given = source, given
        self.notes: list[str] = []
        blocks = blocks_of(source.chunks(), known)
        sound = (block for block in blocks if isinstance(block, bytes) or not given.pinned)
        records = list(filter(None, map(_parse, head_lines(source, sound, known))))
        names: dict[str, str] = {}
        for record in records:
            for key in record:
                names.setdefault(_folded(key), key)
        self.columns = tuple(names.values())
        if not given.pinned:
            check_width(source, len(names))
            if not names:
                source.refuse("its first lines hold no JSON object; put one on each line")
        texts = [value for record in records for value in record.values() if type(value) is str]
        self.dialect = replace(known, decimal=known.decimal or detect_decimal(source, [texts], ","))

    def cells(
        self, positions: Sequence[int], numbers: Collection[int], findings: Findings
    ) -> Iterator[pl.DataFrame]:
        keys = [_folded(self.columns[i]) for i in positions]
        number = 0
        for block in blocks_of(self._source.chunks(), self.dialect):
            rows: list[list[str | None]] = []
            if isinstance(block, Overlong):
                number += 1
                if not self._given.pinned:
                    refuse_long_line(self._source, number)
                findings.add(Oddity.TOO_LONG, number)
                rows.append([])
            else:
                text, damaged = decode(block, self.dialect)
                for position in damaged:
                    findings.add(Oddity.BAD_BYTES, number + position + 1)
                for line in text.split("\n")[:-1]:
                    number += 1
                    if line := line.strip(SPACES):
                        rows += self._rows(line, keys, number, findings)
            frame = text_frame(rows, range(len(keys)))
            frame.columns = list(map(str, positions))
            yield frame
        if not self._given.pinned and findings.only_on(Oddity.NOT_JSON, number):
            check_complete(self._source, self.dialect)

    def _rows(
        self, line: str, keys: list[str], number: int, findings: Findings
    ) -> list[list[str | None]]:
        """The row that a line gives, if any."""
        if not line.startswith("{"):
            findings.add(Oddity.REMARK, number)
            return []
        if (record := _parse(line.removesuffix(","))) is None:
            findings.add(Oddity.NOT_JSON, number)
            return [[]]
        by_key = {_folded(key): value for key, value in record.items()}
        return [[self._text(by_key.get(key)) for key in keys]]

    def _text(self, value: object) -> str | None:
        if isinstance(value, _Number):
            return value.replace(".", self.dialect.decimal or ".")
        if isinstance(value, str):
            return value if value.isascii() else value.encode(errors="replace").decode()
        if isinstance(value, bool):
            return str(value).lower()
        return None if value is None else "[nested]"

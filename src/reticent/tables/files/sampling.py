"""The start and the end of a text file, from which its dialect is detected."""

import io
from collections.abc import Iterable
from dataclasses import replace
from typing import NoReturn

from reticent.tables.files import limits
from reticent.tables.files.detection import detect_encoding, detect_line_end, detect_text_format
from reticent.tables.files.dialect import Dialect
from reticent.tables.files.lines import Block, Overlong, blocks_of, decode
from reticent.tables.files.source import Source
from reticent.tables.files.table import SAMPLE_BYTES, SAMPLE_ROWS

_FEWEST_LINES = 20
_TAIL_BYTES = 2**16


def with_text_form(source: Source, given: Dialect) -> Dialect:
    """`given`, with the format, encoding and line end of a text file settled."""
    if given.format and given.encoding and given.line_end:
        return given
    start = source.start(SAMPLE_BYTES)
    encoding = given.encoding or detect_encoding(start)
    text = start.decode(encoding, "replace")
    return replace(
        given,
        format=given.format or detect_text_format(source, text),
        encoding=encoding,
        line_end=given.line_end or detect_line_end(text),
    )


def head_lines(source: Source, blocks: Iterable[Block], dialect: Dialect) -> list[str]:
    """The lines to skip, and then a sample's worth."""
    lines: list[str] = []
    room, skip = SAMPLE_BYTES, dialect.skip or 0
    for block in blocks:
        if isinstance(block, Overlong):
            refuse_long_line(source, len(lines) + 1)
        for line in io.BytesIO(block):
            lines.append(decode(line[:-1], dialect)[0])
            room -= len(line) if len(lines) > skip else 0
            if len(lines) >= skip + (SAMPLE_ROWS if room > 0 else _FEWEST_LINES):
                return lines
    return lines


def tail_lines(source: Source, dialect: Dialect) -> list[str]:
    """The last whole lines."""
    blocks = blocks_of([source.tail(_TAIL_BYTES)], dialect)
    text = "".join(decode(block, dialect)[0] for block in blocks if isinstance(block, bytes))
    return text.split("\n")[1:-1]


def check_complete(source: Source, dialect: Dialect) -> None:
    """Refuse a file whose last line, known to lack cells, has no line end either."""
    end = source.tail(8).decode(dialect.encoding or "utf-8", "replace")
    if end and end[-1] not in "\r\n":
        source.refuse(
            "it stops in the middle of a row, so it seems cut short; copy or export it again,"
            " or end the last line if it is whole"
        )


def refuse_long_line(source: Source, line: int) -> NoReturn:
    source.refuse(
        f"line {line} is longer than the limit of {limits.MAX_LINE_BYTES / 2**20:g} MiB;"
        " check that this is a table with one row on each line"
    )

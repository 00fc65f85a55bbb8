"""CSV, TSV and other separated text.

Guarantee: under a pinned dialect each line gives at most one row, which depends on that line
alone, and no line causes a refusal. Blocks that `PlainReader` accepts give the same rows as they
would line by line. With `multiline`, read "row" for "line": that holds if every quote in the file
was written by a program that follows RFC 4180, since a stray one looks like a cell left open.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import TypeVar

import polars as pl

from reticent.tables.files import layout, limits
from reticent.tables.files.detection import detect_decimal, detect_separator
from reticent.tables.files.dialect import Dialect
from reticent.tables.files.findings import Findings, Oddity
from reticent.tables.files.header import detect_header
from reticent.tables.files.layout import Row
from reticent.tables.files.lines import Block, Overlong, as_utf8, blocks_of, without_first
from reticent.tables.files.plain import PlainReader
from reticent.tables.files.sampling import check_complete, head_lines, refuse_long_line, tail_lines
from reticent.tables.files.source import Source
from reticent.tables.files.splitting import Splitter
from reticent.tables.files.table import text_frame

Outcome = TypeVar("Outcome")

_END_BYTES = 2**16
_MOST_THREADS = 8


class DelimitedTable:
    """Separated text. `given` is what the user set; `known` adds the encoding and line end."""

    def __init__(self, source: Source, given: Dialect, known: Dialect) -> None:
        self._source, self._given = source, given
        self.notes: list[str] = []
        self.dialect = known
        if not given.pinned:
            self._detect()
        self._splitter = Splitter(self.dialect.separator or "")
        self.columns = layout.column_names(source, self._header(), self.dialect)

    def _detect(self) -> None:
        source = self._source
        lines = head_lines(source, blocks_of(source.chunks(), self.dialect), self.dialect)
        start = self.dialect.skip or 0
        if self.dialect.separator is None:
            self.dialect = replace(self.dialect, separator=detect_separator(lines[start:]))
        self._splitter = splitter = Splitter(self.dialect.separator or "")
        for line in lines[start:]:
            if len(line) >= limits.MAX_COLUMNS:
                layout.check_width(source, len(splitter.split(line)[0]))
        if self.dialect.multiline is None:
            widths = {len(splitter.split(line)[0]) for line in lines[start : start + 1]}
            widths.add(layout.typical_width(self._split(lines[start : start + 100])))
            found = (splitter.has_multiline_cell(lines, width) for width in widths)
            self.dialect = replace(self.dialect, multiline=any(at is not None for at in found))
        if self.dialect.multiline:
            lines = head_lines(source, self._blocks(Findings()), self.dialect)
        head = self._split(lines)
        self.dialect = detect_header(source, head, self.dialect)
        rows = head[layout.first_data_line(self.dialect) :]
        self._check_header_fits(layout.column_names(source, head, self.dialect), rows)
        if rows:
            rows += self._split(tail_lines(source, self.dialect)[-min(len(rows), 100) :])
        if self.dialect.totals is None:
            self.dialect = replace(self.dialect, totals=layout.detect_totals(rows))
        if self.dialect.decimal is None:
            columns = zip_longest(*rows, fillvalue="")
            decimal = detect_decimal(source, columns, self.dialect.separator)
            self.dialect = replace(self.dialect, decimal=decimal)

    def _split(self, lines: Iterable[str]) -> list[Row]:
        return [self._splitter.split(line)[0] for line in lines]

    def _check_header_fits(self, names: Sequence[str], rows: Sequence[Row]) -> None:
        too_wide = sum(not layout.is_blank(row[len(names) :]) for row in rows)
        if 2 * too_wide > len(rows) > 1:
            self._source.refuse(
                f"most rows have more cells than the {len(names)} named; quote the cells that hold"
                " the separator, or give --separator, --skip or every column's name with --names"
            )

    def _header(self) -> list[Row]:
        """The lines down to the header. No line of data is looked at."""
        if self.dialect.names is not None:
            return []
        skip = self.dialect.skip or 0
        blocks = filter(None, without_first(skip, self._blocks(Findings())))
        block = next(blocks, b"")
        if isinstance(block, Overlong):
            refuse_long_line(self._source, skip + 1)
        line = as_utf8(block[: block.find(b"\n") + 1], self.dialect)[0].decode()
        return [[""]] * skip + self._split([line.removesuffix("\n")]) if line else []

    def _blocks(self, findings: Findings) -> Iterator[Block]:
        blocks = blocks_of(self._source.chunks(), self.dialect)
        return self._splitter.fold(blocks, findings) if self.dialect.multiline else blocks

    def cells(
        self, positions: Sequence[int], numbers: Collection[int], findings: Findings
    ) -> Iterator[pl.DataFrame]:
        numbers = numbers if self.dialect.decimal == "." else ()
        plain = PlainReader(self._splitter.separator, len(self.columns), positions, numbers)
        line, last = layout.first_data_line(self.dialect) + 1, b""
        blocks = filter(None, without_first(line - 1, self._blocks(findings)))
        for block, damaged, read in _in_order(partial(self._attempt, plain), blocks):
            for position in damaged:
                findings.add(Oddity.BAD_BYTES, line + position)
            if isinstance(block, bytes):
                frame, count = read or self._carefully(block, positions, line, findings)
                last = block
            elif self._given.pinned:
                findings.add(Oddity.TOO_LONG, line)
                frame, count, last = text_frame([[]], positions), 1, b""
            else:
                refuse_long_line(self._source, line)
            line += count
            yield frame
        self._check_end(last[-_END_BYTES:].decode(errors="ignore"), line - 1, findings)

    def _attempt(
        self, plain: PlainReader, block: Block
    ) -> tuple[Block, list[int], tuple[pl.DataFrame, int] | None]:
        """The block in UTF-8, its damaged lines, and its cells if the fast path can read them."""
        if isinstance(block, Overlong):
            return block, [], None
        block, damaged = as_utf8(block, self.dialect)
        if self.dialect.totals:
            lowered = block.lower()
            if any(stem.encode() in lowered for stem in layout.TOTAL_STEMS):
                return block, damaged, None
        return block, damaged, plain.read(block)

    def _check_end(self, text: str, last_line: int, findings: Findings) -> None:
        if not self._given.pinned and findings.only_on(Oddity.TOO_FEW, last_line):
            check_complete(self._source, self.dialect)
        layout.check_last_rows(
            self._split(text.split("\n")[-6:-1]), last_line, self.dialect, findings
        )

    def _carefully(
        self, block: bytes, positions: Sequence[int], first_line: int, findings: Findings
    ) -> tuple[pl.DataFrame, int]:
        """The block's rows, line by line: the definition of how separated text is read."""
        lines, width = block.decode().split("\n")[:-1], len(self.columns)
        rows: list[Row] = []
        any_stray = False
        for number, line in enumerate(lines, first_line):
            row, stray = self._splitter.split(line)
            if layout.is_blank(row):
                continue
            if stray:
                any_stray = True
                findings.add(Oddity.STRAY_QUOTE, number)
            if self.dialect.totals and layout.is_total(row):
                findings.add(Oddity.TOTAL, number)
            elif len(row) == 1 < width and not layout.is_number(row[0]):
                findings.add(Oddity.REMARK, number)
            elif len(row) > width and not layout.is_blank(row[width:]):
                findings.add(Oddity.TOO_MANY, number)
                rows.append([])
            else:
                if len(row) < width:
                    findings.add(Oddity.TOO_FEW, number)
                rows.append(tuple(row))  # which the garbage collector need not track
        if any_stray and (at := self._splitter.has_multiline_cell(lines, width)) is not None:
            if self._given.multiline is None:
                self._source.refuse(
                    f"a quoted cell on line {first_line + at} seems to run over several lines;"
                    " give --multiline if it does, or --no-multiline if the quote is stray"
                )
            findings.add(Oddity.SPLIT_CELL, first_line + at)
        return text_frame(rows, positions), len(lines)


def _in_order(work: Callable[[Block], Outcome], blocks: Iterable[Block]) -> Iterator[Outcome]:
    """`map` on several threads, holding only a few blocks at a time."""
    threads = min(pl.thread_pool_size() + 1, _MOST_THREADS)
    pending: deque[Future[Outcome]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for block in blocks:
            pending.append(pool.submit(work, block))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

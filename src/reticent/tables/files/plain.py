"""The fast path: blocks of separated text so regular that Polars reads them as `Splitter` would.

A block is plain if every line has the table's number of cells, and every quote opens, closes or
is doubled inside a cell on one line. The check works on bit masks with one bit for each byte, in
the manner of Langdale and Lemire (2019), "Parsing gigabytes of JSON per second".
"""

import re
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

Mask = NDArray[np.uint64]

_NO_SEPARATOR = "\x1f"
_CACHED_BYTES = 2**19


class PlainReader:
    """Reads the cells at `positions` from plain blocks. Threads may share one.

    The columns in `numbers` come as Float64 while every cell is a bare number, the others as text.
    """

    def __init__(
        self, separator: str, width: int, positions: Sequence[int], numbers: Collection[int]
    ) -> None:
        self._separator, self._width = separator or _NO_SEPARATOR, width
        self._positions, self._numbers = positions, numbers
        mark = re.escape(self._separator)
        self._blank = re.compile(f'\n(?:(?:""|[ \t\r]*+){mark})*+(?:"")?[ \t\r]*+(?=\n)'.encode())
        self._nearly_blank = re.compile(f'\n[ \t\r"{mark}]*+\n'.encode())

    def read(self, block: bytes) -> tuple[pl.DataFrame, int] | None:
        """The cells, and the number of lines with blank ones; None unless the block is plain."""
        if self._separator == " " or (self._width == 1 and _NO_SEPARATOR.encode() in block):
            return None
        survey = _Survey(block, self._separator)
        frame = self._parse(block, survey)
        if frame is not None and any(map(_is_full_of_numbers, frame)):
            return frame, survey.lines
        if survey.may_have_blank_rows() and self._nearly_blank.search(b"\n" + block):
            filled = self._blank.sub(b"", b"\n" + block)
            if self._nearly_blank.search(filled):
                return None
            frame = self._parse(filled[1:], _Survey(filled[1:], self._separator))
        return None if frame is None else (frame, survey.lines)

    def _parse(self, block: bytes, survey: "_Survey") -> pl.DataFrame | None:
        if not block or not survey.is_regular(self._width):
            return None
        if not self._positions:
            return pl.DataFrame(height=survey.lines)
        looks_packed = block[0] in b"x(\x1f"  # Polars would try to unpack it
        numbers = self._numbers
        types = {str(i): pl.Float64 if i in numbers else pl.String for i in range(self._width)}
        try:
            cells = pl.scan_csv(
                b"\n" + block if looks_packed else block,
                skip_lines=int(looks_packed),
                has_header=False,
                separator=self._separator,
                quote_char=None if survey.quotes is None else '"',
                schema=types,
            )
            frame = cells.select(map(str, self._positions)).collect(engine="in-memory")
        except pl.exceptions.PolarsError:
            self._numbers = ()  # later blocks will hold such cells too
            return self._parse(block, survey) if numbers else None
        return frame if frame.height == survey.lines else None


def _is_full_of_numbers(column: pl.Series) -> bool:
    """If so, no row is blank."""
    return column.dtype == pl.Float64 and not column.has_nulls()


class _Survey:
    """Where a block's line ends, separators and quotes are."""

    def __init__(self, block: bytes, separator: str) -> None:
        self._bytes = np.frombuffer(block, np.uint8)
        self.ends = self._where(np.equal, "\n")
        self.separators = self._where(np.equal, separator)
        self.quotes = self._where(np.equal, '"') if b'"' in block else None
        self.lines = int(np.bitwise_count(self.ends).sum())

    def _where(self, compare: np.ufunc, character: str) -> Mask:
        words = np.zeros(len(self._bytes) // 64 + 1, "<u8")
        for start in range(0, len(self._bytes), _CACHED_BYTES):
            found = compare(self._bytes[start : start + _CACHED_BYTES], ord(character))
            packed = np.packbits(found, bitorder="little")
            words.view(np.uint8)[start // 8 :][: len(packed)] = packed
        return words

    def may_have_blank_rows(self) -> bool:
        """False if each line has some content in its first two bytes."""
        empty = self._where(np.less_equal, '"') | self.separators
        starts = _next(self.ends, first=True)
        return bool((starts & self.ends).any() or (_next(starts & empty) & empty).any())

    def is_regular(self, width: int) -> bool:
        separators = self.separators
        if self.quotes is not None:
            inside = _inside(self.quotes)
            returns = self._where(np.equal, "\r")
            edges = separators | self.ends | self.quotes
            misplaced = (
                (self.ends & inside)
                | (self.quotes & inside & ~_next(edges, first=True))
                | (_next(self.quotes & ~inside) & ~(edges | returns))
                | (_next(returns) & ~self.ends)
            )
            if misplaced.any():
                return False
            separators = separators & ~inside
        return _evenly_spread(separators, self.ends, width - 1)


def _next(mask: Mask, *, first: bool = False) -> Mask:
    """The bytes that follow those in the mask, and the block's first byte if asked."""
    moved: Mask = mask << np.uint64(1)
    moved[1:] |= mask[:-1] >> 63
    moved[0] |= first
    return moved


def _inside(quotes: Mask) -> Mask:
    """The bytes up to which the number of quotes is odd."""
    inside = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << shift
    inside[1:] ^= -np.bitwise_xor.accumulate(inside[:-1] >> 63)
    return inside


def _evenly_spread(separators: Mask, ends: Mask, per_line: int) -> bool:
    """Whether exactly k * per_line separators come before the k-th line end, for every k."""
    if per_line == 0:
        return not separators.any()
    surplus = np.bitwise_count(separators) - per_line * np.bitwise_count(ends).astype(np.int32)
    owed = surplus - np.cumsum(surplus, dtype=np.int32)
    while True:  # each round checks, then clears, the first line end left in each word
        left = ends != 0
        if 2 * np.count_nonzero(left) < len(left):
            ends, separators, owed, left = ends[left], separators[left], owed[left], left[left]
        if len(ends) == 0:
            return True
        owed += per_line
        below = ends - 1
        if ((np.bitwise_count(separators & below & ~ends) != owed) & left).any():
            return False
        ends = ends & below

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


def read_plain(
    block: bytes, separator: str, width: int, positions: Sequence[int], numbers: Collection[int]
) -> tuple[pl.DataFrame, int] | None:
    """The cells at `positions` and the number of lines; None unless the block is plain.

    The columns in `numbers` come as Float64 if each cell is a bare number, the others as text.
    """
    if separator == " " or (not separator and _NO_SEPARATOR.encode() in block):
        return None
    separator = separator or _NO_SEPARATOR
    survey = _Survey(block, separator)
    lines = survey.lines
    if survey.may_have_blank_rows():
        blank = f'\n(?:(?:""|[ \t\r]*+){re.escape(separator)})*+(?:"")?[ \t\r]*+(?=\n)'
        block = re.sub(blank.encode(), b"", b"\n" + block)[1:]
        if re.search(f'\n[ \t\r"={re.escape(separator)}]*+\n'.encode(), b"\n" + block):
            return None
        survey = _Survey(block, separator)
    if not block or not survey.is_regular(width):
        return None
    if not positions:
        return pl.DataFrame(height=survey.lines), lines
    if block[:1] in b"x(\x1f":  # Polars would take these for the start of a compressed file
        block = b"\n" + block
    for floats in (numbers, ()) if numbers else ((),):
        try:
            cells = pl.scan_csv(
                block,
                has_header=False,
                separator=separator,
                quote_char='"' if survey.quotes is not None else None,
                skip_lines=int(block[:1] == b"\n"),
                schema={str(i): pl.Float64 if i in floats else pl.String for i in range(width)},
            )
            frame = cells.select(map(str, positions)).collect()
        except pl.exceptions.PolarsError:
            continue
        return (frame, lines) if frame.height == survey.lines else None
    return None


class _Survey:
    """Where a block's line ends, separators and quotes are."""

    def __init__(self, block: bytes, separator: str) -> None:
        self._bytes = np.frombuffer(block, np.uint8)
        self.ends = self._mask(self._bytes == ord("\n"))
        self.separators = self._mask(self._bytes == ord(separator))
        self.quotes = self._mask(self._bytes == ord('"')) if b'"' in block else None
        self.lines = int(np.bitwise_count(self.ends).sum())

    @staticmethod
    def _mask(found: NDArray[np.bool_]) -> Mask:
        packed = np.packbits(found, bitorder="little")
        words = np.zeros(len(found) // 64 + 1, "<u8")
        words.view(np.uint8)[: len(packed)] = packed
        return words

    def may_have_blank_rows(self) -> bool:
        """False if each line has some content in its first two bytes."""
        empty = self._mask(self._bytes <= ord('"')) | self.separators
        starts = _next(self.ends, first=True)
        return bool((starts & self.ends).any() or (_next(starts & empty) & empty).any())

    def is_regular(self, width: int) -> bool:
        separators = self.separators
        if self.quotes is not None:
            inside = _inside(self.quotes)
            returns = self._mask(self._bytes == ord("\r"))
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
    moved = mask << 1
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

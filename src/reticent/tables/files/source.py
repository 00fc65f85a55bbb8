"""The bytes of a file or of standard input, unpacked, and what kind of file they are."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NoReturn

from reticent.core.errors import UnreadableData
from reticent.tables.files import limits

CHUNK_BYTES = 2**22  # at most 2/3 of the longest line, since UTF-16 grows by half in UTF-8
_LARGE_BYTES = 2**28

_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook; save it as xlsx or CSV",
    b"%PDF-": "a PDF document; export the table as CSV or xlsx",
    b"SQLite format 3": "an SQLite database; export the table as CSV",
    b"ARROW1": "an Arrow file; save it as Parquet, or pass the table from Python",
    b"<stata_dta>": "a Stata file; export it as CSV",
    b"$FL2@(#)": "an SPSS file; export it as CSV",
    b"\x28\xb5\x2f\xfd": "packed with zstd; unpack it first, or use gzip",
    b"\xfd7zXZ": "packed with xz; unpack it first, or use gzip",
    b"BZh91AY": "packed with bzip2; unpack it first, or use gzip",
    b"7z\xbc\xaf": "packed with 7-Zip; unpack it first, or use gzip",
    b"\x1f\x8b": "packed with gzip once more than expected; unpack it first",
}


class Source:
    """Bytes that can be read more than once. A pipe is held in memory, never written to disk."""

    def __init__(self, path: str | os.PathLike[str], compression: str | None) -> None:
        self.name = os.fspath(path)
        self._path = Path(path).expanduser() if self.name.startswith("~/") else Path(path)
        self._held: bytes | None = None
        self._size_checked = False
        with self._errors_explained():
            if self.name == "-":
                self.name = "standard input"
                self._held = self._within_limit(sys.stdin.buffer)
            elif not self._path.is_file():
                with self._path.open("rb") as pipe:
                    self._held = self._within_limit(pipe)
            with self._packed() as stream:
                is_gzip = stream.read(2) == b"\x1f\x8b"
                self.packed_size = stream.seek(0, io.SEEK_END)
        self.compression = compression or ("gzip" if is_gzip else "none")

    def refuse(self, reason: str) -> NoReturn:
        raise UnreadableData(f"{self.name}: {reason}") from None

    def chunks(self) -> Iterator[bytes]:
        """The unpacked bytes, a piece at a time."""
        with self._errors_explained(), self._packed() as packed:
            if self.compression == "none":
                yield from iter(lambda: packed.read(_up_to_a_line_end(packed)), b"")
                return
            stream, unpacked = gzip.GzipFile(fileobj=packed), 0
            while chunk := stream.read(CHUNK_BYTES):
                unpacked += len(chunk)
                projected = unpacked * self.packed_size / packed.tell()
                if unpacked > _LARGE_BYTES or projected > limits.MAX_UNPACKED_BYTES:
                    self._check_unpacked_size()
                yield chunk

    def start(self, size: int) -> bytes:
        """The first bytes, unpacked."""
        with self._errors_explained(), self._packed() as packed:
            stream = gzip.GzipFile(fileobj=packed) if self.compression == "gzip" else packed
            return stream.read(size)

    def _check_unpacked_size(self) -> None:
        """Unpack without keeping anything, to refuse before rows fill the memory."""
        if not self._size_checked:
            with self._packed() as packed, gzip.GzipFile(fileobj=packed) as stream:
                unpacked = 0
                while unpacked <= limits.MAX_UNPACKED_BYTES and (chunk := stream.read(2**18)):
                    unpacked += len(chunk)
            if unpacked > limits.MAX_UNPACKED_BYTES:
                self._refuse_size()
            self._size_checked = True

    def tail(self, size: int) -> bytes:
        """The last bytes, from a multiple of four; nothing if they take long to unpack."""
        if self.compression == "none":
            with self._errors_explained(), self._packed() as stream:
                stream.seek(max(self.packed_size - size, 0) // 4 * 4)
                return stream.read()
        last = b""
        for count, chunk in enumerate(self.chunks()):
            if count == 8:
                return b""
            last = last[-size:] + chunk
        return last[max(len(last) - size, 0) // 4 * 4 :]

    def whole(self) -> Path | bytes:
        """The file for a library that needs all of it."""
        if self.compression == "gzip":
            return b"".join(self.chunks())
        return self._path.absolute() if self._held is None else self._held

    def binary_format(self) -> str | None:
        """The format that the first bytes announce, whatever the file is called; None for text."""
        start = self.start(32)
        if not start:
            self.refuse("it is empty; export the table again")
        for magic, what in _UNSUPPORTED.items():
            if start.startswith(magic):
                self.refuse(f"it is {what}")
        if start.startswith(b"PAR1") and not start[4:5].isalnum() and start[4:5] not in b",;\t\r\n":
            return "parquet"
        return "xlsx" if start.startswith(b"PK\x03\x04") else None

    def _packed(self) -> BinaryIO:
        return self._path.open("rb") if self._held is None else io.BytesIO(self._held)

    def _within_limit(self, stream: BinaryIO) -> bytes:
        if stream.isatty():
            self.refuse("nothing is piped in; name a file instead")
        held = io.BytesIO()
        while chunk := stream.read(CHUNK_BYTES):
            if held.tell() + len(chunk) > limits.MAX_UNPACKED_BYTES:
                self._refuse_size()
            held.write(chunk)
        return held.getvalue()

    def _refuse_size(self) -> NoReturn:
        self.refuse(
            f"it holds more than the limit of {limits.MAX_UNPACKED_BYTES / 2**30:g} GiB for gzip"
            " and pipes; save it as an unpacked file, or as Parquet"
        )

    @contextmanager
    def _errors_explained(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, zlib.error, gzip.BadGzipFile):
            self.refuse("it is cut short, damaged or not gzip at all; copy or export it again")
        except FileNotFoundError:
            self.refuse("no such file; check the path")
        except IsADirectoryError:
            self.refuse("it is a folder; name one file")
        except OSError as error:
            self.refuse(f"cannot read it ({error.strerror})")


def _up_to_a_line_end(stream: BinaryIO) -> int:
    """The size of the next chunk. One that ends with a line need not be copied to be parsed."""
    start, least = stream.tell(), CHUNK_BYTES - CHUNK_BYTES // 256
    stream.seek(start + least)
    size = least + len(stream.readline(CHUNK_BYTES - least))
    stream.seek(start)
    return size

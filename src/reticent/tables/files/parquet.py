"""Parquet, whose cells are typed and whose rows are independent by construction."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import polars as pl

from reticent.tables.files.dialect import Dialect
from reticent.tables.files.findings import Findings
from reticent.tables.files.layout import check_width
from reticent.tables.files.source import Source


class ParquetTable:
    def __init__(self, source: Source, known: Dialect) -> None:
        self._source = source
        self.notes: list[str] = []
        self.dialect = replace(known, decimal=known.decimal or ".")
        with self._errors_explained():
            self._scan = pl.scan_parquet(source.whole(), glob=False, hive_partitioning=False)
            self.columns = tuple(self._scan.collect_schema().names())
        check_width(source, len(self.columns))

    def cells(
        self, positions: Sequence[int], numbers: Collection[int], findings: Findings
    ) -> Iterator[pl.DataFrame]:
        with self._errors_explained():
            if positions:
                frame = self._scan.select(pl.nth(i).alias(str(i)) for i in positions).collect()
            else:
                frame = pl.DataFrame(height=self._scan.select(pl.len()).collect().item())
        yield frame

    @contextmanager
    def _errors_explained(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            self._source.refuse("it is cut short, damaged or not Parquet; copy or export it again")

"""Batches put by until all their columns are known."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import count
from pathlib import Path

import polars as pl

from pipelines.formats.readers.model import Batch
from pipelines.formats.readers.typed_cells import as_text

_HELD_BYTES = 32 * 2**20
_HELD_BATCHES = 256
# A column is stored under its name and one of these, since it may have any name.
_CELL, _LITERAL, _LINE, _WRITTEN = "cell ", "literal ", "line", "written"
# What a cell takes however short it is, which polars does not count.
_CELL_BYTES = 16


class Spool:
    """Small batches are joined, and all but the last few go to disk. What is unfit is not kept."""

    def __init__(self, scratch: Callable[[], Path]) -> None:
        # In order of appearance. A column that came with several types is text.
        self.schema = pl.Schema()
        self._scratch, self._numbers = cache(scratch), count()
        self._saved: list[Path] = []
        self._held: list[pl.DataFrame] = []
        self._held_bytes = 0

    def add(self, batches: Iterable[Batch]) -> None:
        """Add all of them or, if that raises, none."""
        saved: list[Path] = []
        last, schemas = None, []
        for batch in batches:
            saved += [] if last is None else [self._save([last])]
            last = _frame(batch)
            schemas.append(batch.cells.schema)
        if last is None:
            return
        has_clash = False
        for name, dtype in (pair for schema in schemas for pair in schema.items()):
            if self.schema.setdefault(name, dtype) != dtype:
                self.schema[name], has_clash = pl.String(), True
        if saved or has_clash or len(self._held) == _HELD_BATCHES or self._held_bytes > _HELD_BYTES:
            self._flush()
        self._saved += saved
        self._held.append(last)
        self._held_bytes += int(last.estimated_size()) + _CELL_BYTES * last.height * last.width
        if has_clash:
            self._flush()

    def batches(self) -> Iterator[Batch]:
        for path in self._saved:
            yield self._batch(pl.read_ipc(path.read_bytes()))
        if self._held:
            yield self._batch(_joined(self._held))

    def _flush(self) -> None:
        if self._held:
            self._saved.append(self._save(self._held))
        self._held, self._held_bytes = [], 0

    def _save(self, frames: list[pl.DataFrame]) -> Path:
        _joined(frames).write_ipc(path := self._scratch() / str(next(self._numbers)), compression="lz4")
        return path

    def _batch(self, frame: pl.DataFrame) -> Batch:
        stored = {column.name: column for column in frame}
        cells = {
            name: stored[_CELL + name] if _CELL + name in stored else _nulls(dtype, frame.height)
            for name, dtype in self.schema.items()
        }
        literal = {
            name: stored[_LITERAL + name].fill_null(False) for name in cells if _LITERAL + name in stored
        }
        clashed = [name for name, column in cells.items() if column.dtype != self.schema[name]]
        return as_text(Batch(pl.DataFrame(cells), stored[_LINE], literal, (), stored.get(_WRITTEN)), clashed)


def _frame(batch: Batch) -> pl.DataFrame:
    cells = [column.alias(_CELL + column.name) for column in batch.cells.get_columns()]
    literal = [mask.alias(_LITERAL + name) for name, mask in batch.literal.items()]
    written = [] if batch.written is None else [batch.written.alias(_WRITTEN)]
    return batch.lines.cast(pl.Int64).to_frame(_LINE).hstack([*cells, *literal, *written])


def _joined(frames: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frames, how="diagonal", rechunk=True) if frames[1:] else frames[0]


def _nulls(dtype: pl.DataType, height: int) -> pl.Series:
    return pl.Series(dtype=dtype).clear(height)

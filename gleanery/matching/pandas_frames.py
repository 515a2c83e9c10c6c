"""To and from pandas, without pyarrow, and without importing pandas for those who have none."""

import sys
from typing import Any

import numpy as np
import polars as pl

from pipelines.text import storable


def is_pandas(frame: object) -> bool:
    return "pandas" in sys.modules and isinstance(frame, sys.modules["pandas"].DataFrame)


def columns_of(frame: Any) -> tuple[list[str], list[pl.Series]]:
    """Return the names and cells. An index that says something, such as a reading's time, is among them."""
    found = [(str(name), frame.iloc[:, at]) for at, name in enumerate(frame.columns)]
    for at, name in enumerate(frame.index.names):
        level = frame.index.get_level_values(at)
        is_a_column = name is not None and any(
            label == str(name) and level.equals(type(level)(cells)) for label, cells in found
        )
        if (name is not None or level.dtype.kind not in "iu") and not is_a_column and len(level):
            found.append(("index" if name is None else str(name), level))
    return [storable(name) for name, _ in found], [_series(cells) for _, cells in found]


def _series(cells: Any) -> pl.Series:
    if isinstance(cells.dtype, np.dtype) and (
        cells.dtype.kind in "iub" or cells.dtype in ("float32", "float64")
    ):
        return pl.Series(cells.to_numpy(copy=True), nan_to_null=True)
    pairs = zip(cells.tolist(), cells.isna().tolist(), strict=True)
    if cells.dtype.kind in "iu":
        whole = pl.Int64 if cells.dtype.kind == "i" else pl.UInt64
        return pl.Series([None if is_missing else cell for cell, is_missing in pairs], dtype=whole)
    return pl.Series([None if is_missing else _text(cell) for cell, is_missing in pairs], dtype=pl.String)


def _text(cell: Any) -> str:
    # A long array prints with its middle left out.
    return storable(str(cell.tolist() if isinstance(cell, np.ndarray) else cell))


def to_pandas(rows: pl.DataFrame, index: Any = None) -> Any:
    return sys.modules["pandas"].DataFrame(
        {column.name: column.to_numpy(writable=True) for column in rows}, index=index
    )


def beside(reasons: pl.DataFrame, rows: Any) -> Any:
    """Return the caller's `rows` with our columns in front."""
    ours = to_pandas(reasons)
    joined = sys.modules["pandas"].concat([ours, rows.reset_index(drop=True)], axis=1)
    return joined.set_axis(rows.index)

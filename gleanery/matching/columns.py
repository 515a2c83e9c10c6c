"""The columns that are compared, and their names."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from gleanery.matching.request import SORT_KEYS
from pipelines.formats.json_text import DECODER, dumps
from pipelines.formats.readers.model import Batch
from pipelines.formats.readers.names import column_names
from pipelines.text import storable


def named(columns: Sequence[pl.Series], header: Sequence[str | None]) -> pl.DataFrame:
    """A blank among other headings is called as in pandas, which is how a row index is known."""
    headings = [(name or "").strip() or f"Unnamed: {at}" * any(header) for at, name in enumerate(header)]
    names = column_names([f"[{name}]" if name in SORT_KEYS else name for name in headings])
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def flattened(rows: Batch, header: Sequence[str | None]) -> tuple[list[pl.Series], list[str | None]]:
    """Return the columns and their headings, with a nested object as several: `address.city`."""
    columns: list[pl.Series] = []
    headings: list[str | None] = []
    for column, heading in zip(rows.cells, header, strict=True):
        is_literal = rows.literal.get(column.name)
        if is_literal is None or not (is_object := is_literal & column.str.starts_with("{")).any():
            columns.append(column)
            headings.append(heading)
            continue
        cells = [
            dict(_leaves(DECODER.decode(text) if nested else text, ()))
            for text, nested in zip(column, is_object, strict=True)
        ]
        for path in dict.fromkeys(path for row in cells for path, cell in row.items() if cell is not None):
            columns.append(pl.Series([row.get(path) for row in cells], dtype=pl.String))
            headings.append(storable(".".join([column.name, *path])))
    return columns, headings


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str | None]]:
    if isinstance(value, dict) and value:
        for name, inner in value.items():
            yield from _leaves(inner, (*path, name))
    else:
        yield path, None if value is None else storable(value if isinstance(value, str) else dumps(value))

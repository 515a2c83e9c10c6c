"""A sample's cells, as a crawl would find them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from pipelines.drafting.candidates.model import Field
from pipelines.drafting.looks import NO_VALUE
from pipelines.errors import PageError
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.presets.overlay import with_preset
from pipelines.source.load import checked
from pipelines.source.model import Source

IS_NO_VALUE = f"^(?:{NO_VALUE.pattern})$"


@dataclass(frozen=True)
class Cells:
    # By field, for the rows that are not malformed.
    text: dict[str, pl.Series]
    sometimes_absent: set[str]

    @property
    def height(self) -> int:
        return max(map(len, self.text.values()), default=0)

    def of(self, field: Field) -> pl.Series:
        return self.text[field.path]

    def joined(self, fields: Sequence[Field]) -> pl.Series:
        parts = [pl.lit(self.of(field)) for field in fields]
        return pl.select(pl.concat_str([part.str.strip_chars() for part in parts], separator=" ")).to_series()


def filled(text: pl.Series) -> pl.Series:
    """Return the cells that say something, trimmed."""
    trimmed = text.drop_nulls().str.strip_chars()
    return trimmed.filter((trimmed != "") & ~trimmed.str.contains(IS_NO_VALUE))


def source_of(data: Mapping[str, Any]) -> Source:
    source, mistakes = checked(with_preset(_as_text(data)))
    if mistakes or not source:
        place, message = mistakes[0]
        raise PageError(f"no source file can describe it: {'.'.join(map(str, place))}: {message}")
    return source.each_part[0]


def _as_text(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    return value if value is None or isinstance(value, str) else str(value)


def read(source: Source, page: Page) -> Page:
    params = next(iter(source.param_sets()), {})
    return Reader(source).read(replace(page, params=params, notes=[], problem=None, rows=None))


def cells_of(pages: Sequence[Page], keys: Mapping[str, Any], fields: Sequence[Field]) -> Cells:
    """Read the fields of the pages. Only the first page must be readable."""
    paths = {f"field {at}": field.path for at, field in enumerate(fields)}
    columns = {name: {"from": path, "optional": "true"} for name, path in paths.items()}
    source = source_of({**keys, "columns": {**keys.get("columns", {}), **columns}})
    frames, absent = list[pl.DataFrame](), set[str]()
    for page in (read(source, page) for page in pages):
        if page.rows is None:
            if not frames:
                raise PageError(page.problem)
            continue
        malformed = page.rows.origin.rejected.keys()
        is_sound = ~pl.int_range(pl.len()).is_in(list(malformed))
        frames.append(page.rows.cells.filter(is_sound))
        absent |= {
            paths[name] for name, rows in page.rows.absent.items() if name in paths and set(rows) - malformed
        }
    text = pl.concat(frames)
    return Cells({path: text[name].rename("cell") for name, path in paths.items()}, absent)

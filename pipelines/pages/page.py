"""One Scrapy item: a fetched page, and the rows found in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

import polars as pl

from cleaning.columns import Flag
from pipelines.clock import utc_now
from pipelines.formats.base import Rows
from pipelines.pages.known_pages import KnownPage, Outline
from pipelines.position.marks import Window
from pipelines.position.model import Bookmark

# What a body is: a page of rows, a local file, a list of links, a page behind such a link, a batch of
# a broker's messages, or no data at all.
Kind = Literal["page", "file", "list", "detail", "messages", "none"]


def zone_column(name: str) -> str:
    return f"_zone {name}"


def typed_column(name: str) -> str:
    """Beside a column whose `format` or `fix` is for text, true where the file had a time or a number."""
    return f"_typed {name}"


@dataclass(frozen=True)
class TextRows:
    """A page's rows after field filtering, and before any cleaning."""

    # One text column for each declared column, and a `zone_column` where the rows name their zones.
    cells: pl.DataFrame
    # By column, the rows that lack its field altogether.
    absent: Mapping[str, list[int]]
    origin: Rows

    def __len__(self) -> int:
        return len(self.origin.places)


@dataclass(frozen=True)
class LinkedFile:
    """What became of a link in a `type: file` column. In a preview it has neither `path` nor `flag`."""

    link: str
    path: Path | None = None
    size: int | None = None
    flag: Flag | None = None
    problem: str | None = None


@dataclass(repr=False)
class Page:
    """Its address, body and messages have `${NAME}` in place of each secret."""

    url: str
    params: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    status: int | None = None
    content_type: str = ""
    kind: Kind = "page"
    part: int = 1
    # Where redirects led, if anywhere.
    final_url: str | None = None
    fetched: datetime = field(default_factory=utc_now)
    # For a detail page, the fields of the list's row that led to it.
    parent: Mapping[str, Any] | None = None

    rows: TextRows | None = None
    # For a list of links, the rows that lead nowhere: place, raw row and cause.
    dead_ends: list[tuple[int, str, str]] = field(default_factory=list)
    # By `type: file` column, and by the cell's text after its fixes.
    files: Mapping[str, Mapping[str, LinkedFile]] = field(default_factory=dict)
    # Why the run is incomplete, and what is only worth knowing.
    problem: str | None = None
    notes: list[str] = field(default_factory=list)
    # It was not asked for, since its host had been given up.
    is_untried: bool = False

    # The time that it was fetched for, and where to take that up again after this page.
    window: Window | None = None
    bookmark: Bookmark | None = None
    # A resumed window fetches it again to find its place, so it does not count for `max_pages`.
    is_repeat: bool = False
    # It was asked for by `balance`, so its rows are no fair sample of the source.
    is_top_up: bool = False
    # A digest of what was asked, if the page may be remembered; and what to remember of it.
    request: str | None = None
    validators: dict[str, str] = field(default_factory=dict)
    outline: Outline | None = None
    # It is this page again, so it has no `rows`, and perhaps no `body`.
    known: KnownPage | None = None
    # Its number in the fetch log, if it is read from there.
    fetch: int | None = None
    _hash: str | None = None

    @property
    def is_file(self) -> bool:
        return self.kind == "file"

    @property
    def hash(self) -> str | None:
        if self.known:
            return self.known.hash
        if self._hash is None and self.body is not None:
            self._hash = sha256(self.body).hexdigest()
        return self._hash

    @property
    def row_count(self) -> int:
        return len(self.rows) if self.rows else 0

    @property
    def seen(self) -> int:
        return self.known.seen if self.known else self.row_count + len(self.dead_ends)

    def __repr__(self) -> str:
        return f"<page {self.url}, {self.row_count} rows>"

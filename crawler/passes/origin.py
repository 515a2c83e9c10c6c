"""What a pass needs from the web or from a folder."""

from collections.abc import AsyncGenerator, Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from pipelines.pages.page import Page
from pipelines.position.marks import Mark, Window
from pipelines.source.model import Source

Entries = AsyncGenerator[Page | Mark]


@dataclass(frozen=True)
class Address:
    # A digest of what is asked, apart from times, paging and secrets.
    key: str
    origin: "Origin"
    # Yields a window's pages, and then its end.
    walk: Callable[[Window], Entries]


class Origin(Protocol):
    """Where the pages of one part come from."""

    part: Source
    # How many windows are fetched side by side.
    width: int

    def addresses(self) -> Iterator[Address]: ...

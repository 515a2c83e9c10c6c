"""The addresses of a `url` source, and how many of them are fetched side by side."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from scrapy.crawler import Crawler

from crawler.passes.origin import Address
from crawler.top_ups.habits import Habits
from crawler.walks.calls import starts_of
from crawler.walks.fetcher import Fetcher
from crawler.walks.memory import Memory
from crawler.walks.walker import Walker
from pipelines.source.model import Source
from pipelines.source.recipe import digest, page_recipe
from pipelines.source.secrets import Secrets

if TYPE_CHECKING:
    from crawler.linked_files.columns import FileColumns


class Web:
    def __init__(
        self,
        crawler: Crawler,
        part: Source,
        number: int,
        secrets: Secrets,
        memory: Memory,
        files: "FileColumns | None",
        *,
        one_by_one: bool,
    ) -> None:
        habits = Habits(part.next) if part.balance and part.balance.param else None
        self.part, fetcher = part, Fetcher(crawler, part, number, secrets, memory)
        if files:
            files.session = fetcher.session
        settings, renderer = crawler.settings, fetcher.renderer
        width = min(
            2 * settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"),
            settings.getint("CONCURRENT_REQUESTS") or 16,
        )
        # A stream that waits for its turn keeps its browser, so there must be one for each.
        width = 1 if one_by_one else renderer.size if renderer else width
        self.width = 1 if part.follow else width
        details_at_once = max(width - 1, 1) if part.next and part.next.click else width
        recipe = digest(page_recipe(part), part.next, part.since, part.expect.total)
        self.walker = Walker(part, number, recipe, secrets, fetcher, files, details_at_once, habits)

    def addresses(self) -> Iterator[Address]:
        walker = self.walker
        for start in starts_of(self.part, walker.secrets):
            yield Address(walker.key_of(start), self, partial(walker.walk, start))

    async def close(self) -> None:
        if renderer := self.walker.fetcher.renderer:
            await renderer.close()

"""A crawl's connection to the scheduler."""

import asyncio
import pickle
from functools import cache
from typing import Any

from distributed import Client, Security
from scrapy.crawler import Crawler

from crawler.closing import is_closing
from crawler.cluster import MEMBERSHIP
from crawler.cluster.messages import Membership
from pipelines.cluster.joining import quieten_dask
from pipelines.items.stopping import ask_to_stop


class Link:
    def __init__(self, crawler: Crawler) -> None:
        self.membership: Membership = pickle.loads(crawler.settings[MEMBERSHIP])
        self._crawler = crawler
        self._connecting: asyncio.Future[Any] | None = None

    async def client(self) -> Client:
        if self._connecting is None:
            quieten_dask()
            security = Security(**self.membership.security)
            client = Client(self.membership.scheduler, security=security, asynchronous=True)
            self._connecting = asyncio.ensure_future(client)
        return await asyncio.shield(self._connecting)

    async def stop_crawl(self) -> None:
        """As a signal would, for want of a scheduler. Nothing that fails from now on is recorded."""
        ask_to_stop(self._crawler)
        while not is_closing(self._crawler):
            await asyncio.sleep(0)


@cache
def link_of(crawler: Crawler) -> Link:
    return Link(crawler)

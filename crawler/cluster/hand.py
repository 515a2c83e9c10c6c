"""The spider that does a lead's shares on one worker. It stores nothing."""

import asyncio
import pickle
from collections import deque
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from functools import cached_property
from time import monotonic
from typing import Any, ClassVar

from scrapy.settings import BaseSettings

from crawler.closing import is_closing, keep_closing
from crawler.cluster.link import link_of
from crawler.cluster.messages import Ask, Loss, Piece
from crawler.cluster.shares import FileShare, Share
from crawler.passes.origin import Address, Entries
from crawler.spider import SourceSpider
from crawler.walks.local_files import LocalFiles
from pipelines.items.storing import database_of
from pipelines.pages.page import Page
from pipelines.pages.portable import packed
from pipelines.source.folder import Folder
from pipelines.store.bookkeeping.stored_pages import StoredPages

# A piece is sent when it is this large or old.
_PIECE_BYTES, _PIECE_SECONDS = 2 * 2**20, 0.25
# How far a share may get ahead of its lead.
_AHEAD_BYTES = 16 * 2**20
# A hand that is not asked for so long has lost its lead.
_IDLE_SECONDS = 300
_LOOK_SECONDS = 0.05


class _Walk:
    """One share under way."""

    def __init__(self, entries: Entries, *, may_pause: bool) -> None:
        self.pieces = 0
        self._ready: deque[bytes] = deque()
        self._size, self._has_ended = 0, False
        self._failure: str | None = None
        self._changed = asyncio.Condition()
        self.task = asyncio.create_task(self._gather(entries, may_pause))

    async def _gather(self, entries: Entries, may_pause: bool) -> None:
        try:
            async with aclosing(entries):
                async for entry in entries:
                    async with self._changed:
                        self._ready.append(pickle.dumps(packed(entry) if isinstance(entry, Page) else entry))
                        self._size += len(self._ready[-1])
                        self._changed.notify_all()
                        await self._changed.wait_for(lambda: self._size < _AHEAD_BYTES or not may_pause)
        except Exception as error:
            self._failure = f"the spider failed with {type(error).__name__}."
        async with self._changed:
            self._has_ended = True
            self._changed.notify_all()

    async def piece(self, worker: str) -> Piece | Loss:
        async with self._changed:
            await self._changed.wait_for(lambda: self._ready or self._has_ended)
            with suppress(TimeoutError):
                async with asyncio.timeout(_PIECE_SECONDS):
                    await self._changed.wait_for(lambda: self._size >= _PIECE_BYTES or self._has_ended)
            entries, size = [], 0
            while self._ready and size < _PIECE_BYTES:
                entries.append(self._ready.popleft())
                size += len(entries[-1])
            self._size -= size
            self.pieces += 1
            self._changed.notify_all()
        if self._failure:
            return Loss(self._failure)
        return Piece(entries, self._has_ended and not self._ready, worker)


class Hand(SourceSpider):
    socket: ClassVar[str]
    _open = 0

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        settings.set("ITEM_PIPELINES", {}, settings.getpriority("ITEM_PIPELINES") or 0)

    async def start(self) -> AsyncIterator[Any]:
        keep_closing(self.crawler)
        self._memory.store = StoredPages(database_of(self.settings), self.name)
        self._walks: dict[str, _Walk] = {}
        self._asked = monotonic()
        server = await asyncio.start_unix_server(self._serve, self.socket)
        while not is_closing(self.crawler) and (self._open or monotonic() - self._asked < _IDLE_SECONDS):
            await asyncio.sleep(_LOOK_SECONDS)
        server.close()
        for walk in self._walks.values():
            walk.task.cancel()
        return
        yield

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._open += 1
        try:
            answer = await self._answer(pickle.loads(await reader.read()))
            # What a stop has broken off is no failure of the server's.
            if not is_closing(self.crawler) and self.crawler.engine.running:
                writer.write(pickle.dumps(answer))
        finally:
            writer.close()
            self._open, self._asked = self._open - 1, monotonic()

    async def _answer(self, ask: Ask) -> Piece | Loss:
        if ask.share:
            # A share that waits keeps its browser, which the lead's next share may need.
            may_pause = not self.source_file.source.uses_browser
            self._walks[ask.ticket] = _Walk(self._entries_of(pickle.loads(ask.share)), may_pause=may_pause)
        walk = self._walks.get(ask.ticket)
        if walk is None or walk.pieces != ask.number:
            return Loss("the crawl on the worker was lost.")
        piece = await walk.piece(link_of(self.crawler).membership.worker)
        if isinstance(piece, Loss) or piece.is_last:
            del self._walks[ask.ticket]
        return piece

    def _entries_of(self, share: Share) -> Entries:
        if not isinstance(share, FileShare):
            return self._addresses[share.window.errand.address].walk(share.window)
        files = (origin for origin in self._origins if isinstance(origin, LocalFiles))
        return next(origin for origin in files if origin.number == share.part).pages(share.files)

    @cached_property
    def _addresses(self) -> dict[str, Address]:
        return {address.key: address for origin in self._origins for address in origin.addresses()}


def hand_for(folder: Folder, name: str, socket: str) -> type[Hand]:
    return type("Hand", (Hand,), {"name": name, "source_file": folder.load(name), "socket": socket})

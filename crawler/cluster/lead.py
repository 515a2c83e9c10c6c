"""Has shares done by hands, and gives their pages back as if this process had fetched them."""

import asyncio
import pickle
from contextlib import aclosing
from uuid import uuid4

from distributed import KilledWorker

from crawler.cluster.link import Link
from crawler.cluster.messages import Ask, Loss, Piece
from crawler.cluster.shares import Share
from crawler.passes.origin import Entries
from pipelines.cluster.tasks import means_scheduler_lost
from pipelines.errors import PageError
from pipelines.pages.page import Page
from pipelines.pages.portable import unpacked
from pipelines.pages.reader import Reader

_ATTEMPTS = 4
_LOOK_SECONDS = 1
_WORKER_LOST = Loss("the worker was lost.")


class Lead:
    def __init__(self, link: Link, workers: int) -> None:
        self._link, self.workers = link, workers
        self._has_begun = False

    def keeps_next(self) -> bool:
        """The first share stays here: a source may have no other, and a hand takes a while to start."""
        is_first, self._has_begun = not self._has_begun, True
        return is_first

    async def entries(self, share: Share, reader: Reader) -> Entries:
        """After a loss it is begun again. Pages that come as they did before are then passed over."""
        packed, given = pickle.dumps(share), list[tuple[str, str | None, str | None]]()
        for attempt in range(1, _ATTEMPTS + 1):
            at = 0
            try:
                async with aclosing(self._attempt(packed)) as entries:
                    async for entry in entries:
                        if isinstance(entry, Page):
                            at, identity = at + 1, (entry.url, entry.hash, entry.problem)
                            if given[at - 1 : at] == [identity]:
                                continue
                            given[at - 1 :] = [identity]
                        yield unpacked(entry, reader) if isinstance(entry, Page) else entry
                return
            except PageError as loss:
                if attempt == _ATTEMPTS:
                    raise PageError(f"{_ATTEMPTS} attempts on the cluster failed: {loss}") from None

    async def _attempt(self, share: bytes) -> Entries:
        ask, worker = Ask(uuid4().hex, 0, share), None
        while True:
            try:
                piece = await self._piece(ask, worker)
            except Exception as error:
                if not means_scheduler_lost(error, await self._link.client()):
                    raise
                await self._link.stop_crawl()
                piece = Loss("the scheduler was lost.")
            if isinstance(piece, Loss):
                raise PageError(piece.cause)
            while piece.entries:
                yield pickle.loads(piece.entries.pop(0))
            if piece.is_last:
                return
            ask, worker = Ask(ask.ticket, ask.number + 1, b""), piece.worker

    async def _piece(self, ask: Ask, worker: str | None) -> Piece | Loss:
        """Dask places a share, and moves it if need be. After its first piece it is bound to its worker."""
        client = await self._link.client()
        task = self._link.membership.task
        future = client.submit(task, ask, key=f"gleanery-share-{uuid4().hex}", workers=worker and [worker])
        result = asyncio.ensure_future(future)
        try:
            while not (await asyncio.wait([result], timeout=_LOOK_SECONDS))[0]:
                if worker and worker not in await client.nthreads():
                    return _WORKER_LOST
            piece: Piece | Loss = result.result()
        except KilledWorker:
            return _WORKER_LOST
        finally:
            result.cancel()
            future.release()
        return piece

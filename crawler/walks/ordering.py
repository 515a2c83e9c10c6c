"""Fetch side by side, and still hand pages on in one fixed order."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

_AHEAD = 4


async def in_order(streams: Iterable[AsyncGenerator[T]], window: int) -> AsyncGenerator[T]:
    """Yield all of the first stream, then all of the second, while up to `window` of them run."""
    waiting = iter(streams)
    if window == 1:
        for stream in waiting:
            async with aclosing(stream):
                async for item in stream:
                    yield item
        return
    running: deque[tuple[asyncio.Task[None], asyncio.Queue[list[T] | Exception]]] = deque()
    try:
        while True:
            for stream in islice(waiting, window - len(running)):
                queue: asyncio.Queue[list[T] | Exception] = asyncio.Queue(_AHEAD)
                running.append((asyncio.create_task(_drain(stream, queue)), queue))
            if not running:
                return
            while entry := await running[0][1].get():
                if isinstance(entry, Exception):
                    raise entry
                yield entry[0]
            running.popleft()
    finally:
        for task, _ in running:
            task.cancel()
        await asyncio.gather(*(task for task, _ in running), return_exceptions=True)


async def _drain(stream: AsyncGenerator[T], queue: asyncio.Queue[list[T] | Exception]) -> None:
    try:
        async with aclosing(stream):
            async for item in stream:
                await queue.put([item])
        await queue.put([])
    except Exception as error:
        await queue.put(error)

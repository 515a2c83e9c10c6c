"""The bytes of a dump, mapped into memory, of which only a window is held at a time."""

import mmap
import re
from collections.abc import Iterable
from pathlib import Path

from pipelines.formats.readers.content import Content

Bytes = bytes | mmap.mmap

WINDOW = 2**21


def count_lines(data: Bytes, start: int, end: int) -> int:
    count = 0
    for at in range(start, end, WINDOW):
        count += data[at : min(at + WINDOW, end)].count(b"\n")
        release(data, at, min(at + WINDOW, end))
    return count


def search(pattern: bytes, data: Bytes, start: int) -> int | None:
    """Return where the first match of a short pattern ends."""
    for at in range(start, len(data), WINDOW):
        found = re.compile(pattern).search(data, at, at + WINDOW + 64)
        if found and found.start() < at + WINDOW:
            return found.end()
        release(data, at, at + WINDOW)
    return None


def release(data: Bytes, start: int, end: int) -> None:
    """Give back the memory of a mapped file, each time that reading passes into another window."""
    if start // WINDOW != end // WINDOW and isinstance(data, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        data.madvise(mmap.MADV_DONTNEED)


def end_of(pattern: re.Pattern[bytes], data: Bytes, start: int, end: int | None = None) -> int:
    """Return where a match ends, or `start` if there is none."""
    return found.end() if (found := pattern.match(data, start, end or len(data))) else start


def mapped(content: Content) -> Bytes:
    if isinstance(content.data, bytes):
        return content.data
    return content.data.read_bytes() if content.size < WINDOW else _map(content, content.data)


def spooled(content: Content, blocks: Iterable[bytes]) -> Bytes:
    """Join the blocks: in memory if they are few, and otherwise on disk."""
    first, blocks = bytearray(), iter(blocks)
    for block in blocks:
        first += block
        if len(first) > WINDOW:
            with (path := content.scratch() / "script").open("wb") as file:
                file.write(first)
                file.writelines(blocks)
            return _map(content, path)
    return bytes(first)


def _map(content: Content, path: Path) -> Bytes:
    with path.open("rb") as file:
        return content.stack.enter_context(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))

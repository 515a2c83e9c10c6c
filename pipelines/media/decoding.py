"""Decodes many files at once: on this machine's cores, or on a cluster's workers."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import cv2

from cleaning.dedup.media.fingerprint import Fingerprint
from cleaning.dedup.media.sketch import Sketch, sketch_of
from pipelines.cluster.spreading import spread
from pipelines.errors import GleaneryError
from pipelines.media.errors import Unreadable
from pipelines.media.files import fingerprint_of
from pipelines.media.packing import pack_fingerprint

if TYPE_CHECKING:
    from pipelines.cluster.tasks import Cluster

T = TypeVar("T")
R = TypeVar("R")

# Each may hold a few copies of a decoded image.
_MOST_THREADS = 8
_LOT_FILES, _LOT_BYTES = 16, 4_000_000
# A larger file would crowd the scheduler, through which it travels, so it is decoded here.
_LARGEST_SENT = 64_000_000

cv2.setNumThreads(1)


class Decoded(NamedTuple):
    sketch: Sketch
    # The better of two copies sorts first.
    rank: tuple[float, ...]
    fingerprint: bytes


# Or why it is unreadable, or None for another kind of file.
Outcome = Decoded | str | None
# Files by digest, each with its content if the workers cannot open it themselves.
_Lot = list[tuple[str, Path, bytes | None]]


def side_by_side(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`. The decoders let go of the interpreter, so threads use every core."""
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    pool, running = ThreadPoolExecutor(threads), deque[Future[R]]()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > 16 * threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)
    finally:
        pool.shutdown(cancel_futures=True)


def decode_all(paths: Mapping[str, Path], cluster: "Cluster | None") -> Iterator[tuple[str, Outcome]]:
    """Yield each digest with what came of its file, in any order."""
    left = dict(paths)
    if cluster:
        try:
            for outcomes in spread(cluster, _decode_lot, _lots(paths, is_local=cluster.is_local)):
                for digest, outcome in outcomes:
                    del left[digest]
                    yield digest, outcome
        except ImportError:
            raise GleaneryError(
                "Each worker needs the extra `media`: pip install 'gleanery[media]'."
            ) from None
    yield from zip(left, side_by_side(_decode, left.values()), strict=True)


def _lots(paths: Mapping[str, Path], *, is_local: bool) -> Iterator[_Lot]:
    """A file that is too large to send, or cannot be read, is left out."""
    lot: _Lot = []
    size = 0
    for digest, path in paths.items():
        try:
            if (length := path.stat().st_size) > _LARGEST_SENT and not is_local:
                continue
            lot.append((digest, path.absolute(), None if is_local else path.read_bytes()))
        except OSError:
            continue
        if (size := size + length) >= _LOT_BYTES or len(lot) == _LOT_FILES:
            yield lot
            lot, size = [], 0
    yield lot


def _decode_lot(lot: _Lot) -> list[tuple[str, Outcome]]:
    return [
        (digest, _decode(path) if content is None else _decode_copy(path, content))
        for digest, path, content in lot
    ]


def _decode_copy(path: Path, content: bytes) -> Outcome:
    try:
        with TemporaryDirectory(prefix="gleanery-") as folder:
            (copy := Path(folder, path.name)).write_bytes(content)
            return _decode(copy)
    except OSError as error:
        raise GleaneryError(f"A worker cannot write to its temporary folder: {error.strerror}.") from None


def _decode(path: Path) -> Outcome:
    try:
        if not (found := fingerprint_of(path)):
            return None
        return Decoded(sketch_of(found), _rank(found, path.stat().st_size), pack_fingerprint(found))
    except Unreadable as error:
        return str(error)
    except OSError as error:
        return f"it cannot be read: {error.strerror}"


def _rank(found: Fingerprint, size: int) -> tuple[float, ...]:
    return -found.width * found.height, -found.frames, -len(found.views), found.coarseness, -size

"""Reads many files on all cores: each for its digest, and each distinct content once for its fingerprint."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryFile
from typing import Self, TypeVar

import cv2

from cleaning.dedup.media.fingerprint import Fingerprint
from cleaning.dedup.media.sketch import Sketch, sketch_of
from pipelines.media.errors import Unreadable
from pipelines.media.files import fingerprint_of
from pipelines.media.packing import pack_fingerprint

T = TypeVar("T")
R = TypeVar("R")

# Each may hold a few copies of a decoded image.
_MOST_THREADS = 8

cv2.setNumThreads(1)


@dataclass(frozen=True)
class Picture:
    digest: str
    sketch: Sketch
    # The better of two copies sorts first.
    rank: tuple[float, ...]
    place: int
    length: int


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


def digest_of(path: Path) -> str | OSError:
    try:
        with path.open("rb") as stream:
            return file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        return error


@dataclass
class Batch:
    """Fingerprints are large, so they wait in a temporary file."""

    # Best first, in an order that follows from the contents alone.
    pictures: list[Picture] = field(default_factory=list)
    # By digest, why a file is unreadable.
    problems: dict[str, str] = field(default_factory=dict)

    def __enter__(self) -> Self:
        self._spill = TemporaryFile()
        return self

    def __exit__(self, *_: object) -> None:
        self._spill.close()

    def read(self, paths: Mapping[str, Path], on_file: Callable[[int], object] = lambda _: None) -> None:
        """`paths` has one file for each digest."""
        results = zip(paths, side_by_side(_read, paths.values()), strict=True)
        for done, (digest, found) in enumerate(results, 1):
            if isinstance(found, str):
                self.problems[digest] = found
            elif found:
                sketch, rank, packed = found
                self.pictures.append(Picture(digest, sketch, rank, self._spill.tell(), len(packed)))
                self._spill.write(packed)
            on_file(done)
        self.pictures.sort(key=lambda picture: (picture.rank, picture.digest))

    def packed(self, picture: Picture) -> bytes:
        self._spill.seek(picture.place)
        return self._spill.read(picture.length)


def rank_of(found: Fingerprint, size: int) -> tuple[float, ...]:
    return -found.width * found.height, -found.frames, -len(found.views), found.coarseness, -size


def _read(path: Path) -> tuple[Sketch, tuple[float, ...], bytes] | str | None:
    try:
        if not (found := fingerprint_of(path)):
            return None
        return sketch_of(found), rank_of(found, path.stat().st_size), pack_fingerprint(found)
    except Unreadable as error:
        return str(error)
    except OSError as error:
        return f"it cannot be read: {error.strerror}"

"""The pictures that were decoded from some files, each distinct content once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Self

from cleaning.dedup.media.sketch import Sketch
from pipelines.media.decoding import decode_all

if TYPE_CHECKING:
    from pipelines.cluster.tasks import Cluster


@dataclass(frozen=True)
class Picture:
    digest: str
    sketch: Sketch
    rank: tuple[float, ...]
    place: int
    length: int


@dataclass
class Album:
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

    def read(
        self,
        paths: Mapping[str, Path],
        on_file: Callable[[int], object] = lambda _: None,
        cluster: "Cluster | None" = None,
    ) -> None:
        """`paths` has one file for each digest."""
        for done, (digest, found) in enumerate(decode_all(paths, cluster), 1):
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

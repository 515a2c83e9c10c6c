"""Finds the copies among the files of a folder."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cleaning.dedup.media.fingerprint import Fingerprint
from cleaning.dedup.media.groups import decide
from pipelines.media.album import Album
from pipelines.media.decoding import side_by_side
from pipelines.media.files import digest_of, may_be_media
from pipelines.media.packing import unpack_fingerprint

if TYPE_CHECKING:
    from pipelines.cluster.tasks import Cluster

Kind = Literal["image", "clip", "other", "unreadable"]
# Is told a step's name, how many files it has done, and how many it has in all.
Progress = Callable[[str, int, int], None]


@dataclass
class Copies:
    """All by the files' names."""

    # The file that stays for each, perhaps itself.
    kept: dict[str, str]
    kinds: dict[str, Kind]
    problems: dict[str, str] = field(default_factory=dict)
    # The unreadable files that could not even be opened.
    closed: set[str] = field(default_factory=set)


def find_copies(folder: Path, names: Sequence[str], progress: Progress, cluster: "Cluster | None") -> Copies:
    """Only pictures are grouped. Two equal files of another kind may each belong to their own picture."""
    copies = Copies({name: name for name in names}, dict.fromkeys(names, "other"))
    holders: dict[str, list[str]] = defaultdict(list)
    digests = side_by_side(_digest_if_media, (folder / name for name in names))
    for done, (name, digest) in enumerate(zip(names, digests, strict=True), 1):
        if isinstance(digest, OSError):
            copies.problems[name] = f"it cannot be read: {digest.strerror}"
            copies.closed.add(name)
        elif digest:
            holders[digest].append(name)
        progress("Looking at", done, len(names))
    first = {digest: min(held, key=lambda name: _merit(folder, name)) for digest, held in holders.items()}
    with Album() as album:
        paths = {digest: folder / name for digest, name in first.items()}
        album.read(paths, lambda done: progress("Decoding", done, len(paths)), cluster)
        for picture, original in zip(album.pictures, _originals(album, progress), strict=True):
            for name in holders[picture.digest]:
                copies.kinds[name] = "clip" if picture.sketch.is_clip else "image"
                copies.kept[name] = first[original]
    copies.problems |= {name: why for digest, why in album.problems.items() for name in holders[digest]}
    copies.kinds |= dict.fromkeys(copies.problems, "unreadable")
    return copies


def _digest_if_media(path: Path) -> str | OSError | None:
    try:
        return digest_of(path) if may_be_media(path) else None
    except OSError as error:
        return error


def _merit(folder: Path, name: str) -> tuple[bool, bool, int, str]:
    """Of files with the same bytes, `a.jpg` stays before `a (1).jpg`, a hidden one or a link."""
    return (folder / name).is_symlink(), "/." in f"/{name}", len(name), name


def _originals(album: Album, progress: Progress) -> list[str]:
    @lru_cache(256)
    def fingerprint(at: int) -> Fingerprint:
        return unpack_fingerprint(album.packed(album.pictures[at]))

    originals = []
    for decision in decide([picture.sketch for picture in album.pictures], fingerprint):
        originals.append(decision.file if decision.original is None else decision.original)
        progress("Comparing", len(originals), len(album.pictures))
    return [album.pictures[at].digest for at in originals]

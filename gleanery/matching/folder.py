"""`gleanery dedup` on a folder of images and clips. The folder itself is only read."""

import csv
import io
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TextIO

from pipelines.cluster import open_cluster
from pipelines.errors import GleaneryError
from pipelines.local_files.outputs import Writer, check_outputs, is_same_file, write_whole
from pipelines.media import require_media
from pipelines.media.kept_folder import check_kept_folder, copied, is_inside
from pipelines.media.listing import list_files
from pipelines.wording import plural

if TYPE_CHECKING:
    from pipelines.media.copies import Copies, Kind

_CLUSTERS, _KEPT = ("id", "cluster"), ("id", "kind", "copies", "problem")
_OTHER_TABLES = (".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".gz", ".zip")
_NOUNS: "dict[Kind, str]" = {
    "image": "image",
    "clip": "clip",
    "other": "other file",
    "unreadable": "unreadable file",
}


def dedup_folder(
    folder: Path,
    out: Path | None,
    clusters: Path | None,
    cluster: str | None = None,
    workers: int | None = None,
) -> int:
    """Return the exit code. It is 1 if something could not be opened; a damaged file is only reported."""
    require_media()
    from pipelines.media.copies import find_copies

    kept_list = out if out and out.suffix.lower() == ".csv" and not out.is_dir() else None
    kept_folder = None if kept_list else out
    _check(folder, kept_folder, kept_list, clusters)
    listing = list_files(folder)
    if "" in listing.closed:
        raise GleaneryError(f"{folder}: {listing.closed['']}.")
    lists = [path for path in (kept_list, clusters) if path and is_inside(path, folder)]
    names = [name for name in listing.files if not any(is_same_file(folder / name, own) for own in lists)]
    with open_cluster(cluster, workers) as opened:
        found = find_copies(folder, names, _progress, opened)

    writers: dict[Path, Writer] = {}
    if clusters:
        writers[clusters] = partial(_write_csv, _CLUSTERS, found.kept.items())
    if kept_list:
        writers[kept_list] = partial(_write_csv, _KEPT, _kept_rows(found))
    staying = sorted(set(found.kept.values()) - found.closed)
    with copied(folder, staying, kept_folder) if kept_folder else nullcontext():
        write_whole(writers)

    for name, problem in sorted((listing.skipped | listing.closed | found.problems).items()):
        _say(f"{folder / name}: {problem}.", sys.stderr)
    outputs = [f"{what}: {path}" for what, path in (("Kept files", out), ("Clusters", clusters)) if path]
    _say("\n".join([*([] if outputs else _groups(found)), _summary(found), *outputs]), sys.stdout)
    return 1 if found.closed or listing.closed else 0


def _check(folder: Path, kept_folder: Path | None, kept_list: Path | None, clusters: Path | None) -> None:
    lists = {"OUT": (kept_list, _KEPT), "--clusters": (clusters, _CLUSTERS)}
    if kept_folder:
        if kept_folder.suffix.lower() in _OTHER_TABLES and not kept_folder.is_dir():
            raise GleaneryError(
                f"OUT is a folder for the kept files, or a .csv that lists them: not {kept_folder}."
            )
        check_kept_folder(kept_folder, folder)
        if clusters and is_inside(clusters, kept_folder):
            raise GleaneryError(f"{kept_folder} is for the kept files alone. Put --clusters elsewhere.")
    check_outputs({role: path for role, (path, _) in lists.items() if path}, {})
    for role, (path, header) in lists.items():
        if path and path.exists() and is_inside(path, folder) and not _starts_with(path, header):
            raise GleaneryError(f"{role} would replace {path}, and the files in {folder} are never changed.")


def _starts_with(path: Path, header: Sequence[str]) -> bool:
    """Tell an earlier run's list from one of the user's own files."""
    try:
        with path.open("rb") as file:
            return file.readline(100).strip() == ",".join(header).encode()
    except OSError:
        return False


def _kept_rows(found: "Copies") -> list[tuple[object, ...]]:
    sizes = sorted(Counter(found.kept.values()).items())
    return [(name, found.kinds[name], size - 1, found.problems.get(name)) for name, size in sizes]


def _write_csv(header: Sequence[str], rows: Iterable[Sequence[object]], file: BinaryIO) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    # A name that is not UTF-8 keeps its bytes, so that it still opens the file.
    file.write(text.getvalue().encode(errors="surrogateescape"))


def _groups(found: "Copies") -> list[str]:
    groups = defaultdict(list)
    for name, kept in found.kept.items():
        if name != kept:
            groups[kept].append(f"  copy: {name}")
    return [line for kept in sorted(groups) for line in (kept, *groups[kept])]


def _summary(found: "Copies") -> str:
    kinds, total, kept = Counter(found.kinds.values()), len(found.kept), len(set(found.kept.values()))
    parts = ", ".join(plural(kinds[kind], noun) for kind, noun in _NOUNS.items() if kinds[kind])
    copies = f"{total - kept:,} {'copy' if total - kept == 1 else 'copies'}"
    return f"{parts or 'No files'}: {kept:,} kept, {copies}."


def _say(text: str, stream: TextIO) -> None:
    print(text.encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream)


def _progress(step: str, done: int, total: int) -> None:
    if sys.stderr.isatty() and (done % 10 == 0 or done == total):
        line = f"{step} {done:,} of {total:,} files" if done < total else ""
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)

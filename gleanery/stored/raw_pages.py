"""The Python twins of `gleanery reclean` and `gleanery prune`."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from gleanery.api import Place
from gleanery.stored.which_database import database_for, is_given
from pipelines.cluster import open_cluster
from pipelines.errors import GleaneryError, suggest
from pipelines.source.folder import Folder

if TYPE_CHECKING:
    from pipelines.reclean.job import LinksFor
    from pipelines.reclean.pruning import Pruned
    from pipelines.reclean.report import Recleaned
    from pipelines.source.model import Source

_PROGRESS_SECONDS = 0.2


def reclean(
    name: str,
    *,
    folder: Place = ".",
    db: Place | None = None,
    dry_run: bool = False,
    drop_pruned: bool = False,
    freeze_unfit: bool = False,
    drop_unfit: bool = False,
    cluster: str | None = None,
    workers: int | None = None,
) -> "Recleaned":
    """Rebuild a table from its raw pages, offline and all at once."""
    from pipelines.reclean.job import RecleanOptions, reclean_source

    if freeze_unfit and drop_unfit:
        raise GleaneryError("Give --freeze-unfit or --drop-unfit, not both.")
    harvest = Folder.around(Path(folder))
    file = harvest.load(name)
    options = RecleanOptions(
        dry_run, drop_pruned, "freeze" if freeze_unfit else "drop" if drop_unfit else "refuse"
    )
    address = database_for(harvest, file, os.fspath(db) if db else None)
    with open_cluster(cluster, workers) as joined, _progress(name) as tell:
        return reclean_source(address, file, options, _links_for(file.source), joined, tell)


def prune(
    *names: str,
    folder: Place = ".",
    db: Place | None = None,
    older_than: str | timedelta | None = None,
    max_size: str | int | None = None,
    dry_run: bool = False,
) -> "Pruned":
    """Delete the old raw pages of these sources, by default of all. Their rows stay."""
    from pipelines.reclean.pruning import Pruned, age_of, together
    from pipelines.sizes import bytes_in_flag
    from pipelines.store.bookkeeping.pruning import prune_database, sources_in

    age = age_of(older_than)
    size = None if max_size is None else bytes_in_flag("--max-size", max_size)
    if age is None and size is None:
        raise GleaneryError("Say which pages are to go: --older-than 90d, --max-size 2GB, or both.")
    given = os.fspath(db) if db else None
    try:
        harvest = Folder.around(Path(folder))
    except GleaneryError:
        if not is_given(given):
            raise
        harvest = None
    described = harvest.names() if harvest else []
    # A source file may name a database of its own.
    files = (
        [harvest.load(n) for n in described if not is_given(given) and n in (names or described)]
        if harvest
        else []
    )
    homes = {file.name: database_for(harvest, file, given) for file in files}
    usual = database_for(harvest, None, given)
    stored = {address: sources_in(address) for address in dict.fromkeys([usual, *homes.values()])}
    known = {*described, *(name for sources in stored.values() for name in sources)}
    for name in set(names) - known:
        raise GleaneryError(
            f'There is no source "{name}". {suggest(name, sorted(known), lead="There are")}'.strip()
        )
    if not any(stored.values()):
        raise GleaneryError(f"Nothing has been harvested into {usual}.")
    pruned = Pruned(dry_run=dry_run)
    for address, sources in stored.items():
        if chosen := [n for n in sources if n in (names or sources) and homes.get(n, usual) == address]:
            pruned = together(pruned, prune_database(address, chosen, age, size, dry_run=dry_run))
    return pruned


def _links_for(source: "Source") -> "LinksFor | None":
    """Few sources have links, and following them takes Scrapy, which is slow to import."""
    has_files = any(column.type == "file" for column in source.columns.values())
    if not (has_files or any(part.follow for part in source.each_part)):
        return None
    from crawler.walks.logged_links import LoggedLinks

    return LoggedLinks


@contextmanager
def _progress(name: str) -> Iterator[Callable[[str], None]]:
    is_shown, shown_at = sys.stderr.isatty(), 0.0

    def tell(words: str) -> None:
        nonlocal shown_at
        is_count = words[0].isdigit()
        if is_shown and not (is_count and time.monotonic() - shown_at < _PROGRESS_SECONDS):
            shown_at = time.monotonic()
            print(f"\r\x1b[K{name}: {words}", end="", file=sys.stderr, flush=True)

    try:
        yield tell
    finally:
        if is_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

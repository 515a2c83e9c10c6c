"""One reclean: the logged pages are harvested into a scratch file, which then replaces what differs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from pipelines.errors import GleaneryError
from pipelines.pages.page import LinkedFile
from pipelines.reclean.frozen import Frozen, Unfit
from pipelines.reclean.pages import LinkResolver, LoggedPages
from pipelines.reclean.replay import Replay
from pipelines.reclean.report import Recleaned
from pipelines.reclean.stretches import Stretches
from pipelines.runs.reviewing import Reviewing
from pipelines.runs.run import Run
from pipelines.source.load import SourceFile
from pipelines.store.address import Address
from pipelines.store.reclean.fetch_log import Fate
from pipelines.store.reclean.rebuild import Rebuild, rebuilding
from pipelines.wording import plural

if TYPE_CHECKING:
    from pipelines.cluster.tasks import Cluster

LinksFor = Callable[[SourceFile, Callable[[Sequence[str]], Mapping[str, LinkedFile]]], LinkResolver]


@dataclass(frozen=True)
class RecleanOptions:
    dry_run: bool
    drop_pruned: bool
    unfit: Unfit


class _LaterReview(Reviewing):
    """Holds the doubtful pairs back until the table has the rows that they name."""

    _pairs: pl.DataFrame | None = None

    def add(self, pairs: pl.DataFrame) -> None:
        self._pairs = pairs

    def write(self) -> None:
        if self._pairs is not None:
            super().add(self._pairs)


def reclean_source(
    address: Address,
    file: SourceFile,
    options: RecleanOptions,
    links_for: LinksFor | None,
    cluster: "Cluster | None",
    tell: Callable[[str], None],
) -> Recleaned:
    """`tell` is given a few words on how far the work has come."""
    file = file.with_rules(address)
    review = _LaterReview(file) if file.source.dedup else None
    tell("copying the table")
    with rebuilding(address, file, drop_pruned=options.drop_pruned) as rebuild:
        change, has_pruned = rebuild.change, rebuild.old.has_frozen()
        # A renamed key field leaves the keys as they are. With unfit pages, the replay will show if it has.
        if has_pruned and (change.misfit or (change.reads_key_anew and options.unfit != "freeze")):
            raise _refusal(file, rebuild)
        rebuild.begin(keep_gone=not change.misfit and (has_pruned or options.unfit == "freeze"))
        frozen = Frozen(change, list(rebuild.layout.types), rebuild.log, rebuild.old, options.unfit)
        links = links_for and links_for(file, rebuild.files.of)
        run = Run(rebuild.scratch.path, file.name, replace(file, source=change.source.with_keys(rollup={})))
        try:
            pages, count = LoggedPages(change.source, rebuild.body_of, links), rebuild.log.count(Fate.READ)
            stretches = Stretches(change.source, pages, frozen, rebuild.packed_bodies)
            replay = Replay(run, change.source, pages, frozen)
            replay.play(stretches.of(rebuild.log, cluster), partial(_tell_pages, tell, count))
            tell("comparing")
            matching_notes = run.store.settle(review, cluster)
        finally:
            run.finish()
        replacement = rebuild.compare()
        if change.reads_key_anew and rebuild.old.has_frozen():
            if not frozen.has_unfit_rows:
                raise _refusal(file, rebuild)
            if replacement.rows.has_moved_keys():
                raise file.mistake(("key",), _MOVED)
        counts, number = replacement.counts(), None
        if not options.dry_run and replacement.has_news():
            tell("writing")
            number = replacement.write()
        if review and not (options.dry_run or replacement.keeps_groups):
            review.write()
        notes = [*([] if replacement.keeps_groups else matching_notes), *replacement.notes()]
        if replay.unreadable:
            notes.append(f"{plural(replay.unreadable, 'page')} not read (first: {replay.first_unreadable})")
        return Recleaned(
            source=file.name,
            dry_run=options.dry_run,
            pages=count,
            frozen=rebuild.old.count_frozen(),
            run=number,
            notes=tuple(notes),
            **asdict(counts),
        )


_MOVED = (
    "the key's cells come out otherwise than before, so frozen rows could repeat rebuilt ones. "
    "Undo the change, or remove them with --drop-unfit and --drop-pruned."
)


def _refusal(file: SourceFile, rebuild: Rebuild) -> GleaneryError:
    source, count = file.source, rebuild.old.count_frozen()
    how = (
        "the key's cells are read"
        if source.key
        else "without a `key` each cell is part of it, and one is read"
    )
    place, cause = rebuild.change.misfit or (
        ("key",) if source.key else ("columns",),
        f"{how} in another way than when the table was made.",
    )
    rows = plural(count, "row") if count else "some near-duplicates"
    return file.mistake(
        place,
        f"{cause} The pages of {rows} were pruned, and cannot be read again. "
        "Undo the change, or add --drop-pruned to remove those rows.",
    )


def _tell_pages(tell: Callable[[str], None], total: int, done: int) -> None:
    tell(f"{done:,} of {plural(total, 'page')}")

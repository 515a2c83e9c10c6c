"""Deleting old raw pages. A source's fetches up to `Layout.pruned_to` no longer keep their bodies alive."""

import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, case, column, exists, func, literal, select, table

from pipelines.clock import utc_now
from pipelines.errors import SourceBusy
from pipelines.reclean.pruning import Pruned
from pipelines.store import bulk, schema
from pipelines.store.address import Address
from pipelines.store.bookkeeping.layout import Layout
from pipelines.store.database import Database
from pipelines.store.dialects import dialect_of
from pipelines.store.schema import fetches, known_pages, page_tails, pages

# Under cron, a run of the source often begins in the same minute.
PATIENCE_SECONDS = 10
# A transaction deletes this much at most, so that other sources wait only briefly.
_PAGES_AT_ONCE = 500
_BYTES_AT_ONCE = 50_000_000

# By source, the last fetch that is pruned.
Cuts = Mapping[str, int]

_TAILS = select(func.sum(func.length(page_tails.c.body))).where(page_tails.c.hash == pages.c.hash)
_BYTES = (func.length(pages.c.body) + func.coalesce(_TAILS.scalar_subquery(), 0)).label("bytes")


def sources_in(address: Address) -> list[str]:
    if not (database := Database.existing(address)):
        return []
    with closing(database), database.reading() as connection:
        return sorted(connection.scalars(select(schema.sources.c.source)))


def prune_database(
    address: Address, names: Sequence[str], age: timedelta | None, size: int | None, *, dry_run: bool
) -> Pruned:
    """`size` bounds the pages of these sources together."""
    database = (Database.existing(address) if dry_run else None) or Database(address)
    with closing(database):
        with database.reading() as connection:
            cuts = _stored_cuts(connection)
            wanted = _wanted_cuts(connection, {name: cuts[name] for name in names}, age, size)
        moved = {name: cut for name, cut in wanted.items() if cut > cuts[name]}
        busy = () if dry_run else tuple(name for name, cut in moved.items() if not _cut(address, name, cut))
        with database.reading() as connection:
            cuts = cuts | moved if dry_run else _stored_cuts(connection)
            ours = {name: cuts[name] for name in names}
            frozen = {name: _count_frozen(connection, name, cuts) for name in names}
            is_left = _is_named(pages.c.hash, names) & _is_needed(pages.c.hash, cuts)
            left = select(_BYTES).where(is_left).subquery()
            count, total = connection.execute(select(func.count(), func.sum(left.c.bytes))).one()
        freed = _sweep(database, ours, cuts, dry_run=dry_run)
        if not dry_run:
            _give_back_space(database)
    return replace(freed, pages_left=count, bytes_left=int(total or 0), frozen=frozen, busy=busy)


def _stored_cuts(connection: Connection) -> dict[str, int]:
    layouts = {
        name: Layout.load(connection, name)
        for name in connection.scalars(select(schema.sources.c.source)).all()
    }
    return {name: layout.pruned_to for name, layout in layouts.items() if layout}


def _wanted_cuts(
    connection: Connection, cuts: Cuts, age: timedelta | None, size: int | None
) -> dict[str, int]:
    wanted, ends = dict(cuts), {}
    for name, cut in cuts.items():
        ours = fetches.c.source == name
        ends[name] = connection.scalar(select(func.max(fetches.c.id)).where(ours)) or 0
        if age is not None:
            young = select(fetches.c.id).where(
                ours, fetches.c.id > cut, fetches.c.fetched_at > utc_now() - age
            )
            first = connection.scalar(young.order_by(fetches.c.id).limit(1)) if age else None
            wanted[name] = max(cut, first - 1 if first else ends[name])
    if size is not None:
        unpruned = fetches.c.source.in_(cuts) & (fetches.c.id > case(wanted, value=fetches.c.source))
        last = func.max(fetches.c.id).label("last")
        used = select(fetches.c.hash, last).where(unpruned).group_by(fetches.c.hash).subquery()
        bodies = select(used.c.last, _BYTES).join_from(used, pages, pages.c.hash == used.c.hash).subquery()
        since = func.sum(bodies.c.bytes).over(order_by=bodies.c.last.desc()).label("since")
        totals = select(bodies.c.last, since).subquery()
        too_old = connection.scalar(
            select(func.max(totals.c.last)).where(totals.c.since > literal(min(size, 2**62)))
        )
        wanted = {name: max(cut, min(too_old or 0, ends[name])) for name, cut in wanted.items()}
    return wanted


def _cut(address: Address, name: str, cut: int) -> bool:
    """Return False if the source stays held. A run counts on the bodies of its known pages."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            with closing(Database(address)) as database:
                database.hold_between_batches(name)
                with database.transaction() as connection:
                    if layout := Layout.load(connection, name):
                        replace(layout, pruned_to=max(cut, layout.pruned_to)).save(connection, name)
                    is_pruned = (known_pages.c.source == name) & (known_pages.c.fetch_id <= cut)
                    connection.execute(known_pages.delete().where(is_pruned))
            return True
        except SourceBusy:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.2)


def _is_named(digest: ColumnElement[str], names: Sequence[str]) -> ColumnElement[bool]:
    other = fetches.alias()
    return exists().where(other.c.hash == digest, other.c.source.in_(names))


def _is_needed(digest: ColumnElement[str], cuts: Cuts) -> ColumnElement[bool]:
    other = fetches.alias()
    return exists().where(other.c.hash == digest, other.c.id > case(cuts, value=other.c.source, else_=0))


def _sweep(database: Database, ours: Cuts, cuts: Cuts, *, dry_run: bool) -> Pruned:
    """This also takes what a prune that was killed has left."""
    count = total = 0
    unneeded = select(pages.c.hash, _BYTES).where(
        _is_named(pages.c.hash, list(ours)), ~_is_needed(pages.c.hash, cuts)
    )
    after = ""
    while True:
        with database.reading() as connection:
            found = connection.execute(
                unneeded.where(pages.c.hash > after).order_by(pages.c.hash).limit(_PAGES_AT_ONCE)
            ).all()
        sizes: dict[str, int] = {}
        for digest, size in found:
            if sum(sizes.values()) < _BYTES_AT_ONCE:
                sizes[digest], after = int(size), digest
        if not sizes:
            return Pruned(dry_run=dry_run, pages=count, bytes=total)
        gone = list(sizes) if dry_run else _delete(database, list(sizes), cuts)
        count, total = count + len(gone), total + sum(sizes[digest] for digest in gone)


def _delete(database: Database, digests: list[str], cuts: Cuts) -> list[str]:
    chosen = select(pages.c.hash).where(pages.c.hash.in_(digests))
    with database.transaction() as connection:
        # A writer locks the bodies that its new fetches name, so only after this can all of those be seen.
        connection.execute(chosen.order_by(pages.c.hash).with_for_update()).all()
        gone = list(connection.scalars(chosen.where(~_is_needed(pages.c.hash, cuts))))
        connection.execute(pages.delete().where(pages.c.hash.in_(gone)))
    return gone


def _count_frozen(connection: Connection, name: str, cuts: Cuts) -> int:
    if not cuts[name] or not dialect_of(connection).columns(connection, name):
        return 0
    rows = table(name, column("_fetch"))
    origins = select(fetches.c.hash, func.count().label("rows")).join_from(
        rows, fetches, fetches.c.id == rows.c._fetch
    )
    pruned = origins.where(fetches.c.id <= cuts[name]).group_by(fetches.c.hash).subquery()
    return int(
        connection.scalar(select(func.sum(pruned.c.rows)).where(~_is_needed(pruned.c.hash, cuts))) or 0
    )


def _give_back_space(database: Database) -> None:
    """The servers reuse the space by themselves. So does SQLite, but its file can shrink as well."""
    free = None
    while free != 0:
        with database.transaction() as connection:
            if dialect_of(connection).name != "sqlite":
                return
            before, free = free, bulk.execute(connection, "PRAGMA freelist_count").scalar_one()
            if free == before:
                return
            # The driver takes only the first step of this statement, which frees one page.
            for _ in range(min(free, 10_000)):
                bulk.execute(connection, "PRAGMA incremental_vacuum(1)")

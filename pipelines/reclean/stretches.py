"""Cuts the fetch log into partitions, alike for any number of workers, and has them prepared."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING

from pipelines.cluster.spreading import spread
from pipelines.pages.page import Page
from pipelines.pages.portable import unpacked
from pipelines.reclean.frozen import Frozen
from pipelines.reclean.pages import LoggedPages
from pipelines.reclean.preparing import Assignment, LogPartition, Prepared, Preparer
from pipelines.runs.groups import GROUP_ROWS
from pipelines.source.model import Source
from pipelines.store.reclean.fetch_log import Fate, Fetch

if TYPE_CHECKING:
    from pipelines.cluster.tasks import Cluster

PARTITION_ROWS = GROUP_ROWS
# What a page counts at the least, and the bytes that count as a row.
_PAGE_ROWS, _ROW_BYTES = 10, 400
# Up to this share of a stretch, repeats are quicker read again than recognised one by one.
_FEW_REPEATS = 0.2


@dataclass
class LogEntry:
    fetch: Fetch
    page: Page
    # How many of the log's pages have been read with it.
    number: int
    # The last list of links before it.
    listing: Fetch | None = None
    # An earlier page gave the same rows, so it may not have to be read.
    is_repeat: bool = False
    # The requests that need not be remembered after it, since their body does not come again.
    spent: Collection[str] = ()
    # What it left in the table, if it is pruned.
    frozen_rows: int = 0

    @property
    def is_new(self) -> bool:
        return self.fetch.fate == Fate.READ and not self.is_repeat

    @property
    def logged_rows(self) -> int:
        return max(self.fetch.seen or 0, (self.fetch.size or 0) // _ROW_BYTES, _PAGE_ROWS)


@dataclass(frozen=True)
class Stretch:
    """Entries of one part that follow each other."""

    entries: Sequence[LogEntry]
    prepared: Prepared


class Stretches:
    def __init__(
        self,
        source: Source,
        pages: LoggedPages,
        frozen: Frozen,
        packed_bodies: Callable[[Collection[str]], Mapping[str, bytes]],
    ) -> None:
        self._source, self._pages, self._frozen, self._packed_bodies = source, pages, frozen, packed_bodies
        # A linked file is looked up in the database, between reading and cleaning.
        self._has_files = any(column.type == "file" for column in source.columns.values())
        self._confirmed: set[str] = set()

    def of(self, log: Iterable[Fetch], cluster: "Cluster | None") -> Iterator[Stretch]:
        sent: deque[list[list[LogEntry]]] = deque()

        def partitions() -> Iterator[LogPartition]:
            for entries in _cut(self._entries(log)):
                sent.append(stretches := list(_split(entries)))
                assignments = list(map(self._assignment, stretches))
                hashes = {page.hash or "" for assignment in assignments for page in assignment.pages}
                yield LogPartition(assignments, self._packed_bodies(hashes))

        for results in spread(cluster, Preparer(self._source), partitions()):
            for entries in sent.popleft():
                prepared = results.pop(0)
                yield Stretch(entries, self._received(entries, prepared) if cluster else prepared)

    def _entries(self, log: Iterable[Fetch]) -> Iterator[LogEntry]:
        listing, number = None, 0
        # By body, the requests that it has answered, until it has come for the last time.
        recurring: dict[str, set[str]] = {}
        for fetch in log:
            number += fetch.fate == Fate.READ
            if fetch.kind == "list":
                listing = fetch
            elif fetch.fate == Fate.READ:
                entry = LogEntry(fetch, page := self._pages.page(fetch, listing), number, listing)
                if not page.problem and (fetch.last > fetch.id or fetch.hash in recurring):
                    page.request = self._pages.identity(page)
                    entry.is_repeat = page.request in recurring.setdefault(fetch.hash, set())
                    recurring[fetch.hash].add(page.request)
                entry.spent = recurring.pop(fetch.hash, ()) if fetch.last == fetch.id else ()
                yield entry
            elif (
                fetch.fate == Fate.PRUNED
                and self._frozen.can_stay
                and (rows := self._frozen.rows_of(fetch.id))
            ):
                part = min(fetch.part, len(self._source.each_part))
                page = Page(fetch.url, part=part, is_top_up=bool(fetch.top_up), fetch=fetch.id)
                yield LogEntry(fetch, page, number, frozen_rows=rows)

    def _assignment(self, entries: Sequence[LogEntry]) -> Assignment:
        repeated = sum(entry.logged_rows for entry in entries if entry.is_repeat)
        may_clean = (
            not self._has_files
            and all(entry.fetch.fate == Fate.READ for entry in entries)
            and repeated <= _FEW_REPEATS * sum(entry.logged_rows for entry in entries)
        )
        pages = [entry.page for entry in entries if may_clean or entry.is_new]
        return Assignment(pages, may_clean, is_one_run=entries[0].fetch.run == entries[-1].fetch.run)

    def _received(self, entries: Sequence[LogEntry], prepared: Prepared) -> Prepared:
        """A page must not lose its rows because a worker lacks a library. Such a stretch is read here."""
        unread = {entry.fetch.id: entry.page for entry in entries}
        for page in prepared.pages:
            unpacked(page, self._pages.readers.of(page))
            if page.problem and page.problem not in self._confirmed:
                if self._pages.read(replace(unread[page.fetch or 0], notes=[])).problem != page.problem:
                    return Prepared([])
                self._confirmed.add(page.problem)
        return prepared


def _cut(entries: Iterable[LogEntry]) -> Iterator[list[LogEntry]]:
    partition, rows = [], 0
    for entry in entries:
        partition.append(entry)
        if (rows := rows + (entry.logged_rows if entry.is_new else _PAGE_ROWS)) >= PARTITION_ROWS:
            yield partition
            partition, rows = [], 0
    if partition:
        yield partition


def _split(partition: list[LogEntry]) -> Iterator[list[LogEntry]]:
    """Split by part. The last run of each stands alone, since later pages may need its carryover."""
    for _, same_part in groupby(partition, lambda entry: entry.page.part):
        *earlier, last = (list(run) for _, run in groupby(same_part, lambda entry: entry.fetch.run))
        if earlier:
            yield [entry for run in earlier for entry in run]
        yield last

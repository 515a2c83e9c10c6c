"""One run of one source: pages in, clean rows stored, a report out."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict

import polars as pl

from pipelines.batches.batch import Batch
from pipelines.batches.cleaner import Cleaner
from pipelines.batches.notes import notes_on_codes
from pipelines.batches.rejections import reject_twofold_top_ups
from pipelines.errors import StoreError
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.position.marks import Mark
from pipelines.position.model import TopUp
from pipelines.position.progress import Progress
from pipelines.position.tally import Tally
from pipelines.runs.census import Census
from pipelines.runs.field_watch import FieldWatch
from pipelines.runs.report import Remarks, RunReport
from pipelines.source.load import SourceFile
from pipelines.source.model import Source
from pipelines.store.address import Address
from pipelines.store.seats import Seating
from pipelines.store.source_store import SourceStore
from pipelines.store.source_tables import Misfit
from pipelines.wording import plural


class Run:
    def __init__(
        self,
        database: Address,
        name: str,
        file: SourceFile | None,
        *,
        keep_keys: bool = False,
        seating: Seating | None = None,
    ) -> None:
        """Take the source and open its table. Without a file, the columns come later, through `widen`."""
        file = file and file.with_rules(database)
        self._reviewing = None
        if file and file.source.dedup and (file.source.dedup.pins or file.source.dedup.review):
            from pipelines.runs.reviewing import Reviewing

            self._reviewing = Reviewing(file)
        try:
            self.store = SourceStore(database, name, file.source if file else None, seating)
        except Misfit as misfit:
            assert file
            raise file.mistake(misfit.place, str(misfit)) from None
        self.remarks = Remarks()
        self._source = file.source if file else None
        self.begin_anew()
        self._keys: list[pl.DataFrame] | None = [] if keep_keys else None
        self._first_rejection: str | None = None
        self._unread: Counter[str] = Counter()
        self._flagged_by_rules = 0
        self._unknown_codes: dict[str, set[str]] = {}
        store = self.store
        self._tally = Tally(file.source.expect if file else None)
        self._progress = Progress(store.positions, store.standing, store.run, self._tally, self.remarks)
        self._fields = FieldWatch(file.source, store.standing.fields) if file else None
        self.census = Census(database, store, file.source) if file and file.source.balance else None
        self.failed_pages = 0

    def begin_anew(self) -> None:
        """Clean the next pages without regard to those before them."""
        source = self._source
        self.cleaners = [Cleaner(part, source.rulebook) for part in source.each_part] if source else []

    def widen(self, source: Source) -> None:
        self.store.widen(source)
        self._source = source
        self.begin_anew()

    def is_still_known(self, page: Page) -> bool:
        """The spider found it known, but a page before it may have revised one of its rows since."""
        known = self.store.known_pages.get(page.request)
        return known is not None and known.hash == page.hash

    def top_up_at(self, address: str) -> TopUp | None:
        position = self.store.positions.get(address)
        return position.top_up if position else None

    def read_again(self, page: Page) -> None:
        assert page.known and self._source
        if page.body is None:
            page.body = self.store.raw_page(page.known.hash)
        page.known = None
        if page.body is None:
            page.problem = "it has not changed, but its stored copy is gone. The next run fetches it."
        else:
            Reader(self._source.each_part[page.part - 1]).read(page)

    def clean(self, pages: Sequence[Page], *, may_wait: bool = False) -> Batch | None:
        """The pages are all of one part."""
        if not (pages and self.cleaners):
            return Batch(pages)
        batch = self.cleaners[pages[0].part - 1].clean(pages, may_wait=may_wait)
        if batch and batch.twofold and self._source:
            reject_twofold_top_ups(batch, self._source.each_part[pages[0].part - 1])
        return batch

    def write(
        self, batch: Batch, on_insert: Callable[[], None] = lambda: None, entries: Sequence[Page | Mark] = ()
    ) -> None:
        """`entries` are the batch's pages again, with the marks between them."""
        for at, page in enumerate(batch.pages):
            page.problem = " ".join(filter(None, (batch.drift.get(at), page.problem))) or None
            self.failed_pages += bool(page.problem)
            self.remarks.note(*page.notes)
        self.remarks.note(*batch.notes)
        if self._fields:
            self._fields.watch(batch)
        keys = self.store.write(batch, self._progress.follow(batch, entries or batch.pages), on_insert)
        self._unread += Counter(batch.unread)
        self._flagged_by_rules += batch.flagged_by_rules
        for name, codes in batch.unknown_codes.items():
            self._unknown_codes.setdefault(name, set()).update(codes)
        if self._keys is not None and keys is not None:
            self._keys.append(keys)
        if not self._first_rejection:
            chance = batch.rejected.filter(~pl.col("_page").is_in(list(batch.drift)))
            for page_number, place, _, detail in chance.head(1).rows():
                self._first_rejection = f"{batch.pages[page_number].url}, row {place}: {detail}"
            unchanged = (page.url for page in batch.pages if page.known and page.known.rejected)
            self._first_rejection = self._first_rejection or next(unchanged, None)

    def settle(self) -> None:
        self.remarks.note(*self.store.settle(self._reviewing), *self.store.flag_notes())
        if self.census:
            self.census.count()
            self.remarks.note(*self.census.told())

    def rows_seen(self) -> Iterator[pl.DataFrame]:
        """Yield the table's rows for the keys that this run saw."""
        if self._keys:
            yield from self.store.rows_with(pl.concat(self._keys))

    def finish(self, *, interrupted: bool = False) -> RunReport:
        if not interrupted:
            self._tally.judge(self.remarks)
        self.remarks.note(*self._progress.notes(), *(self._fields.notes() if self._fields else ()))
        status = "interrupted" if interrupted else "incomplete" if self.remarks.problems() else "complete"
        try:
            self.store.finish(status, self.remarks.problems())
        except StoreError as error:
            self.remarks.problem(str(error))
            status = "incomplete"
        self.remarks.note(*notes_on_codes(self._unknown_codes))
        if self._unread:
            cells, columns = plural(self._unread.total(), "unreadable cell"), ", ".join(sorted(self._unread))
            self.remarks.note(f"{cells} emptied in {columns}")
        if self._flagged_by_rules:
            self.remarks.note(f"rules flagged {plural(self._flagged_by_rules, 'row')}")
        if self._first_rejection:
            self.remarks.note(f"gleanery_removed has the rejected rows (first: {self._first_rejection})")
        self.remarks.note(*filter(None, [self.remarks.last_note]))
        return RunReport(
            id=self.store.run,
            source=self.store.name,
            status=status,
            problems=self.remarks.problems(),
            notes=tuple(self.remarks.notes),
            classes_before=self.census.before if self.census else {},
            classes_after=self.census.after if self.census else {},
            **asdict(self.store.counts),
        )

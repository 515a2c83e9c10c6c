"""Pages that cannot be read again. The rows that they once gave take their place."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import polars as pl

from cleaning.dedup.parts import PARTS, part_digits
from pipelines.batches.batch import Batch
from pipelines.errors import GleaneryError
from pipelines.pages.page import Page
from pipelines.store.reclean.change import Change
from pipelines.store.reclean.fetch_log import FetchLog
from pipelines.store.reclean.old_rows import OldRows
from pipelines.wording import plural

# What becomes of the stored rows of a page that the source file no longer fits.
Unfit = Literal["refuse", "freeze", "drop"]

_AHEAD = 5_000
# Whether a smaller page has drifted can depend on the pages before it.
TINY_PAGE = 3


class Frozen:
    def __init__(
        self, change: Change, order: Sequence[str], log: FetchLog, old: OldRows, unfit: Unfit
    ) -> None:
        self._change, self._order, self._log, self._old, self._unfit = change, order, log, old, unfit
        self._counts: dict[int, int] = {}
        self._counted = range(0)
        # The fetches of the coming batch that are not read, with their parts.
        self._lost: dict[int, int] = {}
        self.can_stay, self.has_unfit_rows = not change.misfit, False
        self.keys_stay = self.can_stay and not change.reads_key_anew
        # Why a page that recurs was frozen, so that it need not be read again.
        self.causes: dict[str | None, str] = {}

    def rows_of(self, fetch: int) -> int:
        """Count what a fetch has left in the table, and among the revised rows."""
        if fetch not in self._counted:
            self._counted = range(fetch, fetch + _AHEAD)
            self._counts = self._old.count_by_fetch(fetch, self._counted[-1], with_revised=True)
        return self._counts.get(fetch, 0)

    def stand_in(self, fetch: int, part: int) -> None:
        self._lost[fetch] = part

    def completed(self, batch: Batch, failures: dict[int, str], orphans: set[int]) -> Batch:
        """Return the batch with the frozen rows.

        `failures` has, by page, why it gave no rows. `orphans` cannot be read without a page that is pruned.
        """
        ids, unread = [page.fetch or 0 for page in batch.pages], set(orphans)
        if failures and self._unfit != "drop":
            self._judge(batch.pages, failures)
        for at, cause in failures.items() if self._unfit == "freeze" else ():
            unread.add(at)
            if (page := batch.pages[at]).request and page.row_count >= TINY_PAGE:
                self.causes[page.request] = cause
        if unread:
            self._log.mark_unfit([ids[at] for at in unread])
            self._lost |= {ids[at]: batch.pages[at].part for at in unread if self.can_stay}
            batch = _without(batch, unread)
        if not (lost := {fetch: self._lost.pop(fetch) for fetch in ids if fetch in self._lost}):
            return batch
        return self._with_rows(batch, self._old.given_by(lost, self._order))

    def confirmed_cells(self) -> Iterator[Batch]:
        """A later part that only confirmed a value left no row of its own, but the cell is still its."""
        for rows in self._old.outranking(self._order) if self.can_stay else ():
            # As top-ups, they leave the rows' marks as they are.
            pages = [Page("", is_top_up=True, fetch=fetch) for fetch in rows["_fetch"].unique()]
            yield self._with_rows(Batch(pages), rows)

    def _with_rows(self, batch: Batch, frozen: pl.DataFrame) -> Batch:
        places = {page.fetch: at for at, page in enumerate(batch.pages)}
        page = pl.col("_fetch").replace_strict(places, return_dtype=pl.Int64)
        frozen = frozen.with_columns(_index=pl.lit(None, pl.Int64), _page=page).drop("_fetch")
        if (rows := batch.rows) is None:
            return replace(batch, rows=frozen)
        if PARTS in frozen:
            absent = {**batch.absent, **{name: None for name in self._order if name not in rows}}
            rows = rows.with_columns(part_digits(rows["_index"], batch.pages[0].part, self._order, absent))
        return replace(
            batch, rows=pl.concat([frozen, rows], how="diagonal").sort("_page", maintain_order=True)
        )

    def _judge(self, pages: Sequence[Page], failures: dict[int, str]) -> None:
        """Stop if the pages have stored rows, unless those may be frozen."""
        ids = {pages[at].fetch or 0: at for at in sorted(failures)}
        # With parts, a row that has been revised may live on in some cells.
        counts = self._old.count_by_fetch(min(ids), max(ids), with_revised=PARTS in self._change.table.schema)
        if (fetch := next((fetch for fetch in ids if fetch in counts), None)) is None:
            return
        self.has_unfit_rows = True
        if self._unfit == "freeze" and self.can_stay:
            return
        page, misfit = pages[ids[fetch]], self._change.misfit
        if misfit:
            remedy = f"They cannot be frozen, since {misfit[1]} Mend the file, or add --drop-unfit."
        else:
            remedy = (
                "Mend the file. If only older pages differ, add --freeze-unfit to keep their rows as they "
                "are, or --drop-unfit to remove them."
            )
        raise GleaneryError(
            f"{self._change.name}: {page.url}, fetched {page.fetched:%Y-%m-%d %H:%M} UTC, does not fit the "
            f"source file: {failures[ids[fetch]]}\n"
            f"The table has {plural(counts[fetch], 'row')} from this page, so nothing was changed. {remedy}"
        )


def _without(batch: Batch, pages: set[int]) -> Batch:
    is_other = ~pl.col("_page").is_in(list(pages))
    rows = None if batch.rows is None else batch.rows.filter(is_other)
    return replace(batch, rows=rows, rejected=batch.rejected.filter(is_other))

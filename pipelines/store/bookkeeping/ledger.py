"""A run's entries in the bookkeeping tables: its counts, fetches, raw pages and audit records."""

import json
from collections.abc import Sequence
from dataclasses import asdict

import polars as pl
from sqlalchemy import Connection, literal, select

from cleaning.times import with_times_as_text
from pipelines.clock import utc_now
from pipelines.formats.json_text import dumps
from pipelines.pages.page import Page
from pipelines.runs.report import Counts
from pipelines.store import bulk, schema
from pipelines.store.bookkeeping.raw_pages import keep_bodies
from pipelines.store.bookkeeping.raw_pages import raw_page as raw_page
from pipelines.text import storable

NEAR_DUPLICATE = "near_duplicate"


def as_json(rows: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """Return each row as a JSON object, with times as the table has them."""
    return with_times_as_text(rows.select(columns)).to_struct().struct.json_encode()


def begin_run(connection: Connection, source: str, kind: str, alive: Sequence[int] = ()) -> int:
    """The source is held, so any other run of it that seems to be going has died, but those `alive`."""
    runs = schema.runs
    died = runs.update().where(runs.c.source == source, runs.c.status == "running", runs.c.id.not_in(alive))
    connection.execute(died.values(status="interrupted"))
    begun = runs.insert().values(source=source, kind=kind, started_at=utc_now(), status="running")
    return int(connection.execute(begun).inserted_primary_key[0])  # type: ignore[index]


class Ledger:
    def __init__(self, connection: Connection, source: str, alive: Sequence[int] = ()) -> None:
        self.source, self.run = source, begin_run(connection, source, "harvest", alive)

    def count(self, connection: Connection, counts: Counts) -> None:
        connection.execute(schema.runs.update().where(schema.runs.c.id == self.run).values(asdict(counts)))

    def finish(self, connection: Connection, status: str, problems: Sequence[str]) -> None:
        values = {"status": status, "finished_at": utc_now(), "problem": "\n".join(problems) or None}
        connection.execute(schema.runs.update().where(schema.runs.c.id == self.run).values(values))

    def fetch_ids(self, connection: Connection, pages: Sequence[Page]) -> list[int]:
        """Log the pages, unless the log is where they came from. Return the number that each has there."""
        new = [page for page in pages if not page.fetch]
        numbers = iter(self._log(connection, new) if new else ())
        return [page.fetch or next(numbers) for page in pages]

    def keep_bodies(self, connection: Connection, pages: Sequence[Page]) -> None:
        """This comes last in a transaction, since another source with the same body waits for its end."""
        new = [page for page in pages if not page.fetch]
        bodies = {
            page.hash: page.body for page in new if page.hash and page.body is not None and not page.known
        }
        keep_bodies(connection, bodies, [page.known.hash for page in new if page.known])

    def _log(self, connection: Connection, pages: Sequence[Page]) -> list[int]:
        log = pl.DataFrame(
            {
                "url": [storable(page.url) for page in pages],
                "params": [json.dumps(page.params) for page in pages],
                "parent": [(page.parent and storable(dumps(page.parent))) or None for page in pages],
                "final_url": [page.final_url and storable(page.final_url) for page in pages],
                "part": [page.part for page in pages],
                "kind": [page.kind if page.hash else "none" for page in pages],
                "top_up": [page.is_top_up for page in pages],
                "fetched_at": [page.fetched for page in pages],
                "status": [page.status for page in pages],
                "content_type": [page.content_type or None for page in pages],
                "hash": [page.hash for page in pages],
                "seen": [page.seen for page in pages],
                "problem": [page.problem and storable(page.problem) for page in pages],
            }
        )
        fetches = schema.fetches
        bulk.insert(connection, fetches.name, self._signed(log))
        # The database numbers them, as other sources may be writing too. This source's are the run's alone.
        latest = select(fetches.c.id).where(fetches.c.source == self.source).order_by(fetches.c.id.desc())
        return sorted(connection.scalars(latest.limit(len(pages))))

    def add_removed(
        self, connection: Connection, reason: str, rows: pl.DataFrame, **columns: pl.Series
    ) -> None:
        """Record rows that have `_fetch` and `_place`, with their `raw`, `row`, `kept` and `detail`."""
        records = rows.select(fetch_id="_fetch", place="_place").with_columns(
            reason=pl.lit(reason), **columns
        )
        bulk.insert(connection, schema.removed.name, self._signed(records))

    def reject_again(self, connection: Connection, earlier_fetch: int, fetch: int) -> None:
        """Record the rows that were rejected when the same page was last fetched."""
        removed = schema.removed
        same = [removed.c[name] for name in ("source", "reason", "place", "raw", "detail")]
        earlier = (
            select(*same, literal(self.run), literal(fetch))
            .where(removed.c.fetch_id == earlier_fetch, removed.c.reason == "rejected")
            .order_by(removed.c.id)
        )
        connection.execute(removed.insert().from_select([*same, "run", "fetch_id"], earlier))

    def forget_near_duplicates(self, connection: Connection, keys: pl.Series) -> None:
        records = keys.to_frame("row").with_columns(source=pl.lit(self.source), reason=pl.lit(NEAR_DUPLICATE))
        bulk.delete(connection, schema.removed.name, records)

    def add_changes(self, connection: Connection, changes: pl.DataFrame) -> None:
        bulk.insert(connection, schema.changes.name, self._signed(changes))

    def _signed(self, records: pl.DataFrame) -> pl.DataFrame:
        return records.with_columns(source=pl.lit(self.source), run=self.run)

"""Adds spans to `gleanery_flagged` and takes them back, in one transaction with the flags of their rows."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from pipelines.clock import utc_now
from pipelines.errors import GleaneryError
from pipelines.source.typed_words import word_of
from pipelines.store.address import Address
from pipelines.store.bookkeeping.ledger import begin_run
from pipelines.store.database import Database
from pipelines.store.quality.good_view import GoodView
from pipelines.store.quality.spans import Span, Spans, load_spans
from pipelines.store.rows.stored_table import Choice, StoredTable
from pipelines.store.rows.table_swap import finish_swap
from pipelines.store.schema import flagged, runs

# Each span, and how many rows it covers. None is for one that no longer fits the table.
Covered = list[tuple[Span, int | None]]


def add_spans(address: Address, source: str, spans: Sequence[Span]) -> Covered:
    """One that is there already is not added again."""
    with _holding(address, source) as (connection, table):
        if Spans(spans, table.layout).misfits:
            raise GleaneryError(f"{source} has no values to flag: each of its columns says which row it is.")
        before, asked = load_spans(connection, source), [_plain(span) for span in spans]
        for span in (span for span in asked if span not in before):
            connection.execute(
                flagged.insert().values(
                    source=source,
                    series=json.dumps(span.series, ensure_ascii=False),
                    column=span.column,
                    starts_at=span.starts_at,
                    ends_at=span.ends_at,
                    reason=span.reason,
                    flagged_at=utc_now(),
                )
            )
        after = load_spans(connection, source)
        _follow(connection, table, before, after)
        return covered_rows(table, [span for span in after if span in asked])


def remove_spans(address: Address, source: str, ids: Sequence[int]) -> Covered:
    with _holding(address, source) as (connection, table):
        before = load_spans(connection, source)
        for unknown in sorted({*ids} - {span.id for span in before}):
            raise GleaneryError(f"{source} has no span {unknown}. `gleanery flag {source}` lists its spans.")
        connection.execute(flagged.delete().where(flagged.c.id.in_(ids)))
        _follow(connection, table, before, [span for span in before if span.id not in ids])
        return covered_rows(table, [span for span in before if span.id in ids])


def covered_rows(table: StoredTable, spans: Sequence[Span]) -> Covered:
    fitted = Spans(spans, table.layout)
    return [(span, table.count(choice) if (choice := fitted.choice_of(span)) else None) for span in spans]


@contextmanager
def _holding(address: Address, source: str) -> Iterator[tuple[Connection, StoredTable]]:
    """A run reads the spans once, so they must not change while it goes on."""
    with closing(Database(address)) as database:
        database.hold(source)
        finish_swap(database, source)
        with database.transaction() as connection:
            if not (table := StoredTable.find(connection, source)):
                raise GleaneryError(f'{address} has no table "{source}".')
            yield connection, table
        with database.transaction() as connection:
            GoodView(source, table.layout).refresh(connection)


def _plain(span: Span) -> Span:
    """As JSON can hold it."""
    series = {name: word_of(c) if isinstance(c, datetime) else c for name, c in span.series.items()}
    return replace(span, series=series)


def _follow(connection: Connection, table: StoredTable, before: list[Span], after: list[Span]) -> None:
    """Give the rows the flags of the spans `after`, under a run of their own so that `_run` tells of it."""
    layout = table.layout
    old, new = Spans(before, layout), Spans(after, layout)
    if new.digest == layout.spans:
        return
    run = begin_run(connection, table.name, "flag")
    # Somebody may have edited `gleanery_flagged` since the rows were flagged.
    for choice in old.differences(new) if old.digest == layout.spans else [Choice()]:
        new.apply(connection, table, choice, run)
    layout.spans = new.digest
    layout.save(connection, table.name)
    connection.execute(runs.update().where(runs.c.id == run).values(status="complete", finished_at=utc_now()))

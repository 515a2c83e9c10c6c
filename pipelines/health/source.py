"""One source's health, from its runs and its series."""

from dataclasses import fields, replace
from datetime import datetime
from typing import Any

from pipelines.clock import utc_now
from pipelines.health.listeners import judge_listeners
from pipelines.health.model import MissingSpan, PastRun, SourceHealth
from pipelines.health.schedule import lapsed_schedule
from pipelines.health.series import judge_series
from pipelines.source.model import Source
from pipelines.store.bookkeeping.layout import Layout
from pipelines.store.bookkeeping.listeners import listed
from pipelines.store.bookkeeping.run_log import RunLog
from pipelines.store.bookkeeping.searches import search_outcome
from pipelines.store.database import Database
from pipelines.store.rows.stored_table import Choice, StoredTable, snapshot
from pipelines.wording import length, minute, plural


def judge_source(database: Database | None, name: str, source: Source | None) -> SourceHealth:
    """Without `source`, there is no `max_age` and nothing is retired."""
    health, now = SourceHealth(name), utc_now()
    if not database:
        return replace(health, status="never_ran")
    with snapshot(database, name) as connection:
        log, table = RunLog(connection, name), StoredTable.find(connection, name)
        if not (last := _past_run(log.last())):
            return replace(health, status="never_ran")
        ended, starts = _past_run(log.last_ended()), log.starts()
        listening = judge_listeners(listed(connection, name), database.seats_taken(name, connection))
        health.last_complete_run = _past_run(log.last_complete())
        health.missing_spans = [MissingSpan(**_fields_of(MissingSpan, span)) for span in log.missing_spans()]
        health.notes += [f"{said}."] if (said := search_outcome(connection, name)) else []
        if table:
            over = starts[:-1] if last.status == "running" else starts
            health.series = judge_series(table, source, over, last.finished_at or now, now)
            health.problems += _misfit(table, source)
        elif source and health.last_complete_run:
            health.problems.append("its table is gone.")
    if last.status == "running" and _has_died(database, name, last):
        last = ended = replace(last, status="died")
    health.last_run = last
    health.listeners = listening.count
    health.notes += listening.notes
    if not listening.count and database.is_polled(name):
        health.listeners = 1
        health.notes.append("a listener polls it.")
    health.problems += listening.problems
    # A listener's run never ends, so it makes good those before it by being there.
    if not listening.count:
        health.problems += _run_problems(health, ended, [start for start, _ in starts], now)
    is_stale = any(series.status == "stale" for series in health.series)
    if source and source.expect.max_age and not health.series and ended:
        health.notes.append("it has no readings, and `expect.max_age` asks for some.")
        is_stale = True
    health.status = "failing" if health.problems else "stale" if is_stale else "ok"
    return health


def _has_died(database: Database, name: str, run: PastRun) -> bool:
    if database.is_held(name):
        return False
    # It may have ended since it was read.
    with database.reading() as connection:
        return RunLog(connection, name).is_running(run.id)


def _run_problems(
    health: SourceHealth, ended: PastRun | None, starts: list[datetime], now: datetime
) -> list[str]:
    """A run that is under way has not yet made good the one before it."""
    problems = []
    if ended and ended.status != "complete":
        cause = ended.problem or "its process ended without a word. The next run goes on from there."
        state = "died" if ended.status == "died" else f"was {ended.status}"
        problems += [f"run {ended.id} {state}: {line}" for line in cause.splitlines()]
    if owed := sum(span.status == "failed" for span in health.missing_spans):
        problems.append(f"{plural(owed, 'failed request')} still owed.")
    if interval := lapsed_schedule(starts, now):
        usual = length(interval.total_seconds())
        problems.append(f"no run has begun since {minute(starts[-1])}, though one did every {usual}.")
    return problems


def _misfit(table: StoredTable, source: Source | None) -> list[str]:
    """A run that is refused for this leaves no trace in the database."""
    misfit = source and table.layout.misfit(Layout.of(source), may_widen=False)
    if not misfit or not table.has(Choice()):
        return []
    return [f"its source file no longer fits: {misfit[1]} See `gleanery reclean {table.name}`."]


def _past_run(row: dict[str, Any] | None) -> PastRun | None:
    if not row:
        return None
    rate = row["rejected"] / row["seen"] if row["seen"] else 0.0
    return PastRun(**_fields_of(PastRun, {**row, "reject_rate": rate}))


def _fields_of(kind: type, row: dict[str, Any]) -> dict[str, Any]:
    return {field.name: row[field.name] for field in fields(kind)}

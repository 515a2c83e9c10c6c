"""What `gleanery status` prints, for people and as JSON."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from gleanery.terminal.lines import printable
from pipelines.clock import utc_now
from pipelines.health.model import MissingSpan, PastRun, SeriesHealth, SourceHealth
from pipelines.source.typed_words import word_of
from pipelines.wording import length, minute, plural

# Of each kind of line in a source, without --all.
_SHOWN = 20
_SHOWN_MINOR = 5


def as_json(sources: Sequence[SourceHealth]) -> str:
    def plain(value: Any) -> Any:
        return f"{value.isoformat()}Z" if isinstance(value, datetime) else vars(value)

    is_healthy = all(source.is_healthy for source in sources)
    now = utc_now().replace(microsecond=0)
    return json.dumps({"healthy": is_healthy, "checked_at": now, "sources": sources}, default=plain, indent=2)


def as_text(sources: Sequence[SourceHealth], *, every: bool) -> str:
    blocks = [
        "\n".join([printable(_headline(source)), *(f"  {printable(line)}" for line in _lines(source, every))])
        for source in sources
    ]
    return "\n".join(blocks) or "There are no source files in sources/ yet."


def _headline(source: SourceHealth) -> str:
    words = {"never_ran": "never ran", "no_file": "not judged, since it has no source file here"}
    return f"{source.name}: {words.get(source.status, source.status)}"


def _lines(source: SourceHealth, every: bool) -> Iterator[str]:
    if source.last_run:
        yield f"last run: {_run(source.last_run)}"
    if source.status == "no_file":
        return
    if source.last_run and source.last_run.status != "complete" and not source.listeners:
        complete = source.last_complete_run
        yield f"last complete run: {_run(complete) if complete else 'none'}"
    yield from source.problems + source.notes
    yield from _capped([_span(span) for span in source.missing_spans], None if every else _SHOWN_MINOR)
    if source.series:
        yield _summary(source.series)
        yield from _series_lines(source, every)


def _run(run: PastRun) -> str:
    return (
        f"{run.status}, began {minute(run.started_at)}, {plural(run.pages, 'page')}, {run.seen:,} seen = "
        f"{run.stored:,} stored + {run.duplicates:,} duplicates + {run.revised:,} revised + "
        f"{run.rejected:,} rejected ({100 * run.reject_rate:.3g}%)"
    )


def _span(span: MissingSpan) -> str:
    start, end = span.starts_at, span.ends_at
    times = f" {minute(start) if start else 'from the start'} to {minute(end)}" if end else ""
    return f"{'owed' if span.status == 'failed' else span.status}{times}: {span.url}: {span.problem}"


def _summary(series: Sequence[SeriesHealth]) -> str:
    states = [(sum(one.status == status for one in series), status) for status in ("stale", "retired")]
    states.append((sum(one.gaps > 0 for one in series), "with gaps"))
    counted = ", ".join([f"{len(series):,} series", *(f"{n:,} {state}" for n, state in states if n)])
    line = f"{counted}; {plural(sum(one.rows for one in series), 'row')}"
    if timed := [(one.newest, one.age_seconds or 0) for one in series if one.newest]:
        newest, age = max(timed)
        line += f"; newest reading {minute(newest)}, {length(age)} ago"
    return line


def _series_lines(source: SourceHealth, every: bool) -> Iterator[str]:
    # The one that fell silent last is the news.
    stale = sorted((one for one in source.series if one.status == "stale"), key=lambda s: s.age_seconds or 0)
    yield from _capped([_series(one) for one in stale], None if every else _SHOWN)
    if stale and stale[0].key:
        yield f"If it is gone for good, add to sources/{source.name}.yml:  retired: [{_entry(stale[0].key)}]"
    others = [one for one in source.series if one.status != "stale"]
    if not every:
        odd = (one for one in others if one.status == "ok" and (one.gaps or one.future_rows))
        others = sorted(odd, key=lambda one: (-one.future_rows, -one.gaps))
    yield from _capped([_series(one) for one in others], None if every else _SHOWN_MINOR)


def _series(series: SeriesHealth) -> str:
    facts = []
    if series.newest:
        facts.append(f"last reading {minute(series.newest)}")
    if series.status == "stale" and series.silent_seconds and series.limit_seconds:
        facts.append(f"silent for {length(series.silent_seconds)} (limit {length(series.limit_seconds)})")
    if series.interval_seconds:
        facts.append(f"usually every {length(series.interval_seconds)}")
    if series.future_rows:
        facts.append(f"{plural(series.future_rows, 'reading')} dated in the future")
    if series.longest_gaps and series.gaps_since:
        gap = series.longest_gaps[0]
        longest = f"{length((gap.ends_at - gap.starts_at).total_seconds())} from {minute(gap.starts_at)}"
        facts.append(f"{plural(series.gaps, 'gap')} since {series.gaps_since.date()} (longest {longest})")
    name = "".join(f" {column}={word_of(cell)}" for column, cell in series.key.items())
    return f"{series.status}{name}: {', '.join(facts)}"


def _entry(key: dict[str, Any]) -> str:
    """Return a series as YAML."""

    def scalar(text: str) -> str:
        is_plain = re.fullmatch(r"\w[\w.-]*", text) and text.lower() != "null"
        return text if is_plain else json.dumps(text, ensure_ascii=not text.isprintable())

    if len(key) == 1:
        return scalar(word_of(*key.values()))
    return "{" + ", ".join(f"{scalar(column)}: {scalar(word_of(cell))}" for column, cell in key.items()) + "}"


def _capped(lines: list[str], most: int | None) -> list[str]:
    if most is None or len(lines) <= most:
        return lines
    return [*lines[:most], f"and {len(lines) - most:,} more, which --all shows"]

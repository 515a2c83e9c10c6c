"""Reads what was asked, and answers it from one snapshot."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from gleanery.stored.filters import Filters, choice_of, unknown_devices
from gleanery.stored.reading_table import reading_table
from gleanery.terminal.progress import Progress
from gleanery.windows.result import Window
from pipelines.clock import utc_now
from pipelines.errors import GleaneryError
from pipelines.extras import require_extra
from pipelines.source.typed_words import word_of
from pipelines.source.values import duration
from pipelines.store.rows.stored_table import Choice, StoredTable

RANKS = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
_LONGEST = timedelta(days=36_600)


def window(
    name: str,
    *,
    start: str | datetime | None = None,
    end: str | datetime | None = None,
    last: str | timedelta | None = None,
    half_life: str | timedelta | None = None,
    device: Any = None,
    where: Mapping[str, Any] | None = None,
    columns: str | Sequence[str] = (),
    quantiles: float | Sequence[float] = RANKS,
    folder: str | os.PathLike[str] = ".",
    db: str | os.PathLike[str] | None = None,
) -> Window:
    """Return a table's statistics over a span of time. `device` and each of `where` is a value or a list."""
    chosen = {column: _words(values, column) for column, values in (where or {}).items()}
    filters = Filters(
        [] if device is None else _words(device, "device"),
        [f"{column}={word}" for column, words in chosen.items() for word in words],
        None if start is None else str(start),
        None if end is None else str(end),
    )
    place = os.fspath(db) if db else None
    return answer(name, filters, last, half_life, _listed(columns), _listed(quantiles), place, Path(folder))


def answer(
    name: str,
    filters: Filters,
    last: str | timedelta | None,
    half_life: str | timedelta | None,
    columns: Sequence[str],
    ranks: Sequence[float],
    db: str | None,
    folder: Path = Path(),
) -> Window:
    require_extra("streams", "`window`", "datasketches")
    from cleaning.stream.summaries import statistics
    from cleaning.stream.summaries.bucket import Span
    from pipelines.store.summaries.cover import Cover
    from pipelines.store.summaries.shelf import Keeper

    length, halving, ranks = _length(last, "--last"), _length(half_life, "--half-life"), _ranks(ranks)
    if length and filters.start is not None:
        raise GleaneryError("Give --from or --last, not both.")
    with ExitStack() as snapshot, ExitStack() as writing:
        reading = snapshot.enter_context(reading_table(name, db, folder))
        table, keeper = reading.table, writing.enter_context(closing(Keeper(reading.address)))
        choice, columns = _choice(table, filters, length, halving), _columns(table, columns)
        span = Span(choice.start or datetime.min, choice.end or datetime.max)  # noqa: DTZ901
        if (cover := Cover(table, choice, span)).lacks_summaries:
            snapshot.close()
            keeper.claim(cover.scope, cover.unclaimed())
            table = snapshot.enter_context(reading_table(name, db, folder)).table
            cover, columns = Cover(table, choice, span), _columns(table, columns)
        with Progress(name) as progress:
            buckets = cover.buckets(columns, halving, keeper, progress)
        rows, notes = sum(bucket.rows for bucket in buckets), list(unknown_devices(table, choice))
        if not rows and (extent := cover.scope.extent(Span(datetime.min, datetime.max))):  # noqa: DTZ901
            ends = f"from {word_of(extent.first)} to {word_of(extent.last)}"
            notes.append(f"The window is empty. The readings go {ends}.")
    if keeper.problem:
        notes.append(
            f"The summaries were not kept, so the next window reads these rows again: {keeper.problem}"
        )
    sample = statistics.sample(buckets, cover.scope.time, halving)
    shown = [column for column in table.types if column in {*table.key, table.time, *columns}]
    return Window(
        source=name,
        start=_in_utc(choice.start),
        end=_in_utc(choice.end),
        half_life=halving,
        rows=rows,
        rows_read=cover.rows_read,
        columns={name: _in_utc(statistics.statistics(buckets, name, ranks, halving)) for name in columns},
        sample=_in_utc(sample.select(shown).to_dicts()),
        sample_error=statistics.sample_error(sample.height, rows),
        notes=tuple(notes),
    )


def _choice(
    table: StoredTable, filters: Filters, last: timedelta | None, half_life: timedelta | None
) -> Choice:
    if not table.time:
        raise GleaneryError(f"{table.name} has no column of type `time`, which a window needs.")
    choice = choice_of(table, filters)
    if not (last or half_life):
        return choice
    end = choice.end or utc_now()
    if choice.start and choice.start >= end:
        raise GleaneryError("--from is in the future, and this window ends now. Give --to as well.")
    return replace(choice, start=end - last if last else choice.start, end=end)


def _columns(table: StoredTable, asked: Sequence[str]) -> list[str]:
    from pipelines.store.summaries.scope import summarised_columns

    possible = summarised_columns(table)
    for column in asked:
        table.require_column(column)
        if column not in possible:
            raise GleaneryError(
                f'"{column}" is of type `{table.types[column]}`. A window takes int, float, text and bool.'
            )
    values = [column for column in possible if column not in table.layout.key]
    return list(dict.fromkeys(asked)) or values or possible


def _length(given: str | timedelta | None, option: str) -> timedelta | None:
    if given is None:
        return None
    try:
        length = given if isinstance(given, timedelta) else duration(given)
    except ValueError as error:
        raise GleaneryError(f"{option}: {error}") from None
    if not timedelta(0) < length <= _LONGEST:
        raise GleaneryError(f"{option} must be above 0, and at most a hundred years.")
    return length


def _ranks(ranks: Sequence[float]) -> list[float]:
    for rank in ranks:
        if not isinstance(rank, int | float) or not 0 <= rank <= 1:
            raise GleaneryError(f"A quantile is a number from 0 to 1, like 0.95, not {rank!r}.")
    return sorted(set(map(float, ranks)))


def _in_utc(value: Any) -> Any:
    """Python takes a time without a zone for local time."""
    match value:
        case datetime():
            return value.replace(tzinfo=UTC)
        case dict():
            return {key: _in_utc(entry) for key, entry in value.items()}
        case list():
            return list(map(_in_utc, value))
    return value


def _listed(given: Any) -> list[Any]:
    return list(given) if hasattr(given, "__iter__") and not isinstance(given, str) else [given]


def _words(given: Any, column: str) -> list[str]:
    if not (words := [word_of(cell) for cell in _listed(given)]):
        raise GleaneryError(f"The list for {column} is empty. Name a value, or leave it out for all.")
    return words

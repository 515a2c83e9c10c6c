"""`gleanery flag`: reads what was typed as spans, and says what became of them."""

from collections.abc import Iterable, Sequence
from typing import Any

from gleanery.stored.filters import Filters, choice_of
from gleanery.stored.reading_table import reading_table
from gleanery.terminal.lines import printable
from pipelines.errors import GleaneryError, suggest
from pipelines.source.typed_words import word_of
from pipelines.store.quality.by_hand import add_spans, covered_rows, remove_spans
from pipelines.store.quality.spans import Span
from pipelines.store.rows.stored_table import Choice, StoredTable
from pipelines.text import storable
from pipelines.wording import plural

_LONGEST_REASON = 1_000


def flag(name: str, filters: Filters, columns: Sequence[str], reason: str | None, db: str | None) -> str:
    with reading_table(name, db) as reading:
        table, choice = reading.table, choice_of(reading.table, filters)
        series, reason = _series(table, choice), _reason(reason)
        spans = [
            Span(series, one, choice.start, choice.end, reason) for one in _columns(table, columns, series)
        ]
    return _lines(name, "flagged", add_spans(reading.address, name, spans))


def unflag(name: str, ids: Sequence[int], db: str | None) -> str:
    with reading_table(name, db) as reading:
        address = reading.address
    return _lines(name, "removed", remove_spans(address, name, ids))


def listing(name: str, db: str | None) -> str:
    with reading_table(name, db) as reading:
        spans = covered_rows(reading.table, reading.spans)
    return _lines(name, "has", spans) or f"{name} has no span that was flagged by hand."


def _series(table: StoredTable, choice: Choice) -> dict[str, Any]:
    if table.series and not choice.values:
        pairs = " ".join(f"--where {column}=VALUE" for column in table.series)
        raise GleaneryError(f"Say which series of {table.name} it is: --device VALUE, or {pairs}.")
    for column, cells in choice.values.items():
        if column == table.time:
            raise GleaneryError(f'"{column}" is the time of {table.name}. Give it with --from and --to.')
        if len(set(cells)) > 1:
            raise GleaneryError(f"A span has one {column}. Flag each with a command of its own.")
    series = {column: cells[0] for column, cells in choice.values.items()}
    # A misspelt device would leave the bad readings in, unnoticed.
    if series and not table.has(Choice(choice.values)):
        asked = " ".join(f"{column}={word_of(cell)}" for column, cell in series.items())
        raise GleaneryError(
            printable(f"{table.name} has no row with {asked}. {_hint(table, series)}".strip())
        )
    return series


def _hint(table: StoredTable, series: dict[str, Any]) -> str:
    for column in (column for column in table.series if column in series):
        known = table.each_series()[column].unique(maintain_order=True).to_list()
        if series[column] not in known:
            return suggest(word_of(series[column]), map(word_of, known), lead="There are")
    return ""


def _reason(typed: str | None) -> str:
    if not (reason := storable(typed or "").strip()):
        raise GleaneryError('Say why, like --reason "out of the water".')
    if len(reason) > _LONGEST_REASON:
        raise GleaneryError(f"--reason can have {_LONGEST_REASON:,} characters, not {len(reason):,}.")
    return reason


def _columns(table: StoredTable, columns: Sequence[str], series: dict[str, Any]) -> list[str | None]:
    values = [column for column in table.layout.value_columns if column not in series]
    for column in columns:
        table.require_column(column)
        if column not in values:
            raise GleaneryError(f'--column is for values, and "{column}" says which row or series it is.')
    return [*dict.fromkeys(columns)] or [None]


def _lines(name: str, verb: str, spans: Iterable[tuple[Span, int | None]]) -> str:
    lines = []
    for span, rows in spans:
        covered = "not applied: a column has changed or gone" if rows is None else plural(rows, "row")
        lines.append(printable(f"{name}: {verb} {span} ({covered})"))
    return "\n".join(lines)

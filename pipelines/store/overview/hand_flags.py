"""The spans that were flagged by hand, from `gleanery_flagged`."""

from dataclasses import replace

from sqlalchemy import Connection

from pipelines.store.quality.spans import Span, Spans, load_spans
from pipelines.store.rows.stored_table import StoredTable

_MOST = 2_000


def hand_flags(connection: Connection, table: StoredTable) -> tuple[list[Span], int]:
    """Return the latest, and how many there are. One that fits the table has its series as the rows do."""
    spans = load_spans(connection, table.name)
    latest = spans[::-1][:_MOST]
    fitted = Spans(latest, table.layout)

    def typed(span: Span) -> Span:
        if not (choice := fitted.choice_of(span)):
            return span
        return replace(span, series={column: cell for column, (cell,) in choice.values.items()})

    return [*map(typed, latest)], len(spans)

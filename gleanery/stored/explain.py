"""`gleanery explain`: finds the row, wherever it has ended up."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

import polars as pl

from cleaning.spelling import nearest
from gleanery.stored.explain_text import rejected_lines, story_lines
from gleanery.stored.reading_table import OpenTable, reading_table
from gleanery.terminal.lines import printable, say
from pipelines.errors import GleaneryError
from pipelines.source.model import Source
from pipelines.source.typed_words import word_of
from pipelines.store.quality.spans import Spans
from pipelines.store.rows.stored_table import Choice, StoredTable
from pipelines.story.pages import Pages
from pipelines.story.rejected import SEARCHED_PAGES, rejections
from pipelines.story.row import story_of
from pipelines.story.wanted import Wanted, wanted_row

_EXAMPLES = 5


def tell_story(name: str, words: Sequence[str], db: str | None) -> int:
    """Return the exit code."""
    with reading_table(name, db) as reading:
        table, audit, source = reading.table, reading.audit, _source_of(reading)
        wanted, pages = wanted_row(table, source, words), Pages(audit, source)
        shelves = [shelf for shelf in (table, table.near_duplicates()) if shelf]
        for choice in wanted.choices():
            for shelf in shelves:
                found = shelf.some(choice, _EXAMPLES)
                if found.height > 1:
                    lines = ["Several rows fit. Name one, such as:", *_commands(table, found)]
                    raise GleaneryError(_safe(lines))
                if found.height:
                    story = story_of(found, table, audit, pages, held=shelf is not table)
                    spans = Spans(reading.spans, table.layout).covering(found)
                    say(_safe(story_lines(table, story, spans)))
                    return 0
        if records := rejections(wanted, audit, pages):
            say(_safe(rejected_lines(name, wanted, records, audit)))
            return 0
        wanted.check_types(table)
        say(_safe(_not_found(reading, wanted)), to_stderr=True)
        return 1


def _source_of(reading: OpenTable) -> Source | None:
    if reading.file:
        return reading.file.source
    # The items of a hand-written spider are pages of JSON, whose fields are the columns.
    fetch = reading.audit.fetch(next(iter(reading.table.some(Choice(), 1)["_fetch"]), None))
    if fetch and fetch["url"].startswith("spider:") and not reading.table.layout.key:
        return Source.model_validate({"columns": list(reading.table.types)})
    return None


def _not_found(reading: OpenTable, wanted: Wanted) -> Iterator[str]:
    table = reading.table
    asked = " ".join(f"{column}={word}" for column, word in wanted.words.items())
    yield f"{table.name} has no row {asked}, nor was one removed."
    if len(reading.audit.fetches_with_rejections(SEARCHED_PAGES + 1)) > SEARCHED_PAGES:
        yield "An older rejected row is found only by the very text that it had in its page."
    if not (choices := wanted.choices()):
        return
    values = dict(choices[0].values)
    time = values.pop(table.time or "", [None])[0]
    if isinstance(time, datetime) and (around := table.around(values, time)).height:
        yield "Times are UTC. The nearest are:"
        yield from _commands(table, around)
    elif table.series and table.time and table.device in wanted.words:
        devices = [word_of(cell) for cell in table.each_series()[table.device or ""].unique()]
        if (word := wanted.words[table.device or ""]) not in devices and (meant := nearest(word, devices)):
            yield f'Did you mean "{meant}"?'


def _commands(table: StoredTable, rows: pl.DataFrame) -> Iterator[str]:
    for row in rows.select(table.key).iter_rows(named=True):
        pairs = (f"{column}={word_of(cell)}" for column, cell in row.items())
        yield f"  {shlex.join(['gleanery', 'explain', table.name, *pairs])}"


def _safe(lines: Iterable[str]) -> str:
    return "\n".join(map(printable, lines))

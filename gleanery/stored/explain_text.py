"""A row's story, as lines of text."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from cleaning.quality.text import by_column
from gleanery.terminal.lines import printable
from pipelines.source.typed_words import word_of
from pipelines.store.bookkeeping.audit_log import AuditLog, Record
from pipelines.store.quality.spans import Span
from pipelines.store.rows.stored_table import StoredTable
from pipelines.store.rows.top_ups import TOP_UP
from pipelines.story.row import MOST_VERSIONS, Story, Version
from pipelines.story.wanted import Wanted
from pipelines.wording import plural

_LONGEST_CELL = 60
_LONGEST_ROW = 4_000
_MOST_REPEATS = 20


def story_lines(table: StoredTable, story: Story, spans: Sequence[Span]) -> Iterator[str]:
    row = story.row
    yield f"{table.name} " + " ".join(f"{column}={word_of(row[column])}" for column in table.key)
    if record := story.set_aside:
        yield f"Not in the table: run {record['run']} removed it as a near-duplicate ({record['detail']})."
        yield f"Kept instead: {_cut(record['kept'], _LONGEST_ROW)}"
    else:
        yield f"In the table. Run {row['_run']} last changed it."
    if row.get(TOP_UP):
        yield "It is a top-up: only pages that `balance` asked for have brought it."
    yield from (f"Flagged by hand in {span}" for span in spans)
    yield ""
    yield from _version(story.now)
    yield ""
    yield from _cells(table, story)
    if story.earlier:
        shown = f"; the latest {MOST_VERSIONS}" if story.revisions > MOST_VERSIONS else ""
        yield from ("", f"Earlier values ({plural(story.revisions, 'revision')}{shown}):")
    for version in story.earlier:
        yield from _revision(version)
    if story.stands_for:
        yield from ("", f"It stands for {plural(len(story.stands_for), 'near-duplicate')}:")
    for record, fetch in story.stands_for[:_MOST_REPEATS]:
        yield f"  {_cut(record['raw'], _LONGEST_ROW)} ({record['detail']})"
        yield f"    {_origin(fetch, record['place'])}"
    if len(story.stands_for) > _MOST_REPEATS:
        yield "  gleanery_removed has the others."


def rejected_lines(name: str, wanted: Wanted, records: Sequence[Record], audit: AuditLog) -> Iterator[str]:
    yield f"{name} " + " ".join(f"{column}={word}" for column, word in wanted.words.items())
    yield "Not in the table: it was rejected."
    for record in records[:MOST_VERSIONS]:
        yield from ("", _origin(audit.fetch(record["fetch_id"]), record["place"]))
        yield f"Raw row: {_cut(record['raw'], _LONGEST_ROW)}"
        yield f"Cause: {record['detail']}"
    if len(records) > MOST_VERSIONS:
        yield from ("", "gleanery_removed has its earlier rejections.")


def _version(version: Version) -> Iterator[str]:
    sighting = version.sighting
    yield _origin(sighting.fetch, sighting.place)
    if sighting.raw is None:
        yield f"The raw row cannot be shown: {sighting.why_not}."
    else:
        yield f"Raw row: {_cut(sighting.raw, _LONGEST_ROW)}"
    for change in version.changes:
        before, after = _shown(change["before"]), _shown(change["after"])
        yield f"Changed {change['column']}: {before} -> {after} ({change['rule']})"


def _origin(fetch: Record | None, place: int | None) -> str:
    if not fetch:
        return "The fetch log does not have its page."
    time = word_of(fetch["fetched_at"].replace(microsecond=0))
    return f"Run {fetch['run']} got it at {time} from {fetch['url']} (fetch {fetch['id']}, place {place})"


def _cells(table: StoredTable, story: Story) -> Iterator[str]:
    texts, flags = story.now.sighting.cells, by_column(story.row["_flags"])
    columns: dict[str, Mapping[str, str]] = {
        "column": {name: name for name in table.types},
        "in the page": {name: _shown(text) for name, text in texts.items()},
        "stored": {name: _shown(story.row[name]) for name in table.types},
        "unit": {name: unit for name, unit in table.layout.units.items() if unit},
        "part": {name: str(part) for name, part in story.parts.items()},
        "flag": {name: ", ".join(kinds) for name, kinds in flags.items()},
    }
    grid = [
        [head, *(printable(cells.get(name, "")) for name in table.types)]
        for head, cells in columns.items()
        if cells
    ]
    widths = [max(map(cell_len, cells)) + 2 for cells in grid]
    for line in zip(*grid, strict=True):
        yield "".join(c + " " * (width - cell_len(c)) for c, width in zip(line, widths, strict=True)).rstrip()


def _revision(version: Version) -> Iterator[str]:
    assert version.revision
    old, new = json.loads(version.revision["raw"]), json.loads(version.revision["kept"])
    steps = [f"{c} from {_shown(old.get(c))} to {_shown(new[c])}" for c in new if old.get(c) != new[c]]
    yield f"  Run {version.revision['run']} revised {', '.join(steps)}. Before that:"
    yield from (f"    {line}" for line in _version(version))


def _shown(cell: Any) -> str:
    if isinstance(cell, str):
        return json.dumps(_cut(cell, _LONGEST_CELL), ensure_ascii=False)
    return "NULL" if cell is None else word_of(cell)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}... ({len(text):,} characters)"

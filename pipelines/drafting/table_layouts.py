"""Where the rows of a workbook, a document, a dump or an archive are."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePosixPath

from pipelines.drafting.cells import read, source_of
from pipelines.drafting.heading import fields_under
from pipelines.drafting.json_layouts import leaves
from pipelines.drafting.layout import SAMPLE_CELLS, Field, Layout
from pipelines.errors import PageError
from pipelines.formats.base import Document
from pipelines.formats.json_text import DECODER
from pipelines.formats.pages.bodies import Body
from pipelines.formats.pages.bundles import Bundle, Choice, Entry
from pipelines.formats.pages.documents import format_of
from pipelines.formats.readers.model import Table
from pipelines.formats.readers.text.aligned import is_boxed
from pipelines.formats.readers.typed_cells import as_text
from pipelines.formats.unpack import as_page_error
from pipelines.pages.page import Page
from pipelines.source.model import Format

MOST_TABLES = 200
_SAMPLE_ROWS = 400

OfText = Callable[[Document, str, Format], list[Layout]]


def bundle_layouts(bundle: Bundle, of_text: OfText) -> list[Layout]:
    """`of_text` finds the layouts of a document, given its text and its format."""
    found: list[list[Layout]] = []
    failures = []
    with ExitStack() as stack:
        entries = bundle.entries(stack)
        for entry in entries[:MOST_TABLES]:
            try:
                with as_page_error(entry.name if entries[1:] else ""):
                    found.append(_of_entry(bundle, entry, of_text))
            except PageError as error:
                failures.append(error)
                found.append([])
    if len(failures) == len(found):
        raise failures[0]
    if not entries[1:]:
        return found[0]
    names = [entry.name for entry in entries]
    choices = [
        name if names.count(name) == 1 and "*" not in name else str(at) for at, name in enumerate(names, 1)
    ]
    single = [_at(layout, choices[at], at + 1) for at, layouts in enumerate(found) for layout in layouts]
    return [*_together(entries, found), *single]


def _at(layout: Layout, choice: str, position: int | None = None) -> Layout:
    return replace(layout, position=position, keys={"table": choice, **layout.keys})


def _together(entries: list[Entry], found: list[list[Layout]]) -> Iterator[Layout]:
    """Files of one kind, or all sheets, are one table if they have the same fields."""
    kinds: dict[str, list[Layout | None]] = {}
    for entry, layouts in zip(entries, found, strict=False):
        suffix = PurePosixPath(entry.name).suffix.lower() if entry.name == entry.member.name else ""
        best = max(layouts, key=lambda layout: layout.rank, default=None)
        for pattern in {"*", f"*{suffix}"}:
            kinds.setdefault(pattern, []).append(best)
    for pattern, (first, *others) in sorted(kinds.items(), reverse=True):
        if first and others and all(other and _shape(other) == _shape(first) for other in others):
            note = f"Its tables are laid out alike, so `table: '{pattern}'` takes them together."
            count = sum(layout.count for layout in (first, *others) if layout)
            yield _at(replace(first, count=count, notes=[*first.notes, note]), pattern)
            return


def _shape(layout: Layout) -> object:
    return layout.keys, {field.path for field in layout.fields}


def _of_entry(bundle: Bundle, entry: Entry, of_text: OfText) -> list[Layout]:
    if entry.tables:
        return table_layouts(entry.tables.table(entry.index))
    document, text = bundle.open(entry)
    if text:
        return of_text(document, text, format_of(text, "", entry.name))
    # BSON is known by its content, and has no `format`.
    found = of_text(document, text, "jsonl")
    return [
        replace(one, keys={key: value for key, value in one.keys.items() if key != "format"}) for one in found
    ]


def aligned_layouts(text: str, delimited: list[Layout]) -> list[Layout]:
    """Put a reading by position in the place of one by separator, if only that takes every line."""
    if delimited and delimited[0].keys["csv"]["sep"] not in ("space", "|") and delimited[0].fields[1:]:
        return delimited
    source = Body(text.encode(), "", encoding="utf-8")
    try:
        if delimited and delimited[0].fields[1:] and _takes_every_line(text, delimited[0]):
            return delimited
        found = bundle_layouts(Bundle(source, Choice("aligned")), lambda *_: [])
    except PageError:
        return delimited
    is_table = found and found[0].fields[1:] and found[0].has_values and not found[0].fields[0].is_unnamed
    return [replace(found[0], keys={"format": "aligned"})] if is_table else delimited


def _takes_every_line(text: str, layout: Layout) -> bool:
    columns = {f"field {at}": {"from": field.path} for at, field in enumerate(layout.fields)}
    source = source_of({**layout.keys, "files": "sample", "columns": columns})
    rows = read(source, Page("sample", body=text.encode(), kind="file")).rows
    # The last line of a logger's file may be unfinished.
    return rows is not None and rows.origin.rejected.keys() <= {len(rows) - 1} and not is_boxed(text)


def table_layouts(table: Table) -> list[Layout]:
    rows: list[list[str]] = []
    count, nested = 0, set[str]()
    for batch in table.batches():
        count += len(batch.lines)
        if len(rows) < _SAMPLE_ROWS:
            first = as_text(replace(batch, cells=batch.cells.head(_SAMPLE_ROWS)))
            rows += map(list, first.cells.fill_null("").iter_rows())
            nested |= {name for name in first.literal if first.cells[name].str.contains(r"^[\[{]").any()}
    header = [name or "" for name in table.header]
    fields = []
    for field in fields_under(header, rows):
        fields += _inside(field) if field.path in nested else [field]
    titles = "\n".join(
        text for kind in ("title", "comment") for _, text in table.remarks.examples.get(kind, ())
    )
    notes = (
        []
        if any(header)
        else ["There is no header, so the columns are numbered. Give them names of your own."]
    )
    return [Layout({}, fields, count, titles, notes)] if count else []


def _inside(field: Field) -> list[Field]:
    objects = [DECODER.decode(text) for text in field.sample[:SAMPLE_CELLS] if re.match(r'\{"', text)]
    is_object = len(objects) == len(field.sample)
    return (is_object and leaves(objects, field.path, field.labels)) or [
        replace(field, sample=(), is_nested=True)
    ]

"""Where the rows of a workbook, a document, a dump or an archive are."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePosixPath

from pipelines.drafting.candidates.heading import fields_under
from pipelines.drafting.candidates.in_json import leaves
from pipelines.drafting.candidates.model import SAMPLE_CELLS, Candidate, Field
from pipelines.drafting.cells import read, source_of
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

OfText = Callable[[Document, str, Format], list[Candidate]]


def bundle_candidates(bundle: Bundle, of_text: OfText) -> list[Candidate]:
    """`of_text` finds the candidates of a document, given its text and its format."""
    found: list[list[Candidate]] = []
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
    single = [
        _at(candidate, choices[at], at + 1) for at, candidates in enumerate(found) for candidate in candidates
    ]
    return [*_together(entries, found), *single]


def _at(candidate: Candidate, choice: str, position: int | None = None) -> Candidate:
    return replace(candidate, position=position, keys={"table": choice, **candidate.keys})


def _together(entries: list[Entry], found: list[list[Candidate]]) -> Iterator[Candidate]:
    """Files of one kind, or all sheets, are one table if they have the same fields."""
    kinds: dict[str, list[Candidate | None]] = {}
    for entry, candidates in zip(entries, found, strict=False):
        suffix = PurePosixPath(entry.name).suffix.lower() if entry.name == entry.member.name else ""
        best = max(candidates, key=lambda candidate: candidate.rank, default=None)
        for pattern in {"*", f"*{suffix}"}:
            kinds.setdefault(pattern, []).append(best)
    for pattern, (first, *others) in sorted(kinds.items(), reverse=True):
        if first and others and all(other and _shape(other) == _shape(first) for other in others):
            note = f"Its tables are laid out alike, so `table: '{pattern}'` takes them together."
            count = sum(candidate.count for candidate in (first, *others) if candidate)
            yield _at(replace(first, count=count, notes=[*first.notes, note]), pattern)
            return


def _shape(candidate: Candidate) -> object:
    return candidate.keys, {field.path for field in candidate.fields}


def _of_entry(bundle: Bundle, entry: Entry, of_text: OfText) -> list[Candidate]:
    if entry.tables:
        return table_candidates(entry.tables.table(entry.index))
    document, text = bundle.open(entry)
    if text:
        return of_text(document, text, format_of(text, "", entry.name))
    # BSON is known by its content, and has no `format`.
    found = of_text(document, text, "jsonl")
    return [
        replace(one, keys={key: value for key, value in one.keys.items() if key != "format"}) for one in found
    ]


def aligned_candidates(text: str, delimited: list[Candidate]) -> list[Candidate]:
    """Put a reading by position in the place of one by separator, if only that takes every line."""
    if delimited and delimited[0].keys["csv"]["sep"] not in ("space", "|") and delimited[0].fields[1:]:
        return delimited
    source = Body(text.encode(), "", encoding="utf-8")
    try:
        if delimited and delimited[0].fields[1:] and _takes_every_line(text, delimited[0]):
            return delimited
        found = bundle_candidates(Bundle(source, Choice("aligned")), lambda *_: [])
    except PageError:
        return delimited
    is_table = found and found[0].fields[1:] and found[0].has_values and not found[0].fields[0].is_unnamed
    return [replace(found[0], keys={"format": "aligned"})] if is_table else delimited


def _takes_every_line(text: str, candidate: Candidate) -> bool:
    columns = {f"field {at}": {"from": field.path} for at, field in enumerate(candidate.fields)}
    source = source_of({**candidate.keys, "files": "sample", "columns": columns})
    rows = read(source, Page("sample", body=text.encode(), kind="file")).rows
    # The last line of a logger's file may be unfinished.
    return rows is not None and rows.origin.rejected.keys() <= {len(rows) - 1} and not is_boxed(text)


def table_candidates(table: Table) -> list[Candidate]:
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
    return [Candidate({}, fields, count, titles, notes)] if count else []


def _inside(field: Field) -> list[Field]:
    objects = [DECODER.decode(text) for text in field.sample[:SAMPLE_CELLS] if re.match(r'\{"', text)]
    is_object = len(objects) == len(field.sample)
    return (is_object and leaves(objects, field.path, field.labels)) or [
        replace(field, sample=(), is_nested=True)
    ]

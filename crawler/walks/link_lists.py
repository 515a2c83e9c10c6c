"""For `follow`: the links on a list page, each with the fields of its row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pipelines.errors import PageError, suggest
from pipelines.formats.base import ABSENT, Document, NoRows, Rows, Wanted
from pipelines.formats.pages.html_rows import HtmlDocument, link_of
from pipelines.formats.pages.html_tree import select
from pipelines.pages.page import Page
from pipelines.pages.reader import as_text
from pipelines.source.model import Source
from pipelines.source.templates import fill, params_in


@dataclass(frozen=True)
class Link:
    target: str
    parent: Mapping[str, Any]


def read_links(page: Page, document: Document, source: Source, parent_fields: Sequence[str]) -> list[Link]:
    """Return the links. Rows that have none go to the page's `dead_ends`."""
    assert source.follow
    link = source.follow.link
    if isinstance(document, HtmlDocument) and not (source.rows.path or parent_fields or params_in(link)):
        return _anchors(document, link)
    fields = sorted(params_in(link) - set(page.params)) if params_in(link) else [link]
    rows = document.rows(Wanted(source.rows, [*fields, *parent_fields]))
    targets = _filled(link, fields, rows, page) if params_in(link) else list(map(as_text, rows.links(link)))
    inherited = {field: rows.cells(field) for field in parent_fields}
    links = []
    for at, target in enumerate(targets):
        if target and at not in rows.rejected:
            links.append(
                Link(target, {f: cells[at] for f, cells in inherited.items() if cells[at] is not ABSENT})
            )
        else:
            page.dead_ends.append((rows.places[at], rows.raw(at), rows.rejected.get(at, "it has no link")))
    if len(page.dead_ends) > len(links):
        hint = suggest(fields[0], rows.field_names(), lead="They have") if fields else ""
        page.problem = f'most rows have nothing for "{link}" in `follow.link`. {hint}'.strip()
    return links


def _anchors(document: HtmlDocument, css: str) -> list[Link]:
    found = (match if isinstance(match, str) else link_of(match) for match in select(document.root, css))
    if links := [Link(str(target), {}) for target in dict.fromkeys(found) if target]:
        return links
    raise NoRows(f'no link matches "{css}" in `follow.link`.')


def _filled(template: str, fields: Sequence[str], rows: Rows, page: Page) -> list[str | None]:
    if not fields:
        raise PageError("`follow.link` names no field of the rows.")
    columns = [map(as_text, rows.cells(field)) for field in fields]
    values = (
        {name: cell or "" for name, cell in zip(fields, row, strict=True)}
        for row in zip(*columns, strict=True)
    )
    return [
        fill(template, {**page.params, **row}, {}, url=True) if all(row.values()) else None for row in values
    ]

"""A first look at a sample: its format, the ways to find rows in it, and its paging."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pipelines.drafting import looks, paging
from pipelines.drafting.candidates.in_csv import csv_candidates
from pipelines.drafting.candidates.in_html import html_candidates
from pipelines.drafting.candidates.in_json import json_candidates
from pipelines.drafting.candidates.in_tables import aligned_candidates, bundle_candidates
from pipelines.drafting.candidates.in_xml import xml_candidates
from pipelines.drafting.candidates.model import Candidate
from pipelines.errors import GleaneryError, PageError, suggest
from pipelines.formats.base import Document, excerpt
from pipelines.formats.pages.bodies import Body
from pipelines.formats.pages.bundles import Bundle, Choice, document_of
from pipelines.formats.pages.documents import format_of
from pipelines.formats.pages.html_rows import HtmlDocument
from pipelines.formats.pages.html_tree import select, text_of
from pipelines.formats.pages.json_document import JsonDocument
from pipelines.formats.pages.xml_rows import XmlDocument
from pipelines.pages.page import Page
from pipelines.source.model import Format

_ERROR_WORDS = looks.word_set("error errors exception fault message msg detail reason")


@dataclass(frozen=True)
class Survey:
    page: Page
    # With names in lower case.
    headers: Mapping[str, str] = field(default_factory=dict)
    # As the source key, for fixed-width text.
    spans: Mapping[str, tuple[int, int]] = field(default_factory=dict)

    @cached_property
    def _body(self) -> Body:
        name = self.page.url if self.page.is_file else self.page.url.partition("?")[0]
        return Body(self.page.body or b"", name, self.page.content_type)

    @cached_property
    def text(self) -> str:
        """It is empty for a workbook, an archive and the like."""
        if self._body.is_blank:
            raise PageError("it is empty, and `add` needs some rows to look at.")
        if self._body.text[:4000].count("\0") > 4:
            raise PageError("it is no text, or its encoding is not declared. Save it as UTF-8.")
        return self._body.text

    @cached_property
    def _format(self) -> Format:
        return format_of(self.text, self.page.content_type, self._body.name)

    @cached_property
    def _document(self) -> Document:
        return document_of(self._body, Choice(layout=self.spans))

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The likeliest first."""
        if isinstance(document := self._document, Bundle):
            found = bundle_candidates(document, _candidates_of)
        else:
            found = _candidates_of(document, self.text, self._format)
        return sorted(
            (candidate for candidate in found if candidate.fields), key=lambda each: each.rank, reverse=True
        )

    @property
    def may_need_browser(self) -> bool:
        document = self._document
        has_scripts = isinstance(document, HtmlDocument) and bool(select(document.root, "script"))
        return has_scripts and not self.page.is_file and not (self.candidates and self.candidates[0].rank[0])

    def candidate(self, place: str | None) -> Candidate:
        """Return the one at the place that the user names, or else the likeliest."""
        if place is not None:
            if named := [candidate for candidate in self.candidates if candidate.is_at(place)]:
                return named[0]
            hint = suggest(
                place,
                dict.fromkeys(candidate.place for candidate in self.candidates),
                lead="There are rows at",
            )
            raise GleaneryError(f'--rows: no rows were found at "{place}". {hint}')
        if not self.candidates or self._is_no_data(self.candidates[0]):
            document = self._document
            said = text_of(document.root) if isinstance(document, HtmlDocument) else self.text
            raise PageError(f"it has no rows to look at. It says: {excerpt(said, 240) or 'nothing.'}")
        return self.candidates[0]

    def _is_no_data(self, candidate: Candidate) -> bool:
        """Tell an error, an envelope around an empty list, or a page's menu from a table without times."""
        own = [field for field in candidate.fields if not field.height]
        if isinstance(self._document, Bundle):
            return False
        if candidate.has_times and (candidate.count > 1 or any(field.holds_readings for field in own)):
            return False
        said = {
            word
            for label in (candidate.place, *(field.label for field in own))
            for word in looks.words(label)
        }
        if self._format == "html":
            return not candidate.has_values and candidate.place != "table"
        if candidate.count > 1:
            return "errors" in looks.words(candidate.place) or (len(own) < 2 and not candidate.has_values)
        return bool(said & _ERROR_WORDS) or not candidate.has_values or any(field.is_nested for field in own)

    def paging(self, count: int) -> dict[str, Any]:
        if self.page.is_file:
            return {}
        document, url, found = self._document, self.page.url, None
        if isinstance(document, JsonDocument) and self._format == "json":
            found = paging.in_json(document.documents[0], url, count)
        elif isinstance(document, XmlDocument):
            found = paging.in_xml(document.root)
        elif isinstance(document, HtmlDocument):
            found = paging.in_html(document.root, count)
        by_headers = paging.by_headers(self.headers, count)
        keys = by_headers | (paging.by_address(url) or {}) | (found or {})
        keys |= {"next": by_headers["next"]} if "header" in by_headers.get("next", ()) else {}
        return {name: value for name, value in keys.items() if name == "next" or paging.starts_at_top(url)}


def _candidates_of(document: Document, text: str, page_format: Format) -> list[Candidate]:
    if isinstance(document, JsonDocument):
        return json_candidates(document.documents, page_format)
    if isinstance(document, XmlDocument):
        return xml_candidates(document.root)
    if isinstance(document, HtmlDocument):
        return html_candidates(document.root)
    return aligned_candidates(text, csv_candidates(text))

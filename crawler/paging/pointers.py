"""Paging where each page points to the next: by a link or a cursor, in its body or a header."""

import re
from collections.abc import AsyncGenerator, Hashable
from difflib import SequenceMatcher

from crawler.walks.calls import Call, Start
from crawler.walks.fetcher import Fetched, Fetcher
from pipelines.errors import PageError
from pipelines.formats.base import ABSENT, Document
from pipelines.formats.json_text import Number
from pipelines.formats.pages.html_rows import HtmlDocument
from pipelines.position.model import Bookmark
from pipelines.source.secrets import Secrets
from pipelines.source.sections import Next

MAX_EMPTY_PAGES = 1_000
# The last cursor of some servers, and an ordinary one of others.
_END_MARKS = ("0", "-1")

_LINK = re.compile(r'<([^>]*)>((?:[^,"]|"[^"]*")*)')
_RELATION = re.compile(r'(?i);\s*rel\s*=\s*(?:"([^"]*)"|([^\s;]*))')


class Pointers:
    def __init__(self, paging: Next, start: Start, fetcher: Fetcher, secrets: Secrets) -> None:
        self._paging, self._start, self._fetcher, self._secrets = paging, start, fetcher, secrets
        # What leads to the next page, with its secrets hidden.
        self._way: Bookmark = {}
        self._visited: set[Hashable] = set()
        self._first_names: set[str] = set()
        self._longest = self._empty_pages = 0
        self._last_rows: Hashable = None
        self._may_have_ended = False

    async def pages(self, place: Bookmark | None = None) -> AsyncGenerator[Fetched]:
        call: Call | None = self._start.call()
        first_rows: int | None = None
        if place and call:
            self._visited.add(_identity(call))
            self._way, first_rows = place["way"], place["first"]
            self._first_names, self._longest = set(place["names"]), place["longest"]
            call = self._call_by(call, self._way)
        while call:
            self._visited.add(_identity(call))
            fetched = await self._fetcher.one(call)
            if self._may_have_ended and (
                fetched.page.status in (400, 404, 422) or fetched.fingerprint == first_rows
            ):
                return
            first_rows = first_rows or fetched.fingerprint
            if self._way:
                seen = {"first": first_rows, "names": sorted(self._first_names), "longest": self._longest}
                fetched.place = {"way": self._way, **seen}
            try:
                call = self._following(fetched)
            except PageError as error:
                fetched.fail(str(error))
                call = None
            fetched.is_last = call is None
            yield fetched

    def _following(self, fetched: Fetched) -> Call | None:
        if (
            fetched.response is None
            or (fetched.response.status >= 300 and not fetched.page.known)
            or not (pointer := self._pointer(fetched))
        ):
            return None
        self._longest = max(self._longest, fetched.count)
        self._empty_pages = 0 if fetched.count else self._empty_pages + 1
        if self._empty_pages >= MAX_EMPTY_PAGES:
            raise PageError(f"{MAX_EMPTY_PAGES:,} pages in a row had no rows, and each pointed to another.")
        call = self._call(fetched, pointer)
        self._may_have_ended = pointer in _END_MARKS
        if _identity(call) not in self._visited:
            return call
        if self._may_have_ended and _identity(call) != _identity(fetched.call):
            return None
        if _identity(call) != _identity(fetched.call):
            raise PageError("the pages go in a circle: this one points back to an earlier one.")
        # A feed ends with an empty page that points to itself.
        if not fetched.count or (
            isinstance(fetched.document, HtmlDocument) and fetched.count < self._longest
        ):
            return None
        # A cursor that names a search on the server stays the same while the rows change.
        rows, self._last_rows = self._last_rows, fetched.fingerprint
        if self._paging.param and rows != self._last_rows and self._last_rows not in self._visited:
            self._visited.add(self._last_rows)
            return call
        raise PageError("the pages go in a circle: this one points to itself.")

    def _call(self, fetched: Fetched, pointer: str) -> Call:
        if self._paging.param:
            is_whole = isinstance(pointer, Number) and re.fullmatch(r"0|[1-9]\d{0,99}", pointer)
            value = int(pointer) if is_whole else pointer
            self._way = {"value": value if is_whole else self._secrets.hide(pointer)}
            return self._call_by(fetched.call, {"value": value})
        if isinstance(pointer, Number) or pointer.isdecimal():
            way = f"header: {self._paging.header}" if self._paging.header else f"from: {self._paging.link}"
            raise PageError(
                f"`next` finds {pointer}, which is no link. Write `next: {{param: NAME, {way}}}`."
            )
        links = {"link": fetched.absolute(pointer), "found_at": fetched.final_url}
        is_get = isinstance(fetched.document, HtmlDocument) or self._way.get("is_get", False)
        self._way = {name: self._secrets.hide_in_url(url) for name, url in links.items()} | {"is_get": is_get}
        return self._call_by(fetched.call, links | {"is_get": is_get})

    def _call_by(self, call: Call, way: Bookmark) -> Call:
        if (value := way.get("value")) is not None:
            return self._start.call(value if isinstance(value, int) else self._start.restore(value))
        return self._start.linked(
            call.as_get() if way["is_get"] else call, way["link"], found_at=way["found_at"]
        )

    def _pointer(self, fetched: Fetched) -> str | None:
        paging, is_first = self._paging, len(self._visited) == 1
        if paging.header:
            assert fetched.response
            if paging.header not in fetched.response.headers:
                self._note_if_first(fetched, f"header {paging.header}")
            return _in_header(fetched, paging.header)
        path, document = paging.link or paging.cursor or "", fetched.document
        if document is None:
            return None
        found = document.find(path, link=bool(paging.link))
        if is_first:
            self._first_names = set() if found is ABSENT else set(document.names_beside(path))
        if found is ABSENT:
            if other := self._look_alike(document, path):
                raise PageError(f'there is no "{path}" for `next`. Did you mean "{other}"?')
            self._note_if_first(fetched, f'"{path}"')
            return None
        if found is None and isinstance(document, HtmlDocument):
            self._note_if_first(fetched, f'link in "{path}"')
        if found is not None and not isinstance(found, str):
            raise PageError(f'"{path}" in `next` is neither a link nor a cursor.')
        return found

    def _note_if_first(self, fetched: Fetched, lacking: str) -> None:
        """A mistake in `next` looks just like a source with one page."""
        if len(self._visited) == 1 and fetched.count and not self._paging.optional:
            fetched.page.notes.append(
                f"a first page has no {lacking} for `next`, so it was taken for the last"
            )

    def _look_alike(self, document: Document, path: str) -> str | None:
        """Return what points to a next page under a name like the one in `next`."""
        wanted = _last_word(path)
        for name in document.names_beside(path):
            word = _last_word(name)
            is_like = wanted in word or ("next" in word and "next" in wanted)
            is_like = is_like or SequenceMatcher(None, wanted, word).ratio() >= 0.75
            is_backward = re.search(r"(?i)prev|before|self|current", name)
            is_new = not is_backward and name not in self._first_names
            if is_like and is_new and document.find(name) not in (None, ABSENT, "0"):
                return name
        return None


def _identity(call: Call) -> Hashable:
    return hash((call.url, call.body, *call.headers.items()))


def _last_word(path: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(r"(?i)\.(href|url)$", "", path).rpartition(".")[2]).lower()


def _in_header(fetched: Fetched, name: str) -> str | None:
    assert fetched.response
    text = b", ".join(fetched.response.headers.getlist(name)).decode(errors="replace").strip()
    if not text.startswith("<"):
        return None if text.lower() in ("", "null", "none") else text
    for target, attributes in _LINK.findall(text):
        if (relation := _RELATION.search(attributes)) and "next" in (
            relation[1] or relation[2] or ""
        ).lower().split():
            return str(target)
    return None

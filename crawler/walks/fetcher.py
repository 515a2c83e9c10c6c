"""From a call to pages: logged in, rendered if need be, free of secrets, and read."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import cached_property
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin
from zlib import crc32

from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from crawler.downloads.answers import refusal
from crawler.downloads.download import download
from crawler.walks.calls import Call
from crawler.walks.link_lists import Link, read_links
from crawler.walks.memory import Memory, conditions, validators_of
from pipelines.errors import GivenUp, PageError
from pipelines.formats.base import Document, NoRows, excerpt
from pipelines.formats.pages.hiding import without_secrets
from pipelines.formats.pages.html_rows import HtmlDocument
from pipelines.pages.known_pages import KnownPage, Outline
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.position.model import Bookmark
from pipelines.source.model import Source
from pipelines.source.recipe import digest
from pipelines.source.secrets import Secrets

if TYPE_CHECKING:
    from crawler.browser.rendering import Renderer
    from crawler.walks.login import Session


@dataclass
class Fetched:
    """A page, with what paging and following need to know about it."""

    call: Call
    page: Page
    response: Response | None = None
    document: Document | None = None
    # On a list of detail pages.
    links: list[Link] = field(default_factory=list)
    lacks_rows: bool = False
    # How the paging would ask for it again, and whether it knows that no page follows.
    place: Bookmark | None = None
    is_last: bool = False

    @property
    def count(self) -> int:
        return self.page.seen + len(self.links)

    @property
    def final_url(self) -> str:
        return self.response.url if self.response else self.call.url

    def absolute(self, link: str) -> str:
        base = self.document.find("base::attr(href)") if isinstance(self.document, HtmlDocument) else None
        try:
            here = urljoin(self.final_url, base) if isinstance(base, str) else self.final_url
            return link if link.startswith("${") else urljoin(here, link.strip())
        except ValueError:
            raise PageError(f'the link "{excerpt(link)}" is no web address.') from None

    @property
    def fingerprint(self) -> int:
        return self.outline.fingerprint

    @cached_property
    def outline(self) -> Outline:
        """It is stored, so it does without Python's hash of a text, which differs in each process."""
        rows, known = self.page.rows, self.page.known
        if known and known.outline:
            return known.outline
        if not rows:
            targets = [_number(link.target) for link in self.links]
            return Outline(hash(tuple(targets)), targets[:1] + targets[-1:])
        hashes = rows.cells.hash_rows()
        ends = _number(rows.origin.raw(0)), _number(rows.origin.raw(len(rows) - 1))
        # A footer could be the same on each page.
        sound = range(len(rows))
        first, last = (
            next((at for at in each if at not in rows.origin.rejected), 0) for each in (sound, sound[::-1])
        )
        return Outline(hash((*ends, *hashes.to_list())), [hashes[first], hashes[last]])

    def has_any(self, ends: list[int]) -> bool:
        """Whether it has the first or the last row of an earlier outline."""
        rows = self.page.rows
        own = rows.cells.hash_rows().to_list() if rows else [_number(link.target) for link in self.links]
        return not set(ends).isdisjoint(own or self.outline.ends)

    def fail(self, cause: str) -> None:
        self.page.problem = self.page.problem or cause


def _number(text: str) -> int:
    return crc32(text.encode(errors="replace"))


class Fetcher:
    def __init__(self, crawler: Crawler, source: Source, part: int, secrets: Secrets, memory: Memory) -> None:
        self._crawler, self._source, self._secrets = crawler, source, secrets
        self._part, self._memory = part, memory
        self._has_file_columns = any(column.type == "file" for column in source.columns.values())
        self._reader = Reader(source)
        self.session: Session | None = None
        self.renderer: Renderer | None = None
        # Pages that need a browser may be listed in JSON, XML or CSV, which it would only wrap in HTML.
        self._list_may_be_data = bool(
            source.render and source.follow and not (source.next and source.next.click)
        )
        if source.login:
            from crawler.walks import login

            self.session = login.Session(crawler, source.login, secrets)
        if source.uses_browser:
            from crawler.browser import rendering

            self.renderer = rendering.Renderer(crawler, source, secrets)

    async def one(self, call: Call, parent: Mapping[str, Any] | None = None) -> Fetched:
        async with aclosing(self.each(call, parent)) as pages:
            return await anext(pages)

    async def each(self, call: Call, parent: Mapping[str, Any] | None = None) -> AsyncGenerator[Fetched]:
        """Yield the call's page, and any that clicks lead to. With `parent`, it is a detail page."""
        request = self._request(call, parent)
        known = self._memory.recall(request)
        try:
            if known and (asking := self._conditional(call, known)):
                async with aclosing(self._logged_in(asking, is_detail=parent is not None)) as responses:
                    response = await anext(responses)
                fetched = Fetched(call, self.page(call, parent, request), response)
                if response.status != HTTPStatus.NOT_MODIFIED:
                    yield self._read(fetched, response, known)
                    return
                if await self._is_as_known(fetched, response, known):
                    yield fetched
                    return
            async with aclosing(self._logged_in(call, is_detail=parent is not None)) as responses:
                async for response in responses:
                    yield self._read(
                        Fetched(call, self.page(call, parent, request), response), response, known
                    )
        except PageError as error:
            page = replace(self.page(call, parent), problem=str(error), is_untried=isinstance(error, GivenUp))
            yield Fetched(call, page)

    def page(self, call: Call, parent: Mapping[str, Any] | None, request: str | None = None) -> Page:
        url = self._secrets.hide_in_url(call.url)
        return Page(url, call.params, kind="none", part=self._part, parent=parent, request=request)

    def _request(self, call: Call, parent: Mapping[str, Any] | None) -> str | None:
        """Return a digest of the call, unless its page must be read each time."""
        source, paging = self._source, self._source.next
        needs_rows = parent is None and (source.follow or (paging and (paging.back or paging.click)))
        if needs_rows or self._has_file_columns:
            return None
        asked = self._secrets.hide_in_url(call.url), self._secrets.hide_in_bytes(call.body)
        cursor = self._secrets.hide(repr(call.headers)) if paging else None
        return digest(self._part, *asked, cursor, call.params, parent)

    def _conditional(self, call: Call, known: KnownPage) -> Call | None:
        source = self._source
        # A 304 need not repeat the header that has the next link or the total.
        needs_headers = source.expect.total or (source.next and source.next.header)
        if call.method != "GET" or source.render or needs_headers or not conditions(known):
            return None
        return replace(call, headers={**call.headers, **conditions(known)})

    async def _is_as_known(self, fetched: Fetched, response: Response, known: KnownPage) -> bool:
        """Take a 304 for the stored page, unless a redirect leads elsewhere or a needed body is gone."""
        page = fetched.page
        page.final_url = self._final_url(page, response)
        if page.final_url != known.validators.get("final_url"):
            return False
        page.status, page.content_type, page.validators = (
            response.status,
            known.content_type,
            known.validators,
        )
        if self._needs_document(page):
            page.body = await self._memory.body_of(known)
            if page.body is None:
                return False
        self._take_as_known(fetched, known)
        return True

    def _take_as_known(self, fetched: Fetched, known: KnownPage) -> None:
        page = fetched.page
        page.known, page.kind = known, "page" if page.parent is None else "detail"
        if self._needs_document(page):
            fetched.document = self._reader.open(page, self._reader.body_of(page))

    def _needs_document(self, page: Page) -> bool:
        source, paging = self._source, self._source.next
        is_flat = "html" not in page.content_type and "[]" not in (source.rows.zip or source.rows.path)
        is_paged = paging and not ((paging.counts or paging.header) and is_flat)
        return page.parent is None and bool(source.expect.total or is_paged)

    def _final_url(self, page: Page, response: Response) -> str | None:
        was_led = response.request is not None and (response.meta.get("redirect_urls") or self.renderer)
        url = self._secrets.hide_in_url(response.url) if was_led else None
        return None if url == page.url else url

    async def _logged_in(self, call: Call, *, is_detail: bool) -> AsyncGenerator[Response]:
        session, expired = self.session, 0
        while True:
            signed = await session.signed(call, expired=expired) if session else call
            logins, is_first = session.logins if session else 0, True
            async with aclosing(self._responses(signed, is_detail)) as responses:
                async for response in responses:
                    if session and session.is_turned_away(response):
                        if is_first and not expired:
                            break
                        if response.status < 400:
                            raise PageError("the server asks for a login again, right after one.")
                    is_first = False
                    yield response
                else:
                    return
            expired = logins

    async def _responses(self, call: Call, is_detail: bool) -> AsyncGenerator[Response]:
        if self._list_may_be_data and not is_detail:
            response = await download(self._crawler, call)
            if not isinstance(response, HtmlResponse):
                yield response
                return
            self._list_may_be_data = response.status != HTTPStatus.OK
        if self.renderer and (self._source.render or not is_detail):
            async with aclosing(self.renderer.responses(call, is_detail=is_detail)) as responses:
                async for response in responses:
                    yield response
        else:
            yield await download(self._crawler, call)

    def _check_blank(self, page: Page) -> None:
        """Delimited text may say "no rows" so. Anywhere else, the server's script has died."""
        if not self._reader.format and ("html" in page.content_type or self._source.rows.path):
            raise PageError("the page is empty.")
        page.notes.append("a page was empty")

    def _read(self, fetched: Fetched, response: Response, known: KnownPage | None) -> Fetched:
        page, reader = fetched.page, self._reader
        page.status, page.body = response.status, None
        page.content_type = self._secrets.hide(
            (response.headers.get("Content-Type") or b"").decode("latin-1")
        )
        page.final_url = self._final_url(page, response)
        page.validators = validators_of(response, page.final_url, self._secrets) if page.request else {}
        try:
            page.body = without_secrets(response.body, self._secrets)
            is_same = known and (response.status, page.content_type) == (HTTPStatus.OK, known.content_type)
            if known and is_same and page.hash == known.hash:
                self._take_as_known(fetched, known)
                return fetched
            body = reader.body_of(page)
            if problem := refusal(fetched.call, response, body.text):
                page.notes.clear()
                raise PageError(problem)
            if response.status == HTTPStatus.PARTIAL_CONTENT and not self._source.next:
                page.problem = "the server sent only a part (206). Add `next` to fetch the rest."
            if response.status == HTTPStatus.NO_CONTENT:
                return fetched
            is_list = self._source.follow is not None and page.parent is None
            page.kind = "list" if is_list else "page" if page.parent is None else "detail"
            if body.is_blank:
                self._check_blank(page)
            fetched.document = reader.open(page, body, is_list=is_list)
            if is_list:
                fetched.links = read_links(page, fetched.document, self._source, reader.parent_fields)
            else:
                page.rows = reader.rows(page, body, fetched.document)
        except PageError as error:
            page.problem, fetched.lacks_rows = (
                str(error),
                isinstance(error, NoRows) or not response.body.strip(),
            )
        return fetched

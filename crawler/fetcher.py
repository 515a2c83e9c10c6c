"""From a call to pages: logged in, rendered if need be, free of secrets, and read."""

from collections.abc import AsyncGenerator, Hashable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import cached_property
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from crawler.answers import refusal
from crawler.calls import Call
from crawler.download import download
from crawler.link_lists import Link, read_links
from pipelines.errors import PageError
from pipelines.formats.base import Document, NoRows, excerpt
from pipelines.formats.html_rows import HtmlDocument
from pipelines.page import Page
from pipelines.reader import Reader
from pipelines.source.model import Source
from pipelines.source.secrets import Secrets

if TYPE_CHECKING:
    from crawler.login import Session
    from crawler.rendering import Renderer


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

    @property
    def count(self) -> int:
        return self.page.row_count + len(self.links) + len(self.page.dead_ends)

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

    @cached_property
    def fingerprint(self) -> Hashable:
        """Equal for pages with the same rows, whatever else on them changed."""
        rows = self.page.rows
        if not rows:
            return hash(tuple(link.target for link in self.links))
        ends = rows.origin.raw(0), rows.origin.raw(len(rows) - 1)
        return hash((ends, *rows.cells.hash_rows()))

    def fail(self, cause: str) -> None:
        self.page.problem = self.page.problem or cause


class Fetcher:
    def __init__(self, crawler: Crawler, source: Source, secrets: Secrets) -> None:
        self._crawler, self._source, self._secrets = crawler, source, secrets
        self._reader = Reader(source)
        self.session: Session | None = None
        self.renderer: Renderer | None = None
        # Pages that need a browser may be listed in JSON, XML or CSV, which it would only wrap in HTML.
        self._list_may_be_data = bool(
            source.render and source.follow and not (source.next and source.next.click)
        )
        if source.login:
            from crawler import login

            self.session = login.Session(crawler, source.login, secrets)
        if source.uses_browser:
            from crawler import rendering

            self.renderer = rendering.Renderer(crawler, source, secrets)

    async def one(self, call: Call, parent: Mapping[str, Any] | None = None) -> Fetched:
        async with aclosing(self.each(call, parent)) as pages:
            return await anext(pages)

    async def each(self, call: Call, parent: Mapping[str, Any] | None = None) -> AsyncGenerator[Fetched]:
        """Yield the call's page, and any that clicks lead to. With `parent`, it is a detail page."""
        try:
            async with aclosing(self._logged_in(call, is_detail=parent is not None)) as responses:
                async for response in responses:
                    yield self._read(Fetched(call, self._page(call, parent), response), response)
        except PageError as error:
            yield Fetched(call, self._page(call, parent, problem=str(error)))

    def _page(self, call: Call, parent: Mapping[str, Any] | None, problem: str | None = None) -> Page:
        return Page(self._secrets.hide_in_url(call.url), call.params, parent=parent, problem=problem)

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

    def _read(self, fetched: Fetched, response: Response) -> Fetched:
        page, reader = fetched.page, self._reader
        page.status, page.body = response.status, response.body
        page.content_type = self._secrets.hide(
            (response.headers.get("Content-Type") or b"").decode("latin-1")
        )
        try:
            page.body = reader.without_secrets(response.body, self._secrets)
            text = reader.text_of(page)
            if problem := refusal(fetched.call, response, text):
                page.notes.clear()
                raise PageError(problem)
            if response.status == HTTPStatus.PARTIAL_CONTENT and not self._source.next:
                page.problem = "the server sent only a part (206). Add `next` to fetch the rest."
            if response.status == HTTPStatus.NO_CONTENT:
                return fetched
            if not text or text.isspace():
                self._check_blank(page)
            is_list = self._source.follow is not None and page.parent is None
            fetched.document = reader.open(page, text, None if is_list else reader.format)
            if is_list:
                fetched.links = read_links(page, fetched.document, self._source, reader.parent_fields)
            else:
                page.rows = reader.rows(page, text, fetched.document)
        except PageError as error:
            page.problem, fetched.lacks_rows = (
                str(error),
                isinstance(error, NoRows) or not response.body.strip(),
            )
        return fetched

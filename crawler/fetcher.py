"""From a call to pages: logged in, rendered if need be, free of secrets, and read."""

from collections.abc import AsyncGenerator, Hashable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.boundary import is_harmless
from crawler.calls import Call
from crawler.download import download
from crawler.link_lists import Link, read_links
from crawler.origins import host_of, is_own
from pipelines.errors import PageError
from pipelines.formats.base import Document, NoRows, excerpt
from pipelines.formats.html_rows import HtmlDocument
from pipelines.formats.html_tree import text_of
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
        self._session: Session | None = None
        self.renderer: Renderer | None = None
        if source.login:
            from crawler import login

            self._session = login.Session(crawler, source.login, secrets)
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
        session, expired = self._session, 0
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
        if self.renderer and (self._source.render or not is_detail):
            async with aclosing(self.renderer.responses(call, is_detail=is_detail)) as responses:
                async for response in responses:
                    yield response
        else:
            yield await download(self._crawler, call)

    def _read(self, fetched: Fetched, response: Response) -> Fetched:
        page, reader = fetched.page, self._reader
        page.status, page.body = response.status, response.body
        page.content_type = self._secrets.hide(
            (response.headers.get("Content-Type") or b"").decode("latin-1")
        )
        try:
            page.body = reader.without_secrets(response.body, self._secrets)
            text = reader.text_of(page)
            if not 200 <= response.status < 300:
                page.notes.clear()
                raise PageError(_refusal(fetched, response, text))
            if response.status == HTTPStatus.NO_CONTENT:
                return fetched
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


def _refusal(fetched: Fetched, response: Response, text: str) -> str:
    phrase = next((f" {status.phrase}" for status in HTTPStatus if status == response.status), "")
    cause = f"the server answered {response.status}{phrase}"
    if not is_own(response.url, fetched.call.home) and not all(map(is_harmless, fetched.call.headers)):
        cause += f" at {host_of(response.url)}, another origin, which is not sent `headers`"
    said = excerpt(text_of(HtmlDocument(text[:20_000]).root) if text.lstrip().startswith("<") else text)
    return f"{cause}: {said}" if said else f"{cause}."

"""Gets the pages of one site through Scrapy, and stays at its origin."""

from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import cached_property

from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.downloads.answers import refusal
from crawler.downloads.download import download
from crawler.downloads.hosts import is_own
from crawler.search.discovery.links import absolute, is_safe
from crawler.search.forms.parsing import Form, forms_of
from crawler.search.forms.roles import Values
from crawler.search.forms.sending import call_for, filling_for
from crawler.walks.calls import Call, starts_of
from pipelines.errors import PageError
from pipelines.formats.pages.hiding import without_secrets
from pipelines.formats.pages.html_tree import Element, parse
from pipelines.pages.page import Page
from pipelines.source.model import Source
from pipelines.source.secrets import Secrets
from pipelines.text import decode, encoding_of

_MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)


@dataclass
class Visited:
    # After redirects, and with any secret in the clear.
    url: str
    page: Page
    is_rendered: bool

    @cached_property
    def root(self) -> Element:
        kind = self.page.content_type
        is_html = not kind or "html" in kind.lower()
        return parse(decode(self.page.body or b"", kind) if is_html else "")

    @cached_property
    def forms(self) -> list[Form]:
        encoding = encoding_of(self.page.body or b"", self.page.content_type)
        return forms_of(self.root, self.url, encoding, is_rendered=self.is_rendered)


class Visitor:
    """Each method raises PageError for a page that cannot be had."""

    def __init__(self, crawler: Crawler, source: Source, secrets: Secrets) -> None:
        self._crawler, self._secrets, self._start = crawler, secrets, next(starts_of(source, secrets))
        self.renderer = None
        if source.uses_browser:
            from crawler.browser.rendering import Renderer

            self.renderer = Renderer(crawler, source, secrets)

    async def first(self) -> Visited:
        """The site is where the user's own address leads."""
        self._call = call = replace(self._start.call(), is_for_form=True)
        visited = self._read(
            call, await (self._rendered(call) if self.renderer else download(self._crawler, call))
        )
        self.home = visited.url
        return visited

    async def get(self, url: str) -> Visited:
        return await self._at_home(replace(self._call, url=url))

    async def send(self, form: Form, values: Values, at: Visited) -> Visited:
        if not self.renderer:
            base = replace(self._call, url=form.action, headers={"referer": at.url, **self._call.headers})
            return await self._at_home(call_for(form, values, base))
        if form.action.startswith("http"):
            await self.renderer.check_allowed(form.action)
        return await self._at_home(replace(self._call, url=at.url, filling=filling_for(form, values)))

    async def close(self) -> None:
        if self.renderer:
            await self.renderer.close()

    async def _at_home(self, call: Call) -> Visited:
        """Redirects are followed here, since Scrapy would follow one to another port, or to a logout."""
        for _ in range(_MOST_REDIRECTS):
            meta = {"dont_redirect": True}
            response = await (self._rendered(call) if self.renderer else download(self._crawler, call, meta))
            if not is_own(response.url, self.home):
                raise PageError("it leads to another origin.")
            if response.status not in _REDIRECTS or not (target := response.headers.get("Location")):
                return self._read(call, response)
            if not is_safe(url := absolute(response.url, target.decode(errors="replace")), self.home):
                raise PageError("it leads to another origin, or to an address that may change something.")
            call = replace(call if response.status > 303 else call.as_get(), url=url)
        raise PageError("it redirects too often.")

    async def _rendered(self, call: Call) -> Response:
        assert self.renderer
        async with aclosing(self.renderer.responses(call, is_detail=False)) as responses:
            return await anext(responses)

    def _read(self, call: Call, response: Response) -> Visited:
        kind = (response.headers.get("Content-Type") or b"").decode("latin-1")
        body = without_secrets(response.body, self._secrets)
        if problem := refusal(call, response, decode(body[:20_000], kind)):
            raise PageError(problem)
        page = Page(
            self._secrets.hide_in_url(response.url), body=body, content_type=kind, status=response.status
        )
        return Visited(response.url, page, bool(self.renderer))

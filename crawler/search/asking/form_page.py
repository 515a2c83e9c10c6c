"""The page at `url`: which of its forms is meant, and the tokens that this needs."""

import re
from contextlib import suppress
from urllib.parse import unquote_plus

from crawler.search.asking.no_rows import Wording, wording_in
from crawler.search.forms.parsing import Form, forms_of
from crawler.search.recognition.choosing import chosen_form
from crawler.walks.calls import Call
from crawler.walks.fetcher import Fetched, Fetcher
from pipelines.errors import GivenUp, PageError
from pipelines.formats.pages.html_rows import HtmlDocument
from pipelines.formats.pages.html_tree import Element, parse, select
from pipelines.source.model import Source
from pipelines.text import decode, encoding_of

_TOKEN_NAME = re.compile(r"(?i)csrf|xsrf|token|nonce|session|^sid$|viewstate|eventvalidation|timestamp")
_TOKEN_VALUE = re.compile(r"(?=.*\d)[\w+/=:.-]{16,}")
_CHARSET = re.compile(r"""(?i)charset\s*=\s*["']?(gb[\w-]*)""")


class FormPage:
    """A token that differs each time the page is loaded is sent only once."""

    form: Form
    wording: Wording

    def __init__(self, fetcher: Fetcher, call: Call, source: Source) -> None:
        self._fetcher, self._call, self._source = fetcher, call, source
        self._changing: set[str] = set()
        self._uses = 0
        self._led_to: str | None = None
        self.url = call.url

    @property
    def has_tokens(self) -> bool:
        return not self._source.uses_browser and any(map(self._is_token, self._hidden))

    @property
    def is_fresh(self) -> bool:
        """Whether the last query was the first to use its tokens."""
        return self._uses <= 1

    async def open(self) -> None:
        root, encoding = await self._load()
        try:
            self.form = chosen_form(root, self._forms_in(root, encoding), self._source)
        except PageError as error:
            if not self._led_to:
                raise
            raise PageError(f"a redirect leads to {self._led_to}, where {error}") from None
        self.wording = wording_in(root, without=rows_in(root, self._source))
        if any(self._hidden.values()) and not self._source.uses_browser:
            await self.reload()

    async def reload(self) -> bool:
        """Return whether the hidden fields have changed."""
        before, alike = self._hidden, list(filter(self._is_same, self._forms_in(*await self._load())))
        if not alike:
            raise PageError("the page at `url` no longer has the form.")
        self.form = min(alike, key=lambda form: form.number != self.form.number)
        changed = {name for name, value in self._hidden.items() if before.get(name) != value}
        # One that lasts for a single query may stay the same until it is spent.
        if self._uses <= 2:
            self._changing |= changed
        self._uses = 0
        return bool(changed)

    async def renew(self) -> None:
        if self._changing and self._uses:
            await self.reload()

    def for_sending(self) -> Form:
        self._uses += 1
        return self.form

    def take_tokens(self, fetched: Fetched) -> None:
        """A result page often has the form again, which saves loading it."""
        if not (self._changing and isinstance(fetched.document, HtmlDocument)):
            return
        for form in forms_of(fetched.document.root, fetched.final_url):
            own = {name: form.control(name) for name in self._changing}
            if self._is_same(form) and all(c and c.value != self._hidden.get(n) for n, c in own.items()):
                for control in self.form.controls:
                    if control.kind == "hidden" and (newer := own.get(control.name)):
                        control.value = newer.value
                self._uses = 0

    def without_tokens(self, url: str) -> str:
        """They would make each run's requests look new in the fetch log."""
        address, _, query = url.partition("?")
        pairs = [
            pair for pair in query.split("&") if not self._is_token(unquote_plus(pair.partition("=")[0]))
        ]
        return f"{address}?{'&'.join(pairs)}" if any(pairs) else address

    @property
    def _hidden(self) -> dict[str, str]:
        return {control.name: control.value for control in self.form.controls if control.kind == "hidden"}

    def _is_token(self, name: str) -> bool:
        value = self._hidden.get(name)
        is_like = value and (_TOKEN_NAME.search(name) or _TOKEN_VALUE.fullmatch(value))
        return name in self._changing or bool(is_like)

    def _is_same(self, form: Form) -> bool:
        return [field.name for field in form.fields] == [field.name for field in self.form.fields]

    def _forms_in(self, root: Element, encoding: str) -> list[Form]:
        return forms_of(root, self.url, encoding, is_rendered=self._source.uses_browser)

    async def _load(self) -> tuple[Element, str]:
        fetched = await self._fetcher.one(self._call)
        page = fetched.page
        if page.kind == "none" or not page.body:
            raise (GivenUp if page.is_untried else PageError)(page.problem or "the page is empty.")
        self._led_to = page.final_url
        self.url, given = fetched.final_url, self._source.encoding
        declared = f"text/html; charset={given}" if given else page.content_type
        encoding = encoding_of(page.body, declared)
        if encoding == "gb18030" and (said := _CHARSET.search(f"{declared} {page.body[:4096]!r}")):
            encoding = said[1]
        if isinstance(fetched.document, HtmlDocument):
            return fetched.document.root, encoding
        return parse(decode(page.body, declared)), encoding


def rows_in(root: Element, source: Source) -> list[Element]:
    """Where the answers are JSON, `rows` is no selector."""
    with suppress(PageError):
        return [found for found in select(root, source.rows.path or "table") if not isinstance(found, str)]
    return []

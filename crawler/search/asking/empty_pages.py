"""Decides about a result page without rows, by asking the site again where its words do not tell."""

from collections.abc import Awaitable, Callable
from http import HTTPStatus

from crawler.browser.model import INVALID_FORM
from crawler.search.asking.form_page import rows_in
from crawler.search.asking.found_rows import real_rows
from crawler.search.asking.jumps import landing_of, names_a_row
from crawler.search.asking.no_rows import Interpreter, Meaning, Wording, wording_in, wording_of
from crawler.search.model import Query
from crawler.search.recognition.choosing import login_hint
from crawler.walks.fetcher import Fetched
from pipelines.batches.drift import shape_drift
from pipelines.formats.base import excerpt
from pipelines.formats.pages.grid import names_found
from pipelines.formats.pages.html_rows import HtmlDocument
from pipelines.source.model import Source
from pipelines.text import decode

FirstPage = Callable[[Query], Awaitable[Fetched]]

_NONSENSE = "qzxjkvwq"
_BAD_REQUEST = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
_HINT = "If that is how the site says that it found nothing, put its words in `search.empty`."


class Examiner:
    def __init__(self, source: Source, form_page: Wording, *, has_keyword: bool) -> None:
        assert source.search
        self._source, self._has_keyword = source, has_keyword
        self._interpreter = Interpreter(source.search.empty)
        self._interpreter.note_usual(form_page)
        self._fields: set[str] = set()
        # For each part of the site to which redirects lead, whether it has the pages of single rows.
        self._landings: dict[str | None, bool] = {None: False}
        # A query that has brought rows.
        self.fruitful: Query | None = None

    def drift(self, fetched: Fetched) -> str | None:
        """Look at a page with rows. The writer reports drift; here it keeps them from being an answer."""
        rows, source = fetched.page.rows, self._source
        assert rows
        self._landings.setdefault(landing_of(fetched), False)
        if cause := shape_drift(rows, source, self._fields):
            return cause
        if not self._fields and all(source.columns[name].optional for name in rows.absent):
            self._fields = set(rows.origin.field_names())
            if isinstance(document := fetched.document, HtmlDocument):
                self._interpreter.note_usual(wording_in(document.root, rows_in(document.root, source)))
        return None

    async def settle(self, query: Query, fetched: Fetched, first_page: FirstPage) -> Meaning:
        """Never returns UNSURE. The page is left with a problem if it is a fault, and else without."""
        page, is_readable = fetched.page, _is_readable(fetched)
        meaning = self._meaning(query, fetched)
        if await self._is_jump(query, fetched, meaning, first_page):
            page.problem, page.rows, page.kind = None, None, "none"
            return Meaning.JUMP
        # Until a page with rows has been seen, a word in the site's footer could pass for an error.
        if meaning is Meaning.UNSURE or (meaning is Meaning.FAULT and is_readable and not self._fields):
            meaning = await self._tested(query, fetched, first_page)
        if meaning not in (Meaning.UNSURE, Meaning.FAULT):
            page.problem = None
        elif is_readable and page.status == HTTPStatus.OK:
            news = self._interpreter.news(wording := wording_at(fetched))
            if not (page.problem and not self._interpreter.is_brief(wording)):
                said = excerpt(" ".join(news or wording.lines))
                cause = page.problem.partition(" The page says")[0] if page.problem else "there are no rows."
                hint = _HINT * (
                    meaning is Meaning.UNSURE and self._landings.get(landing_of(fetched)) is False
                )
                page.problem = f'{cause} The page says "{said}". {hint}'.strip()
            if page.final_url and not self._source.uses_browser:
                page.problem = f"a redirect leads to {page.final_url}: {page.problem}"
            if self._interpreter.asks_for_password(wording):
                page.problem = f"{page.problem} {login_hint(self._source)}"
        if page.rows:
            # Its one row is a message, which `reclean` need not read either.
            page.rows, page.kind = None, "none"
        return Meaning.FAULT if meaning is Meaning.UNSURE else meaning

    async def _is_jump(self, query: Query, fetched: Fetched, meaning: Meaning, first_page: FirstPage) -> bool:
        """A row's own page may say "no data" too, so what counts is where a query without matches leads."""
        landing = landing_of(fetched)
        if meaning is Meaning.FAULT or fetched.page.status != HTTPStatus.OK:
            return False
        if landing in self._landings:
            return self._landings[landing]
        if meaning not in (Meaning.UNSURE, Meaning.NOTHING):
            return False
        if self._has_keyword:
            other = await first_page(query.with_keyword(_NONSENSE))
            if not _is_readable(other):
                return False
            if landing_of(other) == landing:
                return self._landings.setdefault(landing, False)
        elif not self.fruitful or (meaning is Meaning.NOTHING and not names_a_row(fetched.final_url)):
            return False
        if self.fruitful and not real_rows((await first_page(self.fruitful)).page.rows):
            return False
        return self._landings.setdefault(landing, True)

    def _meaning(self, query: Query, fetched: Fetched) -> Meaning:
        page = fetched.page
        if page.status == HTTPStatus.NO_CONTENT:
            return Meaning.NOTHING
        if (page.problem or "").startswith(INVALID_FORM):
            return Meaning.REFUSED
        if not _is_readable(fetched):
            return Meaning.FAULT
        wording, typed = wording_at(fetched), [query.keyword, *(option for _, option in query.categories)]
        if self._interpreter.is_known_empty(wording, query.keyword):
            return Meaning.NOTHING
        meaning = self._interpreter.meaning(wording, typed, has_empty_list=self._has_empty_list(fetched))
        if page.status in _BAD_REQUEST and meaning not in (Meaning.TOO_MANY, Meaning.REFUSED):
            return Meaning.REFUSED if query == Query() and not self.fruitful else Meaning.FAULT
        return Meaning.UNSURE if page.status == HTTPStatus.NOT_FOUND else meaning

    def _has_empty_list(self, fetched: Fetched) -> bool:
        rows, source = fetched.page.rows, self._source
        if rows is None or len(rows):
            return False
        fields = [field for name in source.columns for field in source.fields_of(name)]
        is_html = isinstance(fetched.document, HtmlDocument)
        return not is_html or names_found(rows.origin.field_names(), fields) > 0

    async def _tested(self, query: Query, fetched: Fetched, first_page: FirstPage) -> Meaning:
        """It is empty if the site shows rows as before, and says the same to a keyword that nothing has."""
        interpreter, wording, fruitful = self._interpreter, wording_at(fetched), self.fruitful
        if fruitful:
            control = await first_page(fruitful)
            if not real_rows(control.page.rows) or self.drift(control):
                return Meaning.FAULT
        if (meaning := self._meaning(query, fetched)) is not Meaning.UNSURE or not interpreter.is_brief(
            wording
        ):
            return meaning
        if not (fruitful or query.keyword):
            # Many forms meet a query without a keyword by showing themselves again.
            return Meaning.REFUSED if self._has_keyword else meaning
        if not self._has_keyword and interpreter.news(wording):
            return meaning
        other = await first_page((fruitful or query).with_keyword(_NONSENSE) if self._has_keyword else query)
        if real_rows(other.page.rows) or other.page.status != fetched.page.status:
            return meaning
        if not wording.fits(outline := wording_at(other).outline(_NONSENSE), query.keyword):
            return meaning
        if not fruitful:
            # A site that is down would say the same.
            return Meaning.UNTESTED
        interpreter.note_empty(outline)
        return Meaning.NOTHING


def _is_readable(fetched: Fetched) -> bool:
    """Whether all that is wrong with it may be that it has no rows."""
    page = fetched.page
    if page.status == HTTPStatus.OK:
        return bool(page.body and page.body.strip()) and (fetched.lacks_rows or not page.problem)
    return page.status in (*_BAD_REQUEST, HTTPStatus.NOT_FOUND)


def wording_at(fetched: Fetched) -> Wording:
    if isinstance(fetched.document, HtmlDocument):
        return wording_in(fetched.document.root)
    return wording_of(decode(fetched.page.body or b"", fetched.page.content_type))

"""The pages of one query's results."""

from collections.abc import AsyncGenerator, Callable, Mapping
from dataclasses import replace

from w3lib.url import safe_url_string

from crawler.paging.numbers import GONE
from crawler.paging.pointers import Pointers
from crawler.search.asking.form_page import FormPage
from crawler.search.asking.found_rows import real_rows
from crawler.walks.calls import Call, PageValue, Start
from crawler.walks.fetcher import Fetched, Fetcher
from pipelines.source.model import Source
from pipelines.source.secrets import Secrets


class Submission(Start):
    """A filled form, as the start from which paging goes on."""

    def __init__(
        self,
        source: Source,
        params: Mapping[str, str],
        secrets: Secrets,
        call: Callable[[PageValue], Call],
        codec: str,
    ) -> None:
        super().__init__(source, source.url[0], params, secrets)
        self._call, self._codec = call, codec

    def call(self, value: PageValue = None) -> Call:
        return self._call(value)

    def linked(self, call: Call, url: str, *, found_at: str) -> Call:
        linked = super().linked(call.as_get(), url, found_at=found_at)
        return (
            linked if linked.url.isascii() else replace(linked, url=safe_url_string(linked.url, self._codec))
        )


class ResultPages:
    """What it learns of the numbering from one query saves requests in all that follow."""

    def __init__(self, source: Source, fetcher: Fetcher, secrets: Secrets, form_page: FormPage) -> None:
        self._fetcher, self._secrets, self._form_page = fetcher, secrets, form_page
        # Most answers have a single page, which says nothing against `next`.
        self._paging = source.next and source.next.model_copy(update={"optional": True})
        self._first_number = source.next.start if source.next else None
        self._full = (source.next.size if source.next else None) or 0

    def of(self, submission: Submission) -> AsyncGenerator[Fetched]:
        paging = self._paging
        if paging is None or paging.click:
            return self._fetcher.each(submission.call())
        if paging.counts:
            return self._numbered(submission)
        return Pointers(paging, submission, self._fetcher, self._secrets).pages()

    async def _page(self, submission: Submission, number: int | None) -> Fetched:
        await self._form_page.renew()
        return await self._fetcher.one(submission.call(number))

    async def _numbered(self, submission: Submission) -> AsyncGenerator[Fetched]:
        assert self._paging
        step, first = self._paging.step, self._first_number
        fetched = await self._page(submission, first)
        number, seen = first or 0, set[int]()
        while True:
            seen.add(fetched.fingerprint)
            count = len(real_rows(fetched.page.rows))
            yield fetched
            if not count or count < self._full:
                return
            number += step if isinstance(step, int) else count
            fetched = await self._page(submission, number)
            is_second = len(seen) == 1 and first is None and step == 1
            # Without the parameter, servers give their first page, whether that is number 0 or 1.
            if is_second and fetched.fingerprint in seen and not fetched.page.problem:
                number += 1
                fetched = await self._page(submission, number)
            has_rows = bool(real_rows(fetched.page.rows))
            # Past the end, a server repeats a page, or has none.
            if (has_rows and fetched.fingerprint in seen) or fetched.page.status in GONE:
                return
            if has_rows:
                self._full = self._full or count
                self._first_number = number - 1 if is_second else self._first_number

"""Sends the form for one query, and reads the pages that come back."""

import math
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import Any

from scrapy.crawler import Crawler

from crawler.downloads.hosts import is_own
from crawler.search.asking.form_page import FormPage
from crawler.search.asking.result_pages import ResultPages, Submission
from crawler.search.forms.parsing import Form
from crawler.search.forms.roles import Roles, Values, roles_of
from crawler.search.forms.sending import call_for, codec_of, filling_for
from crawler.search.model import Query
from crawler.walks.calls import Call, PageValue, starts_of
from crawler.walks.fetcher import Fetched, Fetcher
from crawler.walks.memory import Memory
from pipelines.errors import PageError
from pipelines.source.model import Source
from pipelines.source.secrets import Secrets
from pipelines.source.templates import fill_secrets


class OutOfPages(Exception):
    """The query needs more pages than it was allowed."""


class _Counting(Fetcher):
    """Counts result pages, also those that paging looks at and passes over."""

    results = 0
    most = math.inf

    async def each(self, call: Call, parent: Mapping[str, Any] | None = None) -> AsyncGenerator[Fetched]:
        is_result = bool(call.filling) or not call.is_for_form
        if is_result and self.results >= self.most:
            raise OutOfPages
        async with aclosing(super().each(call, parent)) as pages:
            async for fetched in pages:
                if is_result and self.results >= self.most:
                    raise OutOfPages
                self.results += is_result
                yield fetched


class Submitter:
    roles: Roles

    def __init__(self, crawler: Crawler, source: Source, secrets: Secrets) -> None:
        self._source, self._secrets = source, secrets
        # An answer is needed with its rows, so none is passed over as unchanged.
        self.fetcher = _Counting(crawler, source, 1, secrets, Memory())
        self.start = next(starts_of(source, secrets))

    async def open(self) -> None:
        source = self._source
        assert source.search
        self._home = replace(self.start.call(), is_for_form=True)
        self.page = FormPage(self.fetcher, self._home, source)
        self._results = ResultPages(source, self.fetcher, self._secrets, self.page)
        await self.page.open()
        types = {name: str(column.type) for name, column in source.columns.items()}
        self.roles = roles_of(self.page.form, source.search, types)
        self._fixed = {
            name: [fill_secrets(value, self._secrets.values) for value in self.roles.blank[name]]
            for name in source.search.fixed
        }
        if self.page.form.action.startswith("http") or not source.uses_browser:
            await self._check_allowed(self._to_action(self.page.form).url)

    async def pages(self, query: Query) -> AsyncGenerator[Fetched]:
        await self.page.renew()
        form, asked = self.page.form, self.roles.values(query)
        values = {**self.roles.blank, **self._fixed, **asked}
        calls = partial(self._call, values)
        submission = Submission(self._source, self.start.params, self._secrets, calls, codec_of(form))
        # The address of a POST does not tell what was asked.
        params = {name: texts[0] for name, texts in asked.items()} | dict(self.start.params)
        async with aclosing(self._results.of(submission)) as pages:
            async for fetched in pages:
                page = fetched.page
                page.url, page.params, page.request = self.page.without_tokens(page.url), params, None
                page.final_url = page.final_url and self.page.without_tokens(page.final_url)
                self.page.take_tokens(fetched)
                yield fetched

    def _call(self, values: Values, number: PageValue) -> Call:
        form, paging = self.page.for_sending(), self._source.next
        if self._source.uses_browser:
            return replace(self._home, filling=filling_for(form, values))
        echoes = (control for control in form.controls if control.kind == "hidden" and "${" in control.value)
        values = {control.name: [self.start.restore(control.value)] for control in echoes} | values
        if paging and paging.param and number is not None:
            values = {**values, paging.param: [str(number)]}
        return call_for(form, values, self._to_action(form))

    def _to_action(self, form: Form) -> Call:
        if not form.action.startswith(("http:", "https:")):
            raise PageError("a script sends the form. Add `render: true`.")
        call = self.start.linked(self._home.as_get(), form.action, found_at=self.page.url)
        if is_own(call.url, self.page.url):
            # Sites that check a token often check this too.
            call = replace(call, headers={"referer": self.page.url, **call.headers})
        return call

    async def _check_allowed(self, url: str) -> None:
        try:
            if self.fetcher.renderer:
                await self.fetcher.renderer.check_allowed(url)
        except PageError as error:
            raise PageError(f"the form goes to {url}, and {error}") from None

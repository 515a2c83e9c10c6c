"""Sends a search form a few queries, until one shows what is behind it."""

from contextlib import suppress
from dataclasses import replace

from crawler.search.discovery.findings import Finding, FullestAnswer
from crawler.search.discovery.links import absolute, is_safe
from crawler.search.discovery.queries import commonest_words, in_turns, probe_queries
from crawler.search.discovery.records import Records
from crawler.search.discovery.results import Results, repeated_in, results_among
from crawler.search.discovery.visitor import Visited, Visitor
from crawler.search.forms.parsing import Form
from crawler.search.forms.roles import roles_of
from crawler.search.model import Query
from crawler.search.recognition.guard import refusal
from pipelines.drafting.candidates.in_html import selector_of
from pipelines.drafting.survey import Survey
from pipelines.errors import PageError
from pipelines.formats.pages.bodies import Body
from pipelines.formats.pages.bundles import Choice, document_of
from pipelines.formats.pages.html_tree import select
from pipelines.source.search import Search
from pipelines.wording import plural

MOST_QUERIES = 8
_MOST_FAILURES = 4
_MOST_RESULT_PAGES = 20
_LEAST_CAP = 10


def why_not_sent(form: Form, at: Visited) -> str | None:
    is_scripted = form.action.lower().startswith("javascript:")
    if not at.is_rendered and (is_scripted or not form.fields):
        return "only a script can send it, which needs --render"
    return refusal(replace(form, action=at.url) if is_scripted else form, at.url)


class Probe:
    def __init__(self, visitor: Visitor, form: Form, at: Visited, finding: Finding) -> None:
        self._visitor, self._form, self._at, self._finding = visitor, form, at, finding
        self._roles = roles_of(form, Search.model_validate({"limit": 100}))
        self._answers: list[tuple[Visited, list[Records]]] = []
        self._problems: list[str] = []
        self._has_widest = False

    async def run(self, *, is_fresh: bool, for_draft: bool) -> None:
        """`is_fresh` says that the page's tokens are unspent. A draft needs as full an answer as there is."""
        finding, found = self._finding, await self._results(is_fresh, for_draft)
        if not found:
            problem = self._problems[-1].rstrip(".") if self._problems and not self._answers else ""
            finding.reason = "no probe brought results" + (f": {problem}" if problem else "")
            if "robots.txt" in problem:
                finding.queries, finding.reason = 0, "robots.txt forbids it"
            return
        finding.kind, finding.basis, records = found.kind, "results", found.records
        if found.kind == "search":
            finding.reason = f"a probe showed {plural(records.count, 'link')} to pages"
            return
        finding.reason = f"a probe showed {plural(records.count, 'record')} of {len(records.columns)} fields"
        finding.sample = await self._sample(records.place) if for_draft else None

    async def _results(self, is_fresh: bool, for_draft: bool) -> Results | None:
        unasked, interface = repeated_in(self._at.page), self._roles.interface
        usual, found = {records.content for records in unasked}, None
        waiting, asked = probe_queries(interface, self._at, unasked), set[Query]()
        while waiting and len(asked) < MOST_QUERIES and not self._is_hopeless():
            asked.add(query := waiting.pop(0))
            if results := results_among(await self._ask(query, is_fresh and len(asked) == 1), usual):
                self._has_widest |= len(asked) == 1 and not query.keyword
                found = max(found, results, key=_worth) if found and found.kind == "database" else results
                # In answer to no keyword, a list of links may be the site's advice.
                if (
                    query.keyword
                    if found.kind == "search"
                    else not for_draft or self._is_full(found.records.place)
                ):
                    break
                if interface.keywords:
                    own = [*map(query.with_keyword, commonest_words(results.records))]
                    # The words of a record or two are likely to find just those again.
                    waiting = own + waiting if results.records.count > 2 else in_turns(waiting, own)
                    waiting = [each for each in dict.fromkeys(waiting) if each not in asked]
        return found

    def _is_hopeless(self) -> bool:
        is_forbidden = any("robots.txt" in problem for problem in self._problems)
        return is_forbidden or (len(self._problems) >= _MOST_FAILURES and not self._answers)

    async def _ask(self, query: Query, is_fresh: bool) -> list[Records]:
        try:
            form = self._form if is_fresh else await self._fresh_form()
            self._finding.queries += 1
            answer = await self._visitor.send(
                form, {**self._roles.blank, **self._roles.values(query)}, self._at
            )
        except PageError as error:
            self._problems.append(str(error))
            return []
        self._answers.append((answer, repeated := repeated_in(answer.page)))
        return repeated

    async def _fresh_form(self) -> Form:
        old = self._form
        if self._at.is_rendered or not any(each.kind == "hidden" and each.value for each in old.controls):
            return old
        at = await self._visitor.get(self._at.url)
        for form in at.forms[old.number : old.number + 1]:
            if [f.name for f in form.fields] == [f.name for f in old.fields] and not why_not_sent(form, at):
                return form
        raise PageError("the page no longer has the form.")

    def _counts(self, place: str) -> list[int]:
        return [_count_at(place, repeated) for _, repeated in self._answers]

    def _is_full(self, place: str) -> bool:
        """Whether the widest query filled a page, or two were cut off at the same number."""
        counts = self._counts(place)
        most = max(counts)
        return most >= _LEAST_CAP and ((self._has_widest and counts[0] == most) or counts.count(most) > 1)

    async def _sample(self, place: str) -> FullestAnswer:
        counts = self._counts(place)
        count = rows = max(counts)
        first = last = self._answers[counts.index(count)][0]
        seen = {first.page.body}
        with suppress(PageError):
            while len(seen) < _MOST_RESULT_PAGES and is_safe(url := _next_link(last, count), self._at.url):
                last = await self._visitor.get(url)
                if last.page.body in seen or not (more := _count_at(place, repeated_in(last.page))):
                    break
                seen.add(last.page.body)
                rows += more
        selector = selector_of(self._form.element, self._at.root) if self._at.forms[1:] else None
        is_round = rows >= _LEAST_CAP and rows % 5 == 0
        return FullestAnswer(
            first.page, count, rows, selector, is_round and (rows > count or self._is_full(place))
        )


def _worth(found: Results) -> tuple[bool, int]:
    return found.kind == "database", found.records.count


def _count_at(place: str, repeated: list[Records]) -> int:
    return next((records.count for records in repeated if records.place == place), 0)


def _next_link(at: Visited, count: int) -> str:
    if not isinstance(way := Survey(at.page).paging(count).get("next"), str):
        return ""
    if len(at.root):
        link = next((each.get("href") for each in select(at.root, way)), None)
    else:
        link = document_of(Body(at.page.body or b"", "", at.page.content_type), Choice()).find(way)
    return absolute(at.url, link) if link and isinstance(link, str) else ""

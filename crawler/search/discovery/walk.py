"""The walk through a site, nearest and most promising pages first."""

import heapq
import re
from collections import Counter
from collections.abc import AsyncIterator, Hashable
from dataclasses import dataclass
from pathlib import Path

from crawler.closing import is_closing
from crawler.search.discovery.findings import MOST_FIELDS, Discovery, Finding, by_form_alone
from crawler.search.discovery.links import links_in
from crawler.search.discovery.probing import Probe, why_not_sent
from crawler.search.discovery.visitor import Visited, Visitor
from crawler.search.forms.parsing import Form
from crawler.spider import SourceSpider
from pipelines.errors import PageError
from pipelines.items.storing import run_finished
from pipelines.pages.page import Page
from pipelines.source.folder import Folder
from pipelines.source.load import load_source

MOST_PROBES = 20
_MOST_ALIKE = 3
_SESSION = re.compile(r"(?i);jsessionid=[^?]*|\b(\w*sess\w*|sid|\w*token)=[^&]*|#.*")
_PICKS_DATABASE = re.compile(r"(?i)db|database|table|dataset|collection|catalog|type|kind|module|scope")
_ON_EVERY_PAGE = (
    "ancestor-or-self::*[self::header or self::nav or self::footer or self::aside or @role='search']"
)


@dataclass(frozen=True)
class Bounds:
    depth: int
    pages: int
    for_draft: bool


class _Walk(SourceSpider):
    bounds: Bounds

    async def start(self) -> AsyncIterator[Page]:
        self._visitor = Visitor(self.crawler, self.source_file.source.each_part[0], self.secrets)
        self._discovery, self._known = Discovery(), dict[Hashable, Finding]()
        try:
            await self._walk()
        finally:
            await self._visitor.close()
        for finding in self._discovery.findings:
            finding.action = self.secrets.hide_in_url(finding.action)
            finding.reason = self.secrets.hide(finding.reason)
        self.crawler.signals.send_catch_log(run_finished, report=self._discovery)
        # Scrapy wants a generator, and nothing is to be stored.
        return
        yield

    async def _walk(self) -> None:
        discovery, visitor, bounds = self._discovery, self._visitor, self.bounds
        waiting, met, read, alike = [(0, 0, 0, "")], set[str](), set[str](), Counter[str]()
        for _ in range(bounds.pages):
            if not waiting or is_closing(self.crawler):
                return
            *_, depth, _, url = heapq.heappop(waiting)
            try:
                at = await (visitor.get(url) if url else visitor.first())
                if at.url in read:
                    continue
                read.add(at.url)
                await self._look_at(at)
            except PageError as error:
                shown = f"{self.secrets.hide_in_url(url)}: " if url else ""
                discovery.problems.append(shown + self.secrets.hide(str(error)))
                continue
            discovery.pages += 1
            for link, is_promising in links_in(at.root, at.url, visitor.home) if depth < bounds.depth else ():
                # Pages that differ only in a number have the same forms.
                pattern = re.sub(r"\d+", "0", link)
                if link not in met and link not in read:
                    met.add(link)
                    alike[pattern] += 1
                    rank = 2 if alike[pattern] > _MOST_ALIKE else 0 if is_promising else 1
                    # Depth comes first, so that a page is met by its shortest way.
                    heapq.heappush(waiting, (rank // 2 * 1000 + 2 * depth + rank, depth + 1, len(met), link))
        discovery.unvisited = len(waiting)

    async def _look_at(self, at: Visited) -> None:
        self._discovery.has_scripts |= at.root.find(".//script") is not None
        on_this_page, is_fresh = Counter[Hashable](), True
        for form in at.forms:
            finding = by_form_alone(form, at.page.url)
            identity = _identity(form, at, finding)
            on_this_page[identity] += 1
            if known := self._known.get((identity, on_this_page[identity])):
                known.pages += 1
                continue
            self._known[identity, on_this_page[identity]] = finding
            self._discovery.findings.append(finding)
            if (twin := self._known[identity, 1]) is not finding:
                finding.kind, finding.basis = twin.kind, twin.basis
                finding.reason = "it repeats an earlier form" if twin.queries else twin.reason
            elif finding.kind != "other":
                finding.reason = why_not_sent(form, at) or self._why_no_room(form)
                if not finding.reason:
                    await Probe(self._visitor, form, at, finding).run(
                        is_fresh=is_fresh, for_draft=self.bounds.for_draft
                    )
                    is_fresh = False

    def _why_no_room(self, form: Form) -> str:
        if len(form.fields) > MOST_FIELDS:
            return f"it has more than {MOST_FIELDS} fields"
        probed = sum(finding.queries > 0 for finding in self._discovery.findings)
        return f"{MOST_PROBES} forms have been probed already" if probed >= MOST_PROBES else ""


def _identity(form: Form, at: Visited, finding: Finding) -> Hashable:
    """The same for a repeated form, though its tokens differ or it is sent to the page that it is on."""
    target = _SESSION.sub("", form.action)
    if target.partition("?")[0] == _SESSION.sub("", at.url).partition("?")[0]:
        is_furniture = finding.kind == "other" or form.element.xpath(_ON_EVERY_PAGE)
        target = "" if is_furniture and not form.element.get("action", "").strip("#? ") else target
    # A GET drops the query of its action.
    target = target.partition("?")[0] if form.method == "GET" else target
    picks = (
        each.value for each in form.controls if each.kind == "hidden" and _PICKS_DATABASE.fullmatch(each.name)
    )
    fields = ((field["name"], field["type"]) for field in finding.fields)
    return target, form.method, finding.kind == "other", *fields, *picks


def walk_for(
    folder: Folder, name: str, path: str, depth: int, pages: int, for_draft: bool
) -> type[SourceSpider]:
    file, bounds = load_source(Path(path), folder.path), Bounds(depth, pages, for_draft)
    return type("Walk", (_Walk,), {"name": name, "source_file": file, "bounds": bounds})

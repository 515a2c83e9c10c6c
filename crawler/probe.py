"""One answer for `gleanery add`, fetched as a crawl would fetch it."""

from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path

from crawler.spider import SourceSpider
from crawler.walks.calls import starts_of
from crawler.walks.web import Web
from pipelines.items.storing import run_finished
from pipelines.pages.page import Page
from pipelines.source.folder import Folder
from pipelines.source.load import load_source


class _Probe(SourceSpider):
    async def start(self) -> AsyncIterator[Page]:
        web = self._origins[0]
        assert isinstance(web, Web)
        fetched = await web.walker.fetcher.one(next(iter(starts_of(web.part, self.secrets))).call())
        headers = fetched.response.headers.to_unicode_dict() if fetched.response else {}
        shown = {name.lower(): self.secrets.hide(str(text)) for name, text in headers.items()}
        # A body that came is for `add` to judge: the probe's own format and columns mean nothing.
        problem = fetched.page.problem if fetched.page.kind == "none" else None
        page = replace(fetched.page, rows=None, notes=[], problem=problem and self.secrets.hide(problem))
        self.crawler.signals.send_catch_log(run_finished, report=(page, shown))
        # Scrapy wants a generator, and nothing is to be stored.
        return
        yield


def probe_for(folder: Folder, name: str, path: str) -> type[SourceSpider]:
    """The source file at `path` is not in the folder."""
    file = load_source(Path(path), folder.path)
    return type("Probe", (_Probe,), {"name": name, "source_file": file})

"""What the ordinary pass shows of a server, which a class with few rows or none could not."""

import json
import re
from dataclasses import dataclass

from crawler.paging.numbers import GONE, title_of
from crawler.walks.calls import Start
from crawler.walks.fetcher import Fetched
from pipelines.formats.pages.html_rows import HtmlDocument
from pipelines.formats.pages.json_document import JsonDocument
from pipelines.source.sections import Next

_COMPLAINT = re.compile(r"(?i)err|exception|message|msg|detail|reason")


@dataclass
class _Server:
    counts_from_one: bool = False
    page_size: int | None = None
    title: str | None = None


class Habits:
    def __init__(self, paging: Next | None) -> None:
        self._paging = paging
        self._servers: dict[str, _Server] = {}

    def learn(self, start: Start, fetched: Fetched, *, rows_before: int) -> None:
        if fetched.page.problem or not fetched.count:
            return
        server = self._server(start)
        server.title = server.title or _title(fetched)
        # A second page that is as long as the first.
        if self._paging and self._paging.counts and fetched.place and fetched.count == rows_before:
            server.page_size = fetched.count
            server.counts_from_one = self._paging.step == 1 and fetched.place["number"] == 2

    def paging_for(self, start: Start) -> Next | None:
        """Return `next` with what paging would otherwise spend requests to find out."""
        paging, server = self._paging, self._server(start)
        if not (paging and server.page_size):
            return paging
        first = 1 if paging.start is None and server.counts_from_one else paging.start
        return paging.model_copy(update={"start": first, "size": paging.size or server.page_size})

    def says_none(self, start: Start, first: Fetched) -> bool:
        """Whether a first page without rows means "there are none", as against "down for maintenance"."""
        page, document = first.page, first.document
        if page.status in GONE:
            return True
        if not (first.lacks_rows and page.status == 200):
            return False
        if not (page.body or b"").strip():
            return True
        if isinstance(document, HtmlDocument):
            return self._server(start).title in (None, _title(first))
        return isinstance(document, JsonDocument) and not _complains(page.body or b"")

    def _server(self, start: Start) -> _Server:
        origin = "/".join(start.address.partition("?")[0].split("/")[:3])
        return self._servers.setdefault(origin, _Server())


def _title(fetched: Fetched) -> str | None:
    return title_of(fetched) if isinstance(fetched.document, HtmlDocument) else None


def _complains(body: bytes) -> bool:
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        return True
    if not isinstance(answer, dict):
        return bool(answer)
    return any(value and _COMPLAINT.search(key) for key, value in answer.items())

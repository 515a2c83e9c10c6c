"""A hand-written spider's items, gathered into JSON pages that are stored like any others."""

import asyncio
import json
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Self

from itemadapter import ItemAdapter, is_item
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.utils.spider import DefaultSpider

from cleaning.columns import ColumnType
from pipelines.errors import GleaneryError
from pipelines.items.storing import StoringPipeline
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.source.checks import LONGEST_NAME, MAX_COLUMNS
from pipelines.source.folder import Folder
from pipelines.source.load import SourceFile
from pipelines.source.model import Source

PAGE_ITEMS = 5_000
PAGE_SECONDS = 0.5

_LARGEST_EXACT_FLOAT = 2**53
_FAILED = "gleanery/failed_downloads"
# Scrapy's counts of requests that led nowhere. A spider that handles a status itself is not counted.
_LOSSES = {
    "httperror/response_ignored_count": "had an error status",
    _FAILED: "failed to download",
    "robotstxt/forbidden": "were forbidden by robots.txt",
    "urllength/request_ignored_count": "had too long an address",
}


class FailedDownloads:
    """A downloader middleware that counts the failures which no retry made good."""

    def __init__(self, crawler: Crawler) -> None:
        self._stats = crawler.stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_exception(self, request: Request, exception: Exception) -> None:
        if not isinstance(exception, IgnoreRequest) and not request.url.endswith("/robots.txt"):
            self._stats.inc_value(_FAILED)


class ItemPipeline(StoringPipeline):
    """`sources/NAME.yml` says how to clean the items. Without one, each field becomes a column."""

    def __init__(self, crawler: Crawler, name: str, file: SourceFile | None) -> None:
        layout_free = file is None
        super().__init__(crawler, name, file)
        self._reader = Reader(file.source) if file else None
        stored = self.run.store.stored_layout
        if layout_free and stored and stored.key:
            self.run.remarks.problem(f"sources/{name}.yml is gone.")
            self.run.finish()
            raise GleaneryError(f'The table "{name}" was made by sources/{name}.yml, which is gone.')
        self._stored_types = stored.types if stored else {}
        self._inferred: dict[str, dict[str, Any]] | None = {} if layout_free else None
        self._items: list[dict[str, Any]] = []
        self._timer: asyncio.TimerHandle | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        # `scrapy shell` and `scrapy fetch` harvest nothing.
        if crawler.spider is None or isinstance(crawler.spider, DefaultSpider):
            raise NotConfigured
        name, folder = crawler.spider.name, Folder.of_project()
        if problem := folder.name_problem(name):
            raise GleaneryError(f'The spider "{name}" needs another name: {problem}')
        file = folder.load(name) if name in folder.names() else None
        if file and file.source.has_origin:
            raise file.mistake(
                ("files" if file.source.files else "url",), f'a spider is also called "{name}".'
            )
        return cls(crawler, name, file)

    async def process_item(self, item: Any) -> Any:
        self._items.append(ItemAdapter(item).asdict())
        if len(self._items) >= PAGE_ITEMS:
            self._make_page()
        elif not self._timer:
            self._timer = asyncio.get_running_loop().call_later(PAGE_SECONDS, self._make_page)
        await self.room()
        return item

    async def close_spider(self) -> None:
        self._make_page()
        await super().close_spider()
        for stat, fate in _LOSSES.items():
            if count := self.crawler.stats.get_value(stat):
                self.run.remarks.problem(f"{count} of the spider's requests {fate}.")

    def _make_page(self) -> None:
        if self._timer:
            self._timer.cancel()
        items, self._items, self._timer = self._items, [], None
        if not items:
            return None
        page = Page(f"spider:{self.run.store.name}", content_type="application/json")
        try:
            page.body = json.dumps(items, default=_plain).encode()
        except (TypeError, ValueError, RecursionError) as error:
            page.body, page.problem = repr(items).encode(errors="replace"), f"an item is not JSON: {error}."
            return self.writer.put(page)
        problem = self._infer_columns(items) if self._inferred is not None else None
        if self._reader:
            self._reader.read(page)
        page.problem = page.problem or problem
        return self.writer.put(page)

    def _infer_columns(self, items: list[dict[str, Any]]) -> str | None:
        columns = self._inferred
        assert columns is not None
        count, problem = len(columns), None
        for field in dict.fromkeys(field for item in items for field in item):
            values = [item[field] for item in items if item.get(field) is not None]
            name = str(field).lstrip("_^* ").replace("\0", "")
            name = name.encode(errors="replace")[:LONGEST_NAME].decode(errors="ignore")
            if name not in columns and values:
                if not name or name.lower() in map(str.lower, columns) or len(columns) >= MAX_COLUMNS:
                    problem = f'the field "{field}" cannot be a column.'
                    continue
                column_type = self._stored_types.get(name) or _type_of(values)
                columns[name] = {"from": str(field), "type": column_type, "optional": True}
            if name in columns and values and not _fits(columns[name], str(field), values):
                problem = f'the field "{field}" does not fit the {columns[name]["type"]} column {name}.'
        if len(columns) > count:
            source = Source.model_validate({"columns": columns})
            self._reader = Reader(source)
            self.writer.put(source)
        return problem and f"{problem} Declare the columns in sources/{self.run.store.name}.yml."


def _fits(column: dict[str, Any], field: str, values: list[Any]) -> bool:
    return column["from"] == field and (
        column["type"] in ("text", "json") or _type_of(values) == column["type"]
    )


def _type_of(values: list[Any]) -> ColumnType:
    def kind(value: Any) -> ColumnType:
        if isinstance(value, bool):
            return "bool"
        # Whole numbers too, since the next reading may have a fraction.
        if isinstance(value, float | Decimal) or (
            isinstance(value, int) and abs(value) <= _LARGEST_EXACT_FLOAT
        ):
            return "float"
        if isinstance(value, datetime) and value.tzinfo:
            return "time"
        return "json" if isinstance(value, list | tuple | dict) else "text"

    kinds = set(map(kind, values))
    return kinds.pop() if len(kinds) == 1 else "text"


def _plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return ItemAdapter(value).asdict() if is_item(value) else str(value)

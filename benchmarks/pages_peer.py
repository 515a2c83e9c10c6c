"""The peer in pages.py: a spider as people write it by hand. Usage: pages_peer.py URL DATABASE [--render]"""

import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse, Response

_BATCH_ROWS = 1_000


class Readings(Spider):
    name = "readings"

    def parse(self, response: Response) -> Iterator[Any]:
        for row in response.css("table.readings tbody tr"):
            device, time, temp, humidity = row.css("td::text").getall()
            yield {"device": device, "time": time, "temp": float(temp), "humidity": int(humidity)}
        yield from response.follow_all(response.css("a.next::attr(href)").getall())


class Store:
    def open_spider(self) -> None:
        self._database, self._batch = sqlite3.connect(sys.argv[2]), list[tuple[Any, ...]]()
        self._database.execute(
            "CREATE TABLE readings (device, time, temp, humidity, PRIMARY KEY (device, time))"
        )

    def process_item(self, item: dict[str, Any]) -> dict[str, Any]:
        self._batch.append(tuple(item.values()))
        if len(self._batch) >= _BATCH_ROWS:
            self.close_spider()
        return item

    def close_spider(self) -> None:
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?)", self._batch)
        self._batch.clear()


def browser_middleware(stack: ExitStack) -> type:
    from selenium.webdriver import Chrome, ChromeOptions, ChromeService
    from selenium.webdriver.support.wait import WebDriverWait

    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (browser and driver):
        sys.exit("This needs chromium and chromedriver.")
    options = ChromeOptions()
    options.binary_location = browser
    for argument in ("--headless=new", "--no-sandbox", "--disable-background-networking"):
        options.add_argument(argument)
    chrome = stack.enter_context(Chrome(options, ChromeService(driver)))

    class Browser:
        def process_request(self, request: Request) -> Response:
            chrome.get(request.url)
            # Selenium's default of half a second between looks would be most of the time.
            wait = WebDriverWait(chrome, 30, poll_frequency=0.02)
            wait.until(lambda _: chrome.find_elements("css selector", "table.readings td"))
            return HtmlResponse(request.url, body=chrome.page_source, encoding="utf-8")

    return Browser


def main() -> None:
    with ExitStack() as stack:
        settings = {
            "ITEM_PIPELINES": {Store: 100},
            "DOWNLOADER_MIDDLEWARES": {browser_middleware(stack): 900} if "--render" in sys.argv else {},
            "LOG_LEVEL": "WARNING",
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
        }
        process = CrawlerProcess(settings)
        process.crawl(Readings, start_urls=[sys.argv[1]])
        process.start()


if __name__ == "__main__":
    main()

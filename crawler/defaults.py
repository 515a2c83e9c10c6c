"""Where Gleanery's Scrapy settings differ from Scrapy's own."""

from importlib.metadata import version
from typing import Any

DEFAULTS: dict[str, Any] = {
    "USER_AGENT": f"Gleanery/{version('gleanery')} (sensor data harvester; Scrapy)",
    "ROBOTSTXT_OBEY": True,
    "AUTOTHROTTLE_ENABLED": True,
    "AUTOTHROTTLE_START_DELAY": 1.0,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 4,
    # Jitter would go below a Crawl-delay.
    "DOWNLOAD_DELAY_JITTER": 0.0,
    "DOWNLOAD_TIMEOUT": 35,
    "DOWNLOAD_MAXSIZE": 128 * 2**20,
    "DOWNLOAD_WARNSIZE": 0,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "REFERRER_POLICY": "same-origin",
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "LOG_LEVEL": "WARNING",
    "FEED_EXPORT_ENCODING": "utf-8",
}

# For the spiders made from source files, which report their own failures.
SOURCE_DEFAULTS: dict[str, Any] = {
    # Many APIs answer Scrapy's preference for HTML with a page that documents them.
    "DEFAULT_REQUEST_HEADERS": {"Accept": "*/*", "Accept-Encoding": "gzip"},
    # On a sensor's page, a refresh means "look again later".
    "METAREFRESH_ENABLED": False,
    "DOWNLOADER": "crawler.downloads.retry.downloader.WatchedDownloader",
    "RETRY_TIMES": 5,
}

# A link must not be able to read a local file.
NO_HANDLERS: dict[str, Any] = {"file": None, "data": None, "ftp": None, "s3": None}

MIDDLEWARES: dict[str, int | None] = {
    "crawler.downloads.boundary.OwnHosts": 60,
    "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
    "crawler.downloads.politeness.Robots": 100,
    "crawler.downloads.politeness.Pace": 120,
    "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
    "crawler.downloads.retry.middleware.Retry": 550,
    "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": None,
    "crawler.downloads.decoding.Decoding": 590,
    # After the cookies and before the proxy.
    "crawler.downloads.boundary.Boundary": 720,
    "crawler.downloads.rationing.Rationing": 950,
}

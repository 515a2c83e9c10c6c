"""Renders pages in headless Chromium. Selenium is imported only once a browser has to start."""

from crawler.browser.executables import BrowserMissing, Executables, find_browser
from crawler.browser.model import BrowserOptions, Snapshot, Visit
from crawler.browser.pool import BrowserPool, Tab

__all__ = [
    "BrowserMissing",
    "BrowserOptions",
    "BrowserPool",
    "Executables",
    "Snapshot",
    "Tab",
    "Visit",
    "find_browser",
]

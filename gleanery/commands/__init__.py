"""Scrapy commands that Gleanery replaces. In a project without the add-on, they act as Scrapy's own."""

from scrapy.settings import BaseSettings


def is_attached(settings: BaseSettings) -> bool:
    addons = [addon for addon, order in settings.getdict("ADDONS").items() if order is not None]
    return any(
        (addon if isinstance(addon, str) else addon.__module__).startswith("gleanery.") for addon in addons
    )

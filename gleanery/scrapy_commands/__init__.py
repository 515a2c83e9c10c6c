"""Scrapy commands that Gleanery replaces. In a project without the add-on, they act as Scrapy's own."""

import sys

from scrapy.settings import BaseSettings
from scrapy.utils.project import inside_project


def require_project(command: str) -> None:
    """Scrapy sees to this for its own commands, but not for those of another package."""
    if not inside_project():
        print(
            f"The {command} command is not available from this location. "
            "Go to a Scrapy project, or make a harvest folder with `gleanery init DIR`.",
            file=sys.stderr,
        )
        raise SystemExit(2)


def is_attached(settings: BaseSettings) -> bool:
    addons = [addon for addon, order in settings.getdict("ADDONS").items() if order is not None]
    return any(
        (addon if isinstance(addon, str) else addon.__module__).startswith("gleanery.") for addon in addons
    )

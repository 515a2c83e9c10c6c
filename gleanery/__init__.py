"""Harvest sensor data into clean SQL tables. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gleanery.addon import Addon
    from gleanery.api import check, preview, run
    from gleanery.matching.frames import Deduped, dedup
    from gleanery.stored.raw_pages import prune, reclean
    from gleanery.windows.query import window
    from gleanery.windows.result import Window
    from pipelines.errors import GleaneryError, SourceBusy, SourceError
    from pipelines.items.preview import Preview
    from pipelines.reclean.pruning import Pruned
    from pipelines.reclean.report import Recleaned
    from pipelines.runs.report import RunReport

__all__ = [
    "Addon",
    "Deduped",
    "GleaneryError",
    "Preview",
    "Pruned",
    "Recleaned",
    "RunReport",
    "SourceBusy",
    "SourceError",
    "Window",
    "check",
    "dedup",
    "preview",
    "prune",
    "reclean",
    "run",
    "window",
]

# Imported on first use, so that `gleanery --help` does not wait for Scrapy and polars.
_HOMES = {
    "Addon": "gleanery.addon",
    "Deduped": "gleanery.matching.frames",
    "GleaneryError": "pipelines.errors",
    "Preview": "pipelines.items.preview",
    "Pruned": "pipelines.reclean.pruning",
    "Recleaned": "pipelines.reclean.report",
    "RunReport": "pipelines.runs.report",
    "SourceBusy": "pipelines.errors",
    "SourceError": "pipelines.errors",
    "Window": "gleanery.windows.result",
    "check": "gleanery.api",
    "dedup": "gleanery.matching.frames",
    "preview": "gleanery.api",
    "prune": "gleanery.stored.raw_pages",
    "reclean": "gleanery.stored.raw_pages",
    "run": "gleanery.api",
    "window": "gleanery.windows.query",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gleanery' has no attribute {name!r}")
    import_module("gleanery.shared_names").share("pipelines", "cleaning")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__

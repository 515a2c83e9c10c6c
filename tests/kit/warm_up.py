"""What the fork server does once, so that no process forked from it has to.

It installs no reactor and gives polars no work, since neither an event loop nor threads survive a fork.
"""

import gc
import importlib.metadata
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

PACKAGES = ("gleanery", "crawler", "pipelines", "cleaning")
LIBRARIES = """
    scrapy.core.downloader.contextfactory scrapy.core.downloader.handlers.http11 scrapy.cmdline scrapy.crawler
    scrapy.statscollectors scrapy.logformatter scrapy.dupefilters scrapy.squeues scrapy.pqueues
    scrapy.pipelines.files twisted.internet.asyncioreactor protego tldextract
    polars sqlalchemy sqlalchemy.dialects.sqlite sqlalchemy.dialects.postgresql sqlalchemy.dialects.mysql
    lxml.html bs4 typer rich.console rich.table selenium.webdriver.remote.webdriver websocket
""".split()  # noqa: SIM905
IF_INSTALLED = ["alembic.command", "psycopg", "pymysql"]
SCRAPY_COMPONENTS = ["DOWNLOADER_MIDDLEWARES_BASE", "SPIDER_MIDDLEWARES_BASE", "EXTENSIONS_BASE"]
# These act when they are imported, as Dask does, or are not modules to import at all.
NOT_AHEAD = ("__main__", "gleanery.settings", "gleanery.crawls.child_main", ".migrations.", ".cluster.")


def warm_up():
    gc.disable()
    # No package is installed while the tests run, and each crawl would read the metadata of all.
    for name in ("entry_points", "version"):
        setattr(importlib.metadata, name, cache(getattr(importlib.metadata, name)))
    _import_libraries()
    _import_gleanery()
    _use_once()
    assert "twisted.internet.reactor" not in sys.modules
    threads = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
    assert "polars-0\n" not in threads, "a module gives polars work as it is imported"
    gc.freeze()
    gc.enable()


def _import_libraries():
    for name in LIBRARIES:
        import_module(name)
    for name in IF_INSTALLED:
        with suppress(ImportError):
            import_module(name)
    defaults = import_module("scrapy.settings.default_settings")
    for table in SCRAPY_COMPONENTS:
        for component in getattr(defaults, table):
            import_module(component.rpartition(".")[0])
    list(import_module("scrapy.utils.misc").walk_modules_iter("scrapy.commands"))
    importlib.metadata.entry_points(group="scrapy.commands")
    import_module("scrapy.utils.versions").get_versions()


def _import_gleanery():
    root = Path(import_module("gleanery").__file__).parents[1]
    for path in sorted(path for package in PACKAGES for path in (root / package).rglob("*.py")):
        name = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
        if not any(part in name for part in NOT_AHEAD):
            with suppress(Exception):  # the process that needs it will then say what is wrong
                import_module(name)


def _use_once():
    from cleaning.units import conversion
    from pipelines.store.database import Database

    for model in _kinds_of(import_module("pydantic").BaseModel):
        model.model_rebuild(raise_errors=False)
    conversion("degF", "degC")
    with tempfile.TemporaryDirectory() as folder:
        Database(Path(folder, "first.db")).close()


def _kinds_of(base):
    for kind in base.__subclasses__():
        if kind.__module__.startswith(PACKAGES):
            yield kind
        yield from _kinds_of(kind)

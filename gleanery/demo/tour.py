"""The demo from start to end."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from crawler.browser import BrowserMissing
from gleanery import api
from gleanery.crawls.telling import tell
from gleanery.demo.findings import print_findings
from gleanery.demo.folder import prepare
from gleanery.demo.site import serving
from gleanery.report.command import write_report
from pipelines.runs.report import RunReport

_INSTALL = "On Debian: `sudo apt-get install chromium chromium-driver`."


def run_demo(folder: Path) -> int:
    """Return the exit code. A browser that is missing or broken is no failure."""
    prepare(folder)
    # Named outright, so that GLEANERY_DB cannot lead made-up readings into a real database.
    database = folder / "gleanery.db"
    is_rerun = database.exists()
    with serving() as site, _no_proxy():
        print(f"Harvesting a made-up waterworks, served at {site}:")
        print("an API (pumps), a table page (weather) and a script-built page (tanks).\n", flush=True)
        for name in ("pumps", "weather"):
            if code := tell(_harvest(name, database, site)):
                return code
        _harvest_in_browser(database, site)
    if is_rerun:
        print("\nThe demo has run here before, so rows that were stored then count as duplicates.")
    print_findings(database)
    print(f"\nThe files in {folder / 'sources'} did all this. For your own: `gleanery init DIR`.")
    _report(database)
    return 0


def _harvest(name: str, database: Path, site: str) -> RunReport:
    report = api.run(name, folder=database.parent, db=database, params={"site": site})
    return replace(report, notes=())  # they tell of the rejected rows, which are shown later


def _harvest_in_browser(database: Path, site: str) -> None:
    try:
        report = _harvest("tanks", database, site)
    except BrowserMissing:
        print(f"tanks: left out, since it needs Chromium and its driver.\n{_INSTALL}")
        return
    if report.complete or report.seen:
        tell(report)
    else:
        print("tanks: left out, since Chromium could not load it.", *report.problems, sep="\n")


def _report(database: Path) -> None:
    page = database.with_name("report.html")
    write_report([], page, db=str(database.resolve()), folder=database.parent)
    print(f"\nFor the charts, open {page} in a browser. `gleanery report` writes such a page.")


@contextmanager
def _no_proxy() -> Iterator[None]:
    """A proxy from the environment could not reach this machine's loopback."""
    before = os.environ.get("no_proxy")
    os.environ["no_proxy"] = "*"
    try:
        yield
    finally:
        if before is None:
            del os.environ["no_proxy"]
        else:
            os.environ["no_proxy"] = before

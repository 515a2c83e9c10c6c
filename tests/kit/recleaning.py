"""Harvests without Scrapy, and what a database then holds."""

import json
from datetime import datetime

import gleanery
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.runs.run import Run
from pipelines.source.folder import Folder

SOURCE = """
url: http://example.org/data
columns:
  device: {from: d}
  time: {from: t, type: time}
  temp: {from: v, type: float}
key: [device, time]
"""
FETCHED = datetime(2026, 1, 1)


def with_parts(*hosts, source=SOURCE):
    parts = json.dumps([{"url": f"http://{host}.test"} for host in hosts])
    return source.replace("url: http://example.org/data", f"parts: {parts}")


def readings(*values, start=0, device="a", field="v", **more):
    return [
        {"d": device, "t": f"2025-03-01T{at // 60:02}:{at % 60:02}:00Z", field: value, **more}
        for at, value in enumerate(values, start)
    ]


def page(rows, url="http://example.org/data", **details):
    body = rows if isinstance(rows, bytes) else json.dumps(rows).encode()
    return {"url": url, "body": body, "fetched": FETCHED, **details}


def run(harvest, *pages, name="s"):
    """One run, a page to a transaction. A page is what `page` returns, or just its rows."""
    file = Folder(harvest.path).load(name)
    begun, waiting = Run(harvest.database, name, file), []
    pages = [Page(**(entry if isinstance(entry, dict) else page(entry))) for entry in pages]
    for one, following in zip(pages, [*pages[1:], None], strict=True):
        waiting.append(Reader(file.source.each_part[one.part - 1]).read(one))
        if batch := begun.clean(waiting, may_wait=bool(following and following.part == one.part)):
            begun.write(batch)
            waiting = []
    begun.settle()
    return begun.finish()


def reclean(harvest, name="s", **options):
    return gleanery.reclean(name, folder=harvest.path, db=harvest.url, **options)


def prune(harvest, *names, **options):
    return gleanery.prune(*names, folder=harvest.path, db=harvest.url, **options)


def tally(report):
    return report.added, report.removed, report.changed, report.unchanged


def table(harvest, *more, name="s"):
    names = ", ".join(
        f'"{column}"' for column in [*Folder(harvest.path).load(name).source.columns, "_flags", *more]
    )
    return sorted(harvest.rows(f'SELECT {names} FROM "{name}"'), key=repr)


def story(harvest, name="s"):
    """All that a fresh harvest of the same pages must have too. Records are in order for each row."""
    removed = harvest.rows(
        'SELECT reason, "row", fetch_id, place, raw, kept, detail FROM gleanery_removed'
        " WHERE source = ? ORDER BY id",
        name,
    )
    changes = harvest.rows(
        'SELECT fetch_id, place, "column", run, "row", "before", "after", rule FROM gleanery_changes'
        " WHERE source = ? ORDER BY id",
        name,
    )
    return {
        "rows": table(harvest, "_fetch", "_place", name=name),
        "removed": sorted(removed, key=lambda record: (record[0], record[1] or repr(record[2:4]))),
        "changes": sorted(changes, key=lambda record: record[:3]),
        "columns": sorted(harvest.rows("SELECT * FROM gleanery_columns WHERE source = ?", name)),
    }


def everything(harvest, name="s"):
    kinds = ("runs", "fetches", "removed", "changes", "columns", "sources", "positions", "known_pages")
    tables = (name, *(f"gleanery_{kind}" for kind in kinds))
    return {table: sorted(harvest.rows(f'SELECT * FROM "{table}"'), key=repr) for table in tables}

"""What the tests of the three databases share."""

import json
from contextlib import closing, contextmanager

from kit import databases

SOURCE = """
url: {url}
columns: {{device: {{}}, time: {{type: time, format: epoch_s}}, temp: {{type: float}}}}
key: [device, time]
"""
READINGS = SOURCE.format(url="http://example.org/data")
PAGED = SOURCE + "rows: items\nnext: next\nsettings: {{ROBOTSTXT_OBEY: false}}\n"


def readings(*rows):
    return json.dumps([{"device": device, "time": second, "temp": temp} for device, second, temp in rows])


def serve_pages(site, count, *, rows=5, before=lambda number: None, path="/data"):
    """Return a source file. `before` is called with each page's number, from 0, before it is sent."""

    def page(asked):
        before(number := int(asked.query.get("page", 0)))
        items = [{"device": f"d{n % 5}", "time": 10**9 + number * rows + n, "temp": n} for n in range(rows)]
        return {"items": items, "next": f"{path}?page={number + 1}" if number + 1 < count else None}

    site[path] = page
    return PAGED.format(url=site.url + path)


def count(harvest, table="s"):
    has_table = table in databases.tables(harvest.url)
    return harvest.column(f"SELECT count(*) FROM {table}")[0] if has_table else 0


@contextmanager
def running(harvest, name="s", *arguments, **options):
    with harvest.start("scrapy", "crawl", name, *arguments, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def ended(process, seconds=60):
    """Return the exit code and the lines of standard error."""
    _, errors = process.communicate(timeout=seconds)
    assert "Traceback" not in errors, errors
    return process.returncode, errors.splitlines()


@contextmanager
def locked(harvest, table="s"):
    """Keep every other connection from writing to the table."""
    statements = {
        "sqlite": ["BEGIN EXCLUSIVE"],
        "postgres": ["BEGIN", f"LOCK TABLE {table} IN EXCLUSIVE MODE"],
        "mariadb": [f"LOCK TABLES {table} READ"],
    }
    with closing(databases.connect(harvest.url)) as connection:
        for statement in statements[harvest.kind]:
            connection.cursor().execute(statement)
        yield

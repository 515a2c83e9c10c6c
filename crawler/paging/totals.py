"""`expect.total`: the number of rows that the server says there are."""

import re

from crawler.walks.fetcher import Fetched
from pipelines.errors import PageError
from pipelines.formats.base import ABSENT, excerpt


def totals_after(fetched: Fetched, path: str, totals: list[int]) -> list[int]:
    """Return the first total and the latest. Some servers give one on the first page only."""
    if fetched.page.problem or fetched.response is None:
        return totals
    try:
        found = fetched.document.find(path) if fetched.document else None
    except PageError:
        found = ABSENT
    if found in (ABSENT, None) and (header := fetched.response.headers.get(path)):
        found = header.decode("latin-1")
    digits = re.sub(r"[\s,'’]", "", found) if isinstance(found, str) else ""
    if number := re.fullmatch(r"\D*(\d{1,18})(?:\.0)?\D*", digits):
        return [*totals[:1], int(number[1])]
    if fetched.count and not totals:
        said = f'is "{excerpt(found, 60)}", not one number' if isinstance(found, str) else "has no number"
        fetched.fail(f'"{path}" in `expect.total` {said}.')
    return totals


def shortfall(rows: int, totals: list[int]) -> str | None:
    """Rows may come or go while the pages are fetched, so the lesser total counts."""
    if totals and rows < min(totals):
        return f"{rows:,} rows came, and the server says there are {min(totals):,} (`expect.total`)."
    return None

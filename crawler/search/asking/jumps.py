"""A site may answer a query that has a single match by a redirect to that row's own page."""

import re
from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

from crawler.search.asking.no_rows import Wording
from crawler.search.model import Answer
from crawler.walks.fetcher import Fetched


def landing_of(fetched: Fetched) -> str | None:
    """Return the part of the site to which a redirect has led: `/item/*` for `/item/7`."""
    if not fetched.page.final_url:
        return None
    path = urlsplit(fetched.final_url).path.rstrip("/")
    folder = path.rpartition("/")[0]
    return f"{folder}/*" if folder else re.sub(r"\d+", "*", path)


def names_a_row(url: str) -> bool:
    """The address of a page for "nothing found" has no number of its own."""
    address = urlsplit(url)
    return bool(re.search(r"\d", address.path) or re.search(r"(?i)(id|no|nr|code)=\w*\d", address.query))


class ShownRows:
    """The rows of this run's answers, by which the one behind a jump may be recognised."""

    def __init__(self) -> None:
        self._columns: Sequence[str] = ()
        self._rows: dict[str, tuple[str | None, ...]] = {}

    def add(self, answer: Answer) -> None:
        self._columns = list(answer.cells)
        self._rows.update(zip(answer.ids, zip(*answer.cells.values(), strict=True), strict=False))

    def behind(self, url: str, wording: Wording, keyword: str) -> Answer | None:
        """The address must have its key. As that may be chance, its cells must fit the page or keyword."""
        address, text = urlsplit(url), " ".join(wording.lines).casefold()
        parts = re.split(r"[/&=]|\.[a-z]+$", address.path) + re.split(r"[&=]", address.query)

        def fits(name: str) -> bool:
            cells = [cell.casefold() for cell in self._rows[name] if cell and cell != name]
            has_keyword = bool(keyword) and any(keyword.casefold() in cell for cell in cells)
            return has_keyword or (bool(cells) and all(cell in text for cell in cells))

        found = [name for name in set(map(unquote, parts)) if name in self._rows and fits(name)]
        if len(found) != 1:
            return None
        cells = zip(self._columns, self._rows[found[0]], strict=True)
        return Answer(found, {column: [cell] for column, cell in cells})

"""Finds a row among the rejected ones, which have no key to look it up by."""

import json

from pipelines.store.bookkeeping.audit_log import AuditLog, Record
from pipelines.story.pages import Pages
from pipelines.story.wanted import Wanted

# Of the pages with rejected rows, the latest are read again.
SEARCHED_PAGES = 100
_CANDIDATES = 1_000


def rejections(wanted: Wanted, audit: AuditLog, pages: Pages) -> list[Record]:
    """Return its records, the latest first."""
    pieces = [json.dumps(word, ensure_ascii=False)[1:-1] for word in wanted.words.values()]
    # In any page, a pruned one too, the row is found by the text that it had.
    alike = audit.rejected_with(pieces, _CANDIDATES)
    if found := [record for record in alike if _has_words(record["raw"], wanted)]:
        return found
    likely = dict.fromkeys(record["fetch_id"] for record in alike)
    for number in [*likely][:SEARCHED_PAGES] + audit.fetches_with_rejections(SEARCHED_PAGES):
        fetch = audit.fetch(number)
        places = set(pages.places_of(wanted, fetch)) if fetch else set()
        if places and (
            found := [record for record in audit.rejected_in(number) if record["place"] in places]
        ):
            return found
    return []


def _has_words(raw: str, wanted: Wanted) -> bool:
    try:
        waiting, cells = [json.loads(raw, parse_int=str, parse_float=str)], set()
    except (ValueError, RecursionError):
        return False
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        else:
            cells.add(str(value or "").strip())
    return {word.strip() for word in wanted.words.values()} <= cells

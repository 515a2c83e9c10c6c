"""What the store knows of earlier fetches, and how a server is asked whether a page has changed since."""

import asyncio
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from scrapy.http import Response

from pipelines.errors import StoreError
from pipelines.pages.known_pages import KnownPage
from pipelines.source.secrets import Secrets
from pipelines.store.bookkeeping.stored_pages import StoredPages
from pipelines.store.source_store import SourceStore

_CONDITIONS = {"etag": "if-none-match", "last-modified": "if-modified-since"}
_LONGEST_VALIDATOR = 500


class Memory:
    # None in a preview, and where every row must be read.
    store: SourceStore | StoredPages | None = None

    def recall(self, request: str | None) -> KnownPage | None:
        known = self.store.known_pages.get(request) if self.store and request else None
        # Paging tells the end of a table by a lone malformed row, for which it needs the row.
        return known if known and (known.seen > 1 or not known.rejected) else None

    async def body_of(self, known: KnownPage) -> bytes | None:
        assert self.store
        try:
            return await asyncio.to_thread(self.store.raw_page, known.hash)
        except StoreError:
            return None


def conditions(known: KnownPage) -> dict[str, str]:
    return {
        header: known.validators[name] for name, header in _CONDITIONS.items() if name in known.validators
    }


def validators_of(response: Response, final_url: str | None, secrets: Secrets) -> dict[str, str]:
    texts = {name: (response.headers.get(name) or b"").decode("latin-1") for name in (*_CONDITIONS, "date")}
    modified, sent = _time(texts["last-modified"]), _time(texts.pop("date")) or datetime.now(UTC)
    # It tells whole seconds, so the page could change again without a sign.
    if not modified or sent - modified < timedelta(seconds=1):
        del texts["last-modified"]
    usable = {
        name: text
        for name, text in texts.items()
        if 0 < len(text) <= _LONGEST_VALIDATOR and text.isascii() and secrets.hide(text) == text
    }
    return usable | ({"final_url": final_url} if usable and final_url else {})


def _time(text: str) -> datetime | None:
    try:
        time = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)

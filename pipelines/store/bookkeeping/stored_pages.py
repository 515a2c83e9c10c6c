"""A source's known pages as they stand now, for a process that fetches for another's run."""

from pipelines.store.address import Address
from pipelines.store.bookkeeping.known_pages import load_known_pages
from pipelines.store.bookkeeping.raw_pages import raw_page
from pipelines.store.database import Database


class StoredPages:
    """They may go out of date, which does no harm: the writer looks again before it passes one over."""

    def __init__(self, address: Address, name: str) -> None:
        self._database = Database(address, only_reads=True)
        with self._database.reading() as connection:
            self.known_pages = load_known_pages(connection, name)

    def raw_page(self, digest: str) -> bytes | None:
        with self._database.reading() as connection:
            return raw_page(connection, digest)

"""The unlisted hosts that a page asked for scripts or data. They were refused, and may have had its rows."""

import logging
from functools import cache

from crawler.browser.visiting.gate import origin, shown

logger = logging.getLogger(__name__)

_MOST_NAMED = 10


class OtherHosts:
    def __init__(self) -> None:
        self._examples: dict[str, str] = {}
        # A click or a scroll asked one of them for data.
        self.hold_more_rows = False

    def __bool__(self) -> bool:
        return bool(self._examples)

    def note(self, url: str, *, was_for_more_rows: bool = False) -> None:
        if len(self._examples) < _MOST_NAMED:
            # A new map, since the browser's thread may be reading.
            self._examples = {origin(url)[1]: shown(url)} | self._examples
        self.hold_more_rows |= was_for_more_rows

    def advice(self) -> str:
        hosts = ", ".join(sorted(self._examples))
        return hosts and f"Its requests to other hosts were refused. To allow them, add `hosts: [{hosts}]`."

    def warn(self) -> None:
        for host, url in self._examples.items():
            _warn_once(host, url)


@cache
def _warn_once(host: str, url: str) -> None:
    logger.warning("The page's request to %s was refused. If the rows need it, add `hosts: [%s]`.", url, host)

"""What goes into the browser pool and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from crawler.browser.executables import Executables
from pipelines.source.secrets import Secrets

INVALID_FORM = "The browser does not let the form be sent:"


@dataclass(frozen=True)
class BrowserOptions:
    executables: Executables
    size: int
    user_agent: str
    timeout: float  # seconds for each load, click or scroll step
    proxy: str | None = field(repr=False)
    verify_certificates: bool
    max_bytes: int  # of one snapshot; 0 means no limit, as in Scrapy
    authorities: tuple[str, ...] = ()  # certificates to trust beside the browser's own, in base64


@dataclass(frozen=True)
class Filling:
    """A form to fill in and send, once the page has loaded."""

    form: int  # its place in the page
    values: Mapping[str, list[str]] = field(repr=False)  # by a field's name, or else its id
    button: int | None  # its place among the form's submit buttons


@dataclass(frozen=True)
class Visit:
    url: str
    rows: str | None  # CSS of the rows or of their table
    wait: str | None  # CSS that must appear
    scroll: bool
    click: str | None  # CSS of the next or load-more button
    hosts: frozenset[str]  # where the page and its requests may go
    headers: Mapping[str, str] = field(repr=False)  # sent to the origin of `url` alone
    cookies: Mapping[str, str] = field(repr=False)
    secrets: Secrets = field(default_factory=lambda: Secrets({}), repr=False)  # these too
    timeout: float | None = None  # in place of that in the options
    filling: Filling | None = None

    def before_filling(self) -> "Visit":
        """Return the visit that waits for a form, and not for its results."""
        return replace(self, rows="form", wait=None, scroll=False, click=None)


@dataclass(frozen=True)
class Snapshot:
    url: str
    html: str
    status: int
    headers: Mapping[str, str] = field(default_factory=dict)  # of an error status, for how long to wait


@dataclass(frozen=True)
class Stop:
    """A snapshot on the way through a visit."""

    snapshot: Snapshot
    digest: str  # of its rows, to know it again after a crash
    last: bool


class Crashed(Exception):
    """The browser, its driver or the tab died. A new browser may do better."""

"""Where the database is."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from pipelines.errors import GleaneryError

DEFAULT_FILE = "gleanery.db"

# Whatever driver a URL names, these are the ones that Gleanery uses.
_DRIVERS = {
    "postgresql": "postgresql+psycopg",
    "postgres": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
}
_FORMS = "Write sqlite:///FILE, postgresql://USER:PASSWORD@HOST/NAME or mysql://USER:PASSWORD@HOST/NAME."
# Taken for a path, such a text would become a file with a password in its name.
_MEANT_FOR_SERVER = re.compile(
    r"(?:^|/)(?:postgres|mysql|mariadb)[\w+]*:|\b(?:dbname|password)=|:[^/\\]*@.*/", re.IGNORECASE
)


@dataclass(frozen=True)
class Server:
    """A database on a server. Its text has no password. Linked files count from `folder`."""

    url: URL = field(repr=False)
    label: str
    folder: Path

    def __str__(self) -> str:
        return self.label

    def text(self, *, with_password: bool) -> str:
        """Return it as `--db` takes it."""
        url = self.url
        if not with_password:
            query = {key: value for key, value in url.query.items() if "pass" not in key.lower()}
            url = URL.create(url.drivername, url.username, None, url.host, url.port, url.database, query)
        return url.render_as_string(hide_password=False)


Address = Path | Server


def database_address(address: str, folder: Path) -> Address:
    """Read `--db`: a URL, or the path of a SQLite file, which counts from the harvest folder."""
    if "://" not in address and not _MEANT_FOR_SERVER.search(address):
        return folder / Path(address or DEFAULT_FILE).expanduser()
    try:
        url = make_url(address.strip())
    except (ArgumentError, ValueError):
        raise GleaneryError(f"The database address is not a URL. {_FORMS}") from None
    kind = url.get_backend_name().lower()
    if kind in _DRIVERS:
        return _server(url, kind, folder)
    if kind != "sqlite":
        raise GleaneryError(f'Gleanery cannot store into "{kind}". {_FORMS}')
    if url.host or not url.database or url.database == ":memory:":
        raise GleaneryError("The database must be a file: sqlite:///relative.db or sqlite:////absolute.db.")
    return folder / Path(url.database).expanduser()


def _server(url: URL, kind: str, folder: Path) -> Server:
    # The parser ends a password at its first @, and the rest of it would show up as the host.
    if any("@" in part for part in (url.host or "", url.database or "", *url.query)):
        raise GleaneryError("The database address has an @ too many. In a password, write it as %40.")
    if url.port is not None and not 0 < url.port < 2**16:
        raise GleaneryError("The port in the database address is not between 1 and 65535.")
    if _DRIVERS[kind].startswith("mysql") and not url.database:
        raise GleaneryError(f"The database address ends without a name. Write {kind}://USER@HOST/NAME.")
    shown = URL.create(kind, url.username, None, url.host, url.port, url.database)
    return Server(url.set(drivername=_DRIVERS[kind]), shown.render_as_string(), folder.resolve())

"""What a page that is passed around must not tell: secrets, and keys or passwords in plain text."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from gleanery.stored.subjects import Subject
from pipelines.source.secrets import Secrets
from pipelines.source.templates import secrets_in

_LOGIN = re.compile(r"(?<=://)[^\s/?#]*:[^\s/?#]*@")
# A key that was written into a source file was stored as it is. `${NAME}` stands for one that was not.
_KEY = re.compile(
    r"""(?ix) ( [?&;] (?: [\w.-]* (?:key|token|secret|passw(?:or)?d|signature|credential|auth) [\w.-]*
    | pass | pwd | sig | appid | code ) = ) (?! \$\{ ) [^\s&\#"']*[^\s&\#"':,.]"""
)
# These are hidden wherever they stand, so the names are fewer: a `station_key` is data.
_NAMES_A_KEY = re.compile(r"(?i)(?:(?:^|api|access|app|read)[_-]?key|token|secret|password|authorization)$")
_SHORTEST_KEY = 8


class Discretion:
    def __init__(self, subjects: Iterable[Subject]) -> None:
        files = [subject.file.yaml.data for subject in subjects if subject.file]
        names = {name for file in files for name in secrets_in(file)}
        values = {name: os.environ.get(name, "").strip("\r\n") for name in sorted(names)}
        self._secrets = Secrets({name: value for name, value in values.items() if value})
        written = {form for key in _written_keys(files) for form in (key, quote(key, safe=""))}
        self._written = sorted(written, key=len, reverse=True)

    def hide(self, text: str) -> str:
        text = self._secrets.hide(text)
        for key in self._written:
            text = text.replace(key, "***")
        return _KEY.sub(r"\1***", _LOGIN.sub("***@", text))


def _written_keys(data: Any, name: str = "", *, is_sent: bool = False) -> Iterator[str]:
    """Yield those that source files send as they stand. A server may echo one in a row or an error."""
    if isinstance(data, dict):
        for inner, value in data.items():
            if is_sent or inner != "columns":
                sends = is_sent or inner in ("headers", "params", "body", "login")
                yield from _written_keys(value, str(inner), is_sent=sends)
    elif isinstance(data, list):
        for value in data:
            yield from _written_keys(value, name, is_sent=is_sent)
    elif is_sent and isinstance(data, str) and _NAMES_A_KEY.search(name):
        key = data.removeprefix("Bearer ").removeprefix("Basic ")
        if len(key) >= _SHORTEST_KEY and "{" not in key:
            yield key

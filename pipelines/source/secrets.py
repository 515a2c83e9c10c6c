"""Secrets: taken from the environment, and replaced by `${NAME}` in whatever is stored or logged."""

import html
import json
import re
from collections.abc import Mapping
from urllib.parse import quote, quote_plus

# From this length on, a secret is replaced wherever it stands. A shorter one could be part of a reading.
_UNMISTAKABLE = 12
_SHORTEST_WORD = 6


class Secrets:
    def __init__(self, values: Mapping[str, str]) -> None:
        self.values: dict[str, str] = {}
        self._rules: list[tuple[bytes, re.Pattern[bytes], bytes]] = []
        for name, value in values.items():
            self.add(name, value)

    def add(self, name: str, value: str) -> None:
        self.values[name] = value
        in_json = json.dumps(value)[1:-1]
        in_url = quote(value, safe="", errors="surrogateescape")
        spellings = {value, in_json, in_json.replace("/", "\\/"), html.escape(value), in_url}
        spellings |= {in_url.replace("%2F", "/"), quote_plus(value, errors="surrogateescape")}
        spellings.add(re.sub(r"%..", lambda escape: escape[0].lower(), in_url))
        for spelling in spellings:
            text = spelling.encode(errors="surrogateescape")
            pattern = re.compile(_surroundings(value) % re.escape(text))
            self._rules.append((text, pattern, b"${%s}" % name.encode()))
        self._rules.sort(key=lambda rule: -len(rule[0]))

    def hide_in_bytes(self, data: bytes) -> bytes:
        for text, pattern, placeholder in self._rules:
            if text in data:
                data = pattern.sub(placeholder, data)
        return data

    def hide(self, text: str) -> str:
        return self.hide_in_bytes(text.encode(errors="backslashreplace")).decode()


def _surroundings(secret: str) -> bytes:
    if len(secret) >= _UNMISTAKABLE and not secret.isdecimal():
        return b"%s"
    if len(secret) >= _SHORTEST_WORD and not re.fullmatch(r"[\d.+-]+", secret):
        return rb"(?<![A-Za-z0-9])%s(?![A-Za-z0-9])"
    # Indistinguishable from data, except as a parameter's value or a URL's password.
    return rb"(?:(?<==)|(?<=:)(?=[^\s@/\",]+@))%s(?![\w.])"

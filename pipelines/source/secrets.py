"""Secrets: taken from the environment, and replaced by `${NAME}` in whatever is stored or logged."""

import html
import json
import re
from collections.abc import Collection, Mapping
from urllib.parse import quote

# From this length on, a secret is replaced wherever it stands. A shorter one could be part of a reading.
_UNMISTAKABLE = 12
_SHORTEST_WORD = 6


class Secrets:
    def __init__(self, values: Mapping[str, str]) -> None:
        self.values: dict[str, str] = {}
        self._received: dict[str, str] = {}
        self._rules: list[tuple[int, bytes, re.Pattern[bytes], bytes]] = []
        for name, value in values.items():
            self.values[name] = value
            self._learn(name, value)

    def add_received(self, name: str, value: str) -> None:
        """Also hide a token that was made from the secrets, or given in return for them."""
        if self._received.get(name) != value:
            self._received[name] = value
            self._learn(name, value)

    def _learn(self, name: str, value: str) -> None:
        # Looking for a part that no escaping changes is far quicker than trying the pattern.
        plain_part = max(re.findall(r"[A-Za-z0-9]*", value), key=len).encode()
        pattern = re.compile(_surroundings(value) % b"".join(map(_spellings, value)))
        self._rules.append((len(value), plain_part, pattern, b"${%s}" % name.encode()))
        self._rules.sort(key=lambda rule: -rule[0])

    def hide_in_bytes(self, data: bytes) -> bytes:
        for _, plain_part, pattern, placeholder in self._rules:
            if plain_part in data:
                data = pattern.sub(placeholder, data)
        return data

    def hide(self, text: str) -> str:
        return self.hide_in_bytes(text.encode(errors="backslashreplace")).decode()

    def hide_in_url(self, url: str) -> str:
        """Like `hide`, but a step of the path is a secret however short it is."""
        hidden = self.hide(url)
        for name, value in self.values.items():
            step = re.escape(quote(value, safe="", errors="surrogateescape"))
            hidden = re.sub(rf"(?<=[^/]/){step}(?![^/?#.])", f"${{{name}}}", hidden)
        return hidden

    def are_in(self, data: bytes) -> bool:
        return self.hide_in_bytes(data) != data

    def restore(self, text: str, names: Collection[str], *, url: bool) -> str:
        """Undo `hide` for the named secrets and the received ones."""
        known = self._received | {name: self.values[name] for name in names}

        def value(match: re.Match[str]) -> str:
            if match[1] not in known:
                return match[0]
            return quote(known[match[1]], safe="") if url and match.start() else known[match[1]]

        return re.sub(r"\$\{(\w+)\}", value, text)


def _spellings(character: str) -> bytes:
    """Return a pattern for the character in a URL, JSON or HTML. Servers differ in which ones they escape."""
    plain = character.encode(errors="surrogateescape")
    if plain.isalnum():
        return plain
    code, in_url = ord(character), "".join(f"%{byte:02x}" for byte in plain)
    escapes = [in_url, in_url.replace("%", "%25"), json.dumps(character)[1:-1], f"\\u{code:04x}"]
    escapes += [html.escape(character), f"&#{code};", f"&#{code:03};", f"&#x{code:x};"]
    escapes += {"/": ["\\/"], " ": ["+"], "'": ["&apos;"]}.get(character, [])
    # Without repeats, which would multiply the ways to fail.
    patterns = [re.escape(text.encode()) for text in dict.fromkeys(escapes) if text != character]
    return b"(?:(?i:%s)|%s)" % (b"|".join(patterns), re.escape(plain))


def _surroundings(secret: str) -> bytes:
    if len(secret) >= _UNMISTAKABLE and not secret.isdecimal():
        return b"%s"
    if len(secret) >= _SHORTEST_WORD and not re.fullmatch(r"[\d.+-]+", secret):
        return rb"(?:(?<![A-Za-z0-9])|(?<=%%[0-9A-Fa-f]{2})|(?<=\\u00..))%s(?![A-Za-z0-9])"
    # Indistinguishable from data, except as a parameter's value or a URL's password.
    return rb"(?:(?<==)|(?<=:)(?=[^\s@/\",]+@))%s(?![\w.])"

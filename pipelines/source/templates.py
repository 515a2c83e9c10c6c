"""Placeholders: `{name}` is a parameter, `${NAME}` a secret, and `{{name}}` the text "{name}"."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

_PLACEHOLDER = re.compile(r"\{(?P<kept>\{\w+\})\}|\$\{(?P<secret>\w+)\}|\{(?P<param>[^\W\d]\w*)\}")


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)


def params_in(value: Any) -> set[str]:
    return {m["param"] for text in texts_in(value) for m in _PLACEHOLDER.finditer(text) if m["param"]}


def secrets_in(value: Any) -> set[str]:
    return {m["secret"] for text in texts_in(value) for m in _PLACEHOLDER.finditer(text) if m["secret"]}


def fill(template: str, params: Mapping[str, str], secrets: Mapping[str, str], *, url: bool = False) -> str:
    """Fill a template in one pass, so that text from a page can never name a secret."""

    def value(match: re.Match[str]) -> str:
        if match["kept"]:
            return match["kept"]
        text = secrets[match["secret"]] if match["secret"] else params[match["param"]]
        # At the very start it is the scheme and host, or the whole address.
        return quote(text, safe="" if match["secret"] else "/:,@") if url and match.start() else text

    return _PLACEHOLDER.sub(value, template)


def fill_secrets(text: str, secrets: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda match: secrets[match["secret"]] if match["secret"] else match[0], text)

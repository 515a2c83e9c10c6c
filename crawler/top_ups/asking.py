"""The requests that ask for one class."""

import json
import re
from collections.abc import Iterator, Mapping
from copy import copy
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from crawler.walks.calls import Call, PageValue, Start, starts_of
from pipelines.source.balance import Class, class_word
from pipelines.source.model import Source
from pipelines.source.secrets import Secrets
from pipelines.source.templates import params_in, secrets_in
from pipelines.source.yaml_file import Plain

_LONGEST_WORD = 200
_JSON_LITERAL = re.compile(r"true|false|-?(?:0|[1-9]\d*)(?:\.\d+)?")


def words_for(value: Class) -> list[str]:
    """A stored class is a server's text, so it may neither name a secret nor lead to another path."""
    word = class_word(value)
    if not isinstance(value, str):
        return [Plain(word)]
    is_plain = word.strip() and word.isprintable() and len(word) <= _LONGEST_WORD
    return [word] if is_plain and not secrets_in(word) and ".." not in word.split("/") else []


def starts_for(part: Source, word: str, secrets: Secrets) -> Iterator["ClassStart"]:
    assert part.balance and part.balance.param
    param = part.balance.param
    params = [_narrowed(choices, param, word) for choices in part.params]
    for url in dict.fromkeys(part.url):
        source = part.model_copy(update={"url": [url], "params": params})
        for start in starts_of(source, secrets):
            yield ClassStart(source, url, start.params, secrets, param, word)


def _narrowed(choices: list[dict[str, str]], param: str, word: str) -> list[dict[str, str]]:
    """Values that are kept together stay together, or rows would get the constants of another class."""
    given = {values[param] for values in choices if param in values}
    if not given:
        return choices
    if word in given:
        return [values for values in choices if values.get(param) == word]
    if len(given) > 1 and any(len(values) > 1 for values in choices):
        return []
    return [values | {param: word} for values in choices]


class ClassStart(Start):
    """The class goes where the paging parameter would: a placeholder, else the query, form or JSON body."""

    def __init__(
        self, source: Source, url: str, params: Mapping[str, str], secrets: Secrets, param: str, word: str
    ) -> None:
        super().__init__(source, url, params, secrets)
        is_literal = isinstance(word, Plain) and _JSON_LITERAL.fullmatch(word)
        self._class_param, self._in_json = param, json.loads(word) if is_literal else word
        in_query = param in dict(parse_qsl(urlsplit(self.address).query, keep_blank_values=True))
        added = self._in_json if isinstance(source.body, dict) and not in_query else word
        self._added = {} if param in params_in(self._templates) else {param: added}

    def call(self, value: PageValue = None) -> Call:
        asking = copy(self)
        asking._since = self._since | self._added
        return Start.call(asking, value)

    def _json(self, template: Any, value: PageValue) -> Any:
        return self._in_json if template == f"{{{self._class_param}}}" else super()._json(template, value)

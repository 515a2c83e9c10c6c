"""A filled form as the request that a browser would send."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import blake2b
from urllib.parse import urlencode, urlsplit

from w3lib.encoding import resolve_encoding

from crawler.browser.model import Filling
from crawler.search.forms.parsing import Control, Form
from crawler.walks.calls import FORM, Call

Pairs = list[tuple[str, str]]

_SEARCHES = re.compile(r"(?i)search|find|query|go\b|show|filter|such|查|搜|检索")
_DOES_ELSE = re.compile(r"(?i)reset|clear|cancel|export|download|delete|save|lucky|重置|清|导出|删")


def button_of(form: Form) -> Control | None:
    """Return the button that a person would press to search."""

    def rank(button: Control) -> tuple[bool, bool]:
        words = f"{button.label} {button.value}"
        return bool(_DOES_ELSE.search(f"{words} {button.name}")), not _SEARCHES.search(words)

    best = min(form.buttons, key=rank, default=None)
    return None if best is None or rank(best) == (True, True) else best


def pairs_of(form: Form, values: Mapping[str, Sequence[str]]) -> Pairs:
    """Return what is sent, in page order. Fields without `values` stay as the page has them."""
    pairs: Pairs = []
    button = button_of(form)
    for control in (control for control in form.controls if control.name):
        name = control.name
        if name in values and control is form.control(name):
            pairs += [(name, value) for value in values[name]]
        elif control is button and name not in values:
            is_image = control.kind == "image"
            pairs += [(f"{name}.x", "1"), (f"{name}.y", "1")] if is_image else [(name, control.value)]
        else:
            pairs += [(name, value) for value in control.defaults]
    return pairs + [(name, v) for name, own in values.items() if not form.control(name) for v in own]


def codec_of(form: Form) -> str:
    # Pages that say GBK are read as GB18030, whose longer codes their servers do not know.
    if re.fullmatch(r"(?i)(x-)?gb[-_]?(k|2312.*)|chinese|cp936", form.encoding):
        return "gbk"
    codec = resolve_encoding(form.encoding) or "utf-8"
    return "utf-8" if codec.startswith("utf") else codec


def can_write(form: Form, text: str) -> bool:
    codec = codec_of(form)
    return text.encode(codec, "replace").decode(codec, "replace") == text


def call_for(form: Form, values: Mapping[str, Sequence[str]], base: Call) -> Call:
    """`base` is a GET of the form's action, with the source's headers."""
    pairs, codec = pairs_of(form, values), codec_of(form)
    query = urlencode(pairs, encoding=codec, errors="xmlcharrefreplace")
    if form.method == "GET":
        return replace(base, url=urlsplit(base.url)._replace(query=query, fragment="").geturl())
    kind, body = _multipart(pairs, codec, query) if form.is_multipart else (FORM, query.encode())
    return replace(base, method="POST", headers={**base.headers, "content-type": kind}, body=body)


def filling_for(form: Form, values: Mapping[str, list[str]]) -> Filling:
    """Return what a browser is told, where it sends the form itself."""
    button = button_of(form)
    place = next((at for at, each in enumerate(form.buttons) if each is button), None)
    return Filling(form.number, values, place)


def _multipart(pairs: Pairs, codec: str, seed: str) -> tuple[str, bytes]:
    # No text can hold its own digest.
    boundary = f"----gleanery{blake2b(seed.encode(), digest_size=12).hexdigest()}"
    escapes = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})
    parts = (
        f'--{boundary}\r\nContent-Disposition: form-data; name="{name.translate(escapes)}"\r\n\r\n{value}\r\n'
        for name, value in pairs
    )
    body = f"{''.join(parts)}--{boundary}--\r\n".encode(codec, "xmlcharrefreplace")
    return f"multipart/form-data; boundary={boundary}", body

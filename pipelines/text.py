"""Bytes to text."""

from functools import partial

from chardetng_py import detect
from w3lib.encoding import html_to_unicode


def decode(data: bytes, content_type: str | None = None) -> str:
    """Decode as a browser does: by byte-order mark, declared charset, or else Firefox's detector."""
    return html_to_unicode(content_type, data, auto_detect_fun=partial(detect, allow_utf8=True))[1]


def storable(text: str) -> str:
    """Spell out half a surrogate pair, which JSON and file names can hold and no database can."""
    return text.encode(errors="backslashreplace").decode()

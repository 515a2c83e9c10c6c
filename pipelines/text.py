"""Bytes to text."""

from w3lib.encoding import html_to_unicode


def decode(data: bytes, content_type: str | None = None) -> str:
    """Decode as a browser does: by byte-order mark, declared charset, UTF-8, or else by its bytes."""
    return html_to_unicode(content_type, data)[1]


def storable(text: str) -> str:
    """Spell out half a surrogate pair, which JSON and file names can hold and no database can."""
    return text.encode(errors="backslashreplace").decode()

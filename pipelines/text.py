"""Bytes to text."""

from w3lib.encoding import (
    html_body_declared_encoding,
    html_encoding,
    http_content_type_encoding,
    read_bom,
    to_unicode,
)

# Nothing is fetched. The domain tells the guesser to expect Western text, so a lone £ or ³ is not Polish.
_WESTERN = "http://example.uk"


def encoding_of(data: bytes, content_type: str | None = None) -> str:
    """Go as a browser does: by byte-order mark, declared charset, UTF-8, or else by the bytes."""
    return html_encoding(content_type, data, url=_WESTERN)


def names_encoding(data: bytes, content_type: str | None) -> bool:
    return bool(
        read_bom(data)[0] or http_content_type_encoding(content_type) or html_body_declared_encoding(data)
    )


def decode(data: bytes, content_type: str | None = None) -> str:
    return to_unicode(data, encoding_of(data, content_type)).removeprefix("\ufeff")


def storable(text: str) -> str:
    """Spell out half a surrogate pair, which JSON and file names can hold and no database can."""
    return text.encode(errors="backslashreplace").decode()

"""The elements of an XML file as they open and close. Nothing outside the file is read."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from pipelines.formats.readers.content import Content
from pipelines.formats.readers.decoding import utf8_blocks
from pipelines.formats.readers.model import BadFile, Remarks
from pipelines.formats.readers.names import local

Element = Any

_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_STEP = 2**16
_OPTIONS: dict[str, Any] = {
    "encoding": "utf-8",
    "resolve_entities": "internal",
    "remove_comments": True,
    "remove_pis": True,
}


def events(content: Content, remarks: Remarks | None = None) -> Iterator[tuple[str, Element]]:
    parser: Any = etree.XMLPullParser(("start", "end"), **_OPTIONS)
    found = _DECLARED.match(content.first_bytes)
    # Editors leave a declared UTF-8 standing when they save in another encoding.
    declared = found[1].decode() if found and not found[1].lower().startswith(b"utf") else None
    has_begun = False
    try:
        for piece in utf8_blocks(content, declared, remarks):
            if not has_begun:
                piece = piece.decode().lstrip("\ufeff \t\r\n").encode()
                has_begun = bool(piece)
            for at in range(0, len(piece), _STEP):
                parser.feed(piece[at : at + _STEP])
                yield from parser.read_events()
        parser.close()
        yield from parser.read_events()
    except etree.XMLSyntaxError as error:
        # Its imports would slow the start of every file command.
        from pipelines.formats.pages.xml_rows import refusal_of

        raise BadFile(refusal_of(error), error.lineno) from None


def attributes(element: Element) -> list[tuple[str, str]]:
    """Leave out those that only speak of the schema."""
    return [(local(name), value) for name, value in element.items() if "XMLSchema-instance}" not in name]


def forget(element: Element) -> str:
    """Free an element that has closed. Returns the text that stood between it and the one before."""
    element.clear(keep_tail=True)
    if (previous := element.getprevious()) is None:
        return ""
    element.getparent().remove(previous)
    return previous.tail or ""

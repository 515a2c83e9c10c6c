"""An XML element as the fields of a record."""

from typing import Any

from lxml import etree

from pipelines.formats.base import excerpt
from pipelines.formats.readers.model import Remarks
from pipelines.formats.readers.names import local
from pipelines.formats.readers.nested.records import put
from pipelines.formats.readers.nested.xml.events import Element, attributes
from pipelines.formats.readers.nested.xml.shapes import ElementShape

_NIL = "{http://www.w3.org/2001/XMLSchema-instance}nil"


def attribute_fields(element: Element, shape: ElementShape) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in attributes(element):
        put(fields, f"@{name}" if name in shape.children else name, value)
    return fields


def record_of(element: Element, shape: ElementShape, remarks: Remarks) -> dict[str, Any]:
    fields = attribute_fields(element, shape)
    for child in element:
        add_child(fields, child, shape.children[local(child.tag)], remarks)
    if not len(element) and (shape.has_text or not (shape.children or shape.attributes)):
        put(fields, shape.name, _text(element))
    elif text := _mixed_text(element):
        put(fields, "#text", text)
    return fields


def add_child(fields: dict[str, Any], child: Element, shape: ElementShape, remarks: Remarks) -> None:
    if not shape.attributes and not len(child):
        return put(fields, shape.name, _text(child))
    is_named = shape.is_named_field
    if len(child) or not shape.has_text or (shape.repeats and not is_named):
        return put(fields, shape.name, value_of(child))
    name = child.get("name", shape.name) if is_named else shape.name
    put(fields, name, _text(child))
    for key, value in attributes(child):
        if is_named and key == "name":
            continue
        if shape.attributes[key] is None:
            put(fields, f"{name}.{key}", value)
        else:
            said = f'<{name}> has {key}="{excerpt(value)}". An attribute with only one value is no column.'
            remarks.add("note", child.sourceline, said)
    return None


def value_of(element: Element) -> Any:
    """Return text, or an object of attributes and children."""
    fields: dict[str, Any] = {}
    for name, value in attributes(element):
        put(fields, f"@{name}", value)
    text = _mixed_text(element) if len(element) else _text(element)
    if len(element) and not text:
        for child in element:
            put(fields, local(child.tag), value_of(child))
        return fields
    return (fields | {"#text": text} if text else fields) if fields else text


def _text(element: Element) -> str | None:
    return element.text or (None if element.get(_NIL) in ("true", "1") else "")


def _mixed_text(element: Element) -> str:
    """Return the markup inside, if text stands between the children."""
    if not any(part and not part.isspace() for part in (element.text, *(child.tail for child in element))):
        return ""
    markup = etree.tostring(element, encoding="unicode", with_tail=False)
    return markup[markup.index(">") + 1 : markup.rindex("<")]

"""XML: a row for each record element, with the values of the groups that it is in."""

import re
from dataclasses import dataclass
from typing import Any

from pipelines.formats.base import excerpt
from pipelines.formats.json_text import dumps
from pipelines.formats.readers.content import Content
from pipelines.formats.readers.model import BadFile, Table
from pipelines.formats.readers.names import local
from pipelines.formats.readers.nested.records import TOO_DEEP, GatheredRecords
from pipelines.formats.readers.nested.xml.events import Element, events, forget
from pipelines.formats.readers.nested.xml.shapes import ElementShape, kin_of, record_shapes, survey
from pipelines.formats.readers.nested.xml.values import add_child, attribute_fields, record_of, value_of

# Headings such as <DATE>,<TIME> are no XML.
_START = re.compile(
    r"""<\?xml|<!--|<!DOCTYPE|<[^\W\d][\w:.-]*(?:\s+[\w:.-]+\s*=\s*["']|\s*/>|\s*>\s*<.*[/=])""", re.S
)
_PAGE = re.compile(r"(?i)<(?:!doctype\s+)?html[\s>]")
_FIELD_SIZE = 30


def tables(content: Content) -> list[Table] | None:
    start = content.first_text.lstrip()
    is_named = content.name.lower().endswith(".xml") and start.startswith("<")
    if not (is_named or _START.match(start)):
        return None
    if (first := re.search(r"<[^\W\d]", start)) and _PAGE.match(start, first.start()):
        raise BadFile("this is a web page without a table.")
    try:
        root = survey(content)
        return _Reading(content, root).tables()
    except RecursionError:
        raise BadFile(TOO_DEEP) from None


@dataclass
class _Holder:
    """An open element above the records."""

    shape: ElementShape
    fields: dict[str, Any]
    rows_before: int


class _Reading:
    def __init__(self, content: Content, root: ElementShape) -> None:
        self._content, self._root = content, root
        shapes = record_shapes(root)
        names = [shape.name for shape in shapes]
        self._records = {
            shape: GatheredRecords(content, shape.name if names.count(shape.name) == 1 else _path(shape))
            for shape in shapes
        }
        kin = kin_of(shapes)
        self._tagged = {*kin, *kin.values()}
        self._kin = {other: self._records[record] for other, record in kin.items()}
        # Each element above the records, and the first kind of record in it.
        self._above = {step: shape for shape in reversed(shapes) for step in shape.line[:-1]}
        self._groups = {step for step in self._above if any(one.repeats for one in step.line)}
        self._inner_names = {step: _names_below(step, shapes) for step in self._above}
        self._open: list[_Holder] = []
        self._rows = 0

    def tables(self) -> list[Table]:
        shape, depth = self._root, 0
        for event, element in events(self._content, next(iter(self._records.values())).remarks):
            if event == "start":
                if not depth:
                    shape = self._open[-1].shape.children[local(element.tag)] if self._open else self._root
                if depth or shape not in self._above:
                    depth += 1
                else:
                    self._enter(element, shape)
            elif depth > 1:
                depth -= 1
            else:
                if depth:
                    self._take(element, shape)
                else:
                    self._leave(element)
                depth = 0
                self._set_aside(element, "text", forget(element))
        return [records.table() for records in self._records.values()]

    def _enter(self, element: Element, shape: ElementShape) -> None:
        fields = attribute_fields(element, shape)
        if shape is self._root:
            for name, value in fields.items():
                self._set_aside(element, name, value)
        self._open.append(_Holder(shape, {} if shape is self._root else fields, self._rows))

    def _take(self, element: Element, shape: ElementShape) -> None:
        if records := self._records.get(shape) or self._kin.get(shape):
            tag = {"#tag": shape.name} if shape in self._tagged else {}
            self._add(records, tag | record_of(element, shape, records.remarks), element)
        elif (holder := self._open[-1]).shape in self._groups:
            add_child(holder.fields, element, shape, self._records[self._above[holder.shape]].remarks)
        else:
            self._set_aside(element, shape.name, value_of(element))

    def _leave(self, element: Element) -> None:
        holder = self._open[-1]
        self._set_aside(
            element, "text", (element.text or "") + (element[-1].tail or "" if len(element) else "")
        )
        if holder.rows_before == self._rows and holder.fields:
            self._add(self._records[self._above[holder.shape]], {}, element)
        self._open.pop()

    def _add(self, records: GatheredRecords, own: dict[str, Any], element: Element) -> None:
        inherited: dict[str, Any] = {}
        for holder in self._open:
            for name, value in holder.fields.items():
                if name in self._inner_names[holder.shape]:
                    name = f"{holder.shape.name}.{name}"
                while name in inherited or name in own:
                    name = f"{holder.shape.name}.{name}"
                inherited[name] = value
        row = inherited | own
        size = sum(len(value) if isinstance(value, str) else len(str(value)) for value in row.values())
        records.add(row, element.sourceline or 1, size + _FIELD_SIZE * len(row))
        self._rows += 1

    def _set_aside(self, element: Element, name: str, value: Any) -> None:
        if value and (text := value.strip() if isinstance(value, str) else dumps(value)):
            for records in self._records.values():
                records.remarks.add(
                    "note", element.sourceline, f"Outside the records: {name} = {excerpt(text)}"
                )


def _path(shape: ElementShape) -> str:
    return ".".join(step.name for step in shape.line[1:])


def _names_below(holder: ElementShape, records: list[ElementShape]) -> set[str]:
    lines = [record.line for record in records if holder in record.line]
    below = [step for line in lines for step in line[line.index(holder) + 1 :]]
    return {name for step in below for name in (*step.attributes, *step.children)}

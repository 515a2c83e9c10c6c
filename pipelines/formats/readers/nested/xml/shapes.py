"""Which elements an XML file has, and which of them are its records."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pipelines.formats.readers.content import Content
from pipelines.formats.readers.model import BadFile
from pipelines.formats.readers.names import local
from pipelines.formats.readers.nested.records import ABOUT
from pipelines.formats.readers.nested.xml.events import attributes, events, forget

MOST_SHAPES = 20_000
# An element with fields of its own is a group only if it holds so many records on average.
_GROUP_SIZE = 4


@dataclass(eq=False)
class ElementShape:
    """All the elements at one path."""

    name: str
    parent: "ElementShape | None" = None
    children: dict[str, "ElementShape"] = field(default_factory=dict)
    # Each attribute's value, or None if it has several.
    attributes: dict[str, str | None] = field(default_factory=dict)
    count: int = 0
    repeats: bool = False
    has_text: bool = False
    # Whether a sibling of another name ever comes after it.
    is_followed: bool = False

    @property
    def line(self) -> list["ElementShape"]:
        """From the root down to this."""
        return [*self.parent.line, self] if self.parent else [self]

    @property
    def is_named_field(self) -> bool:
        """As in <field name="city">Oslo</field>, within an element that repeats."""
        is_in_record = bool(self.parent and self.parent.repeats and len(self.parent.children) == 1)
        return (
            is_in_record
            and self.repeats
            and self.has_text
            and not self.children
            and "name" in self.attributes
        )

    @property
    def is_listed(self) -> bool:
        return self.repeats and bool(self.children or self.attributes) and not self.is_named_field


def survey(content: Content) -> ElementShape:
    shape = top = ElementShape("")
    # For each open element, the children so far and the last of them.
    seen: list[dict[ElementShape, None]] = [{}]
    shapes = 0
    for event, element in events(content):
        if event == "end":
            shape.has_text = shape.has_text or bool(element.text and element.text.strip())
            forget(element)
            shape = shape.parent or top
            seen.pop()
            continue
        if (child := shape.children.get(name := local(element.tag))) is None:
            child = shape.children[name] = ElementShape(name, None if shape is top else shape)
            shapes += 1
        siblings = seen[-1]
        if siblings and (last := next(reversed(siblings))) is not child:
            last.is_followed = True
        if child in siblings:
            child.repeats = True
            del siblings[child]
        siblings[child] = None
        child.count += 1
        for name, value in attributes(element):
            shapes += name not in child.attributes
            if child.attributes.setdefault(name, value) != value:
                child.attributes[name] = None
        if shapes > MOST_SHAPES:
            raise BadFile(f"it has more than {MOST_SHAPES:,} different elements and attributes.")
        shape = child
        seen.append({})
    return next(iter(top.children.values()))


def record_shapes(root: ElementShape) -> list[ElementShape]:
    lists = list(_lists(root))
    lists = [one for one in lists if ABOUT.isdisjoint(step.name.lower() for step in one.line[1:])] or lists
    return [_innermost(one) for one in lists] or [_only_record(root)]


def kin_of(records: list[ElementShape]) -> dict[ElementShape, ElementShape]:
    """Find the likes of one <alarm> among many <ok>: another name beside the records, with their fields."""
    taken = {step for record in records for step in record.line}
    kin: dict[ElementShape, ElementShape] = {}
    for record in records:
        fields = _fields(record)
        for other in record.parent.children.values() if record.parent else ():
            if other in taken:
                continue
            shared = len(fields & (own := _fields(other)))
            if shared and 2 * shared >= len(own) and (shared > 1 or 2 * shared >= len(fields)):
                kin.setdefault(other, record)
    return kin


def _fields(shape: ElementShape) -> set[str]:
    return {*shape.attributes, *shape.children}


def _lists(shape: ElementShape) -> Iterator[ElementShape]:
    for child in shape.children.values():
        yield from [child] if child.is_listed else _lists(child)


def _innermost(shape: ElementShape) -> ElementShape:
    """Go down from groups, such as days or stations, to the records in them."""
    inner = [one for one in _lists(shape) if not _is_followed(one, shape)]
    if len(inner) != 1 or shape.has_text:
        return shape
    is_bare = len(shape.children) == 1 and inner[0].parent is shape
    is_large = inner[0].count >= _GROUP_SIZE * shape.count and len(shape.children) <= 1 + _width(inner[0])
    return _innermost(inner[0]) if is_bare or is_large else shape


def _width(shape: ElementShape) -> int:
    return len(shape.attributes) + len(shape.children) + shape.has_text


def _is_followed(inner: ElementShape, group: ElementShape) -> bool:
    """A group's values must be known before its records are read."""
    return any(step.is_followed for step in inner.line[len(group.line) :])


def _only_record(shape: ElementShape) -> ElementShape:
    if len(shape.children) == 1 and not shape.has_text:
        (child,) = shape.children.values()
        if child.repeats or child.children or child.attributes:
            return _only_record(child)
    return shape

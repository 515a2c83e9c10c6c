"""Each kind of element in an XML document that may be a row."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from pipelines.drafting.candidates.model import MAX_FIELDS, SAMPLE_CELLS, Candidate, Field
from pipelines.formats.pages.xml_rows import Element

_DEEPEST = 10
_MOST_PLACES = 200
_NAMING_ATTRIBUTES = ("name", "type", "id", "key", "code", "parameter", "param")


def xml_candidates(root: Element) -> list[Candidate]:
    candidates = list(islice(_candidates([root], f"/{root.tag}", ()), _MOST_PLACES))
    # A sample may have one reading where the next has many, so what only wraps readings is no row.
    readings = [candidate for candidate in candidates if candidate.rank[0] and _has_own_time(candidate)]
    return [
        outer
        for outer in candidates
        if _has_own_time(outer) or not any(inner.place.startswith(f"{outer.place}/") for inner in readings)
    ]


def _has_own_time(candidate: Candidate) -> bool:
    return any(field.holds_times and len(field.labels) == 1 for field in candidate.fields if not field.height)


def _candidates(elements: list[Element], path: str, above: tuple[Field, ...]) -> Iterator[Candidate]:
    own, tag = _fields(elements, "", ()), elements[0].tag
    if own:
        yield Candidate({"format": "xml", "rows": path}, [*own, *above], len(elements))
    if path.count("/") == _DEEPEST:
        return
    for child, children in _children(elements).items():
        if len(children) > len(elements) or any(len(each) or len(each.attrib) for each in children):
            beside = [
                replace(field, labels=(tag, *field.labels), is_of_page=len(elements) == 1)
                for field in own
                if field.labels[0] != child and field.path != "."
            ]
            raised = (replace(f, path=f"../{f.path}", height=f.height + 1) for f in (*beside, *above))
            yield from _candidates(children, f"{path}/{child}", tuple(raised))


def _children(elements: list[Element]) -> dict[str, list[Element]]:
    children: dict[str, list[Element]] = {}
    for element in elements:
        for child in element.iterchildren("*"):
            children.setdefault(child.tag, []).append(child)
    return children


def _fields(elements: list[Element], path: str, labels: tuple[str, ...]) -> list[Field]:
    """Return what the elements have once each: attributes, text, and the same of their children."""
    fields = []
    for name in dict.fromkeys(name for element in elements for name in element.attrib):
        values = [value for element in elements if (value := element.get(name)) is not None]
        if name not in ("schemaLocation", "noNamespaceSchemaLocation", "nil"):
            fields.append(Field(f"{path}@{name}", (*labels, name), values[:SAMPLE_CELLS]))
    texts = [text for element in elements if (text := (element.text or "").strip())]
    children = _children(elements)
    if texts or (labels and not fields and not children):
        fields.append(
            Field(path.removesuffix("/") or ".", labels or (elements[0].tag,), texts[:SAMPLE_CELLS])
        )
    for tag, alike in children.items() if len(labels) < 4 else ():
        if _is_once_each(alike):
            fields += _fields(alike, f"{path}{tag}/", (*labels, tag))
        elif len(elements) > 1:
            fields += _told_apart(alike, f"{path}{tag}", labels)
    return fields[: MAX_FIELDS + 1]


def _is_once_each(children: list[Element]) -> bool:
    return len({child.getparent() for child in children}) == len(children)


def _told_apart(alike: list[Element], path: str, labels: tuple[str, ...]) -> list[Field]:
    """<value name="temp"> and <value name="wind"> are two fields of their parent."""
    for attribute in _NAMING_ATTRIBUTES:
        by_name: dict[str, list[Element]] = {}
        for child in alike:
            by_name.setdefault(child.get(attribute, ""), []).append(child)
        is_named = all(name and "'" not in name and _is_once_each(each) for name, each in by_name.items())
        if is_named and len(by_name) <= len(alike) / 2 and not any(map(len, alike)):
            return [
                field
                for name, each in by_name.items()
                for field in _fields(each, f"{path}[@{attribute}='{name}']/", (*labels, name))
                if not field.path.endswith(f"/@{attribute}")
            ]
    return []

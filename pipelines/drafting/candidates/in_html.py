"""The tables of a web page, and the elements that it repeats."""

import re
from collections import Counter
from collections.abc import Iterator

from pipelines.drafting import looks
from pipelines.drafting.candidates.heading import fields_under, find_heading, usual_width
from pipelines.drafting.candidates.model import SAMPLE_CELLS, Candidate, Field
from pipelines.formats.pages.html_rows import HEADINGS
from pipelines.formats.pages.html_tables import Spans, Table, stacked
from pipelines.formats.pages.html_tree import Element, first_text, select, text_of

_MOST_PLACES = 100
_PREAMBLE_CHARACTERS = 20_000
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_NO_ROWS = looks.word_set("table thead tbody tfoot tr td th script style option meta link br nav a svg path")


def html_candidates(root: Element) -> list[Candidate]:
    preamble, spans = text_of(root)[:_PREAMBLE_CHARACTERS], Spans()
    tables = {element: Table(element, [], [], spans) for element in select(root, "table")[:_MOST_PLACES]}
    found = [(element, *read) for element, table in tables.items() if (read := _read_table(table))]
    candidates = []
    for element, fields, count in found:
        twins = [(other, rows) for other, same, rows in found if _paths(same) == _paths(fields)]
        is_unnamed = all(field.is_unnamed for field in fields)
        if twins[1:] and not is_unnamed:
            fields, count = [*fields, *_captions([other for other, _ in twins])], sum(n for _, n in twins)
        is_enough = not is_unnamed and (twins[1:] or len(found) == 1 or not element.get("id"))
        keys = {"format": "html", "rows": "table" if is_enough else selector_of(element, root)}
        notes = (
            [f"{len(twins)} tables have this header, and are read as one."] if twins[1:] and is_enough else []
        )
        candidates.append(Candidate(keys, fields, count, preamble, notes))
    return [*candidates, *_repeated(root, preamble)]


def _paths(fields: list[Field]) -> list[str]:
    return [field.path for field in fields]


def _read_table(table: Table) -> tuple[list[Field], int] | None:
    # A table around another only lays the page out.
    rows = [row for row in table.rows if row.element.find(".//table") is None]
    lines = [row.texts if len(row.own) > 1 or len(row.texts) == 1 else [] for row in rows]
    if (width := usual_width(lines[:500])) < 2:
        return None
    heading = find_heading(lines[:500], width)
    first, header = heading.first_row, [""] * width
    if heading.header is not None:
        top = heading.header
        # Names that span several columns stand above the header.
        while top and len(lines[top - 1]) == width > len(rows[top - 1].own):
            top -= 1
        header = stacked([row for row in rows[top:first][-3:] if len(row.own) > 1])
    body = [line for line in lines[first:] if len(line) > 1]
    return (fields_under(header, body), len(body)) if body else None


def _captions(tables: list[Element]) -> list[Field]:
    """Tables with one header are read as one, so what tells them apart must be a column."""
    for tag in ("caption", *HEADINGS):
        found = [table.xpath(tag if tag == "caption" else f"preceding::{tag}[1]") for table in tables]
        titles = [text_of(each[0]) for each in found if each]
        if len(titles) == len(tables) and len(set(titles)) > 1:
            return [Field(f"../{tag}", ("series",), titles, height=1)]
    return []


def _kind(element: Element) -> str:
    """Return a selector for elements like it. Further classes often tell a state, which varies."""
    classes = [name for name in element.get("class", "").split() if _PLAIN_NAME.fullmatch(name)]
    tag = element.tag if _PLAIN_NAME.fullmatch(element.tag) else "*"
    return f"{tag}.{classes[0]}" if classes else tag


def selector_of(element: Element, root: Element) -> str:
    """Return a short selector that finds this element alone."""
    if _PLAIN_NAME.fullmatch(name := element.get("id", "")) and len(select(root, f"#{name}")) == 1:
        return f"#{name}"
    if (parent := element.getparent()) is None or select(root, _kind(element)) == [element]:
        return _kind(element)
    number = 1 + sum(1 for _ in element.itersiblings(element.tag, preceding=True))
    return f"{selector_of(parent, root)} > {_kind(element).partition('.')[0]}:nth-of-type({number})"


def _repeated(root: Element, preamble: str) -> Iterator[Candidate]:
    selectors: Counter[str] = Counter()
    for parent in root.iter("*"):
        kinds = Counter(_kind(child) for child in parent.iterchildren("*") if child.tag not in _NO_ROWS)
        for kind, count in kinds.items() if parent.tag not in _NO_ROWS else ():
            if count > 1:
                selectors[kind if "." in kind else f"{_kind(parent)} > {kind}"] += count
    for css, _ in selectors.most_common(_MOST_PLACES // 4):
        elements = select(root, css)
        if len(fields := _fields_inside(elements[:SAMPLE_CELLS])) > 1:
            yield Candidate({"format": "html", "rows": css}, fields, len(elements), preamble)


def _fields_inside(elements: list[Element]) -> list[Field]:
    labels: dict[str, str] = {}
    for element in elements:
        if element.find(".//table") is not None:
            return []
        for node in list(element.iter("*"))[:200]:
            labels |= dict(_offers(node, element))
    fields = []
    for css, label in labels.items():
        sample = [text for element in elements if isinstance(text := first_text(element, css), str)]
        is_caption = len(set(sample)) == 1 and (sample[0].endswith(":") or label in ("dt", "label"))
        if sample and not is_caption:
            fields.append(Field(css, (label,), sample))
    return fields


def _offers(node: Element, row: Element) -> Iterator[tuple[str, str]]:
    """Yield a selector and a name for each value that the node has."""
    css, label = ("", "") if node is row else _inside(node, row)
    for name in node.attrib:
        if _PLAIN_NAME.fullmatch(name) and (name == "datetime" or name.startswith("data-")):
            yield f"{css}::attr({name})", name.removeprefix("data-")
    has_text = (node.text or "").strip() or (len(node) == 0 and "." in css)
    if css and has_text and node.tag not in ("script", "style", "button") and not node.get("datetime"):
        is_with_unit = len(node) and looks.is_number(node.text or "")
        yield f"{css}::text" if is_with_unit else css, label


def _inside(node: Element, row: Element) -> tuple[str, str]:
    classes = [name for name in node.get("class", "").split() if _PLAIN_NAME.fullmatch(name)]
    for name in classes:
        if select(row, f".{name}") == [node]:
            return f".{name}", name
    tag = _kind(node).partition(".")[0]
    if select(row, tag) == [node]:
        return tag, tag
    parent, number = node.getparent(), 1 + sum(1 for _ in node.itersiblings(node.tag, preceding=True))
    above, label = (_kind(row), "") if parent is row else _inside(parent, row)
    before = node.getprevious()
    if before is not None and before.tag in ("dt", "label") and text_of(before):
        return f"{above} > {tag}:nth-of-type({number})", text_of(before)
    return (
        f"{above} > {tag}:nth-of-type({number})",
        f"{label} {classes[0] if classes else tag} {number}".strip(),
    )

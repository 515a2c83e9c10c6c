"""Rows in XML, found by XPath. Namespaces are left out of names, in the document and in paths."""

import json
import re
from collections.abc import Sequence
from functools import cache
from itertools import repeat
from typing import Any

from lxml import etree

from pipelines.errors import PageError, suggest
from pipelines.formats.base import ABSENT, Document, NoRows, Rows, Wanted, excerpt
from pipelines.formats.pages.row_limits import check_nesting, shared
from pipelines.formats.pages.selectors import check_selector
from pipelines.source.sections import Pivot

Element = Any

LONGEST_NAME = 1_000

_PREFIX = re.compile(r"""("[^"]*"|'[^']*')|(?<![\w.-])[A-Za-z_][\w.-]*:(?=[A-Za-z_*])""")
_OUTSIDE = re.compile(r"\.\.|::|[(|,]\s*/")
_NAME = re.compile(r"[^\W\d][\w.-]*")
_REFUSALS = {
    "Excessive depth": "the XML is nested more than 256 levels deep.",
    "entity (amplification|nesting|reference loop)": "the XML's entities expand too far.",
}


class XmlDocument(Document):
    def __init__(self, text: str) -> None:
        # libxml2 itself refuses deep nesting and entities that blow up. Nothing outside the text is read.
        parser = etree.XMLParser(encoding="utf-8", resolve_entities="internal", remove_comments=True)  # type: ignore[arg-type]
        try:
            self.root = etree.fromstring(text.strip().encode(errors="replace"), parser)
        except etree.XMLSyntaxError as error:
            raise PageError(refusal_of(error)) from None
        for element in self.root.iter(etree.Element):
            element.tag = _local(element.tag)
            for name in [name for name in element.keys() if "}" in name]:  # noqa: SIM118
                local, value = _local(str(name)), element.get(name) or ""
                del element.attrib[name]
                element.set(local, element.get(local, value))
        # Otherwise each rejected row would be written with all that the root declares.
        etree.cleanup_namespaces(self.root)

    def find(self, path: str, *, link: bool = False) -> Any:
        found = _search(self.root, path)
        if link and found and not isinstance(found[0], str) and found[0].get("href"):
            return found[0].get("href")
        return _text(found)

    def rows(self, wanted: Wanted) -> Rows:
        path = wanted.rows.path or "."
        found = _search(self.root, path)
        if found and isinstance(found[0], str):
            raise PageError(f'"{path}" finds text, and `rows` needs elements.')
        if not found and not self._has_empty_holder(path):
            tags = dict.fromkeys(element.tag for element in self.root.iter(etree.Element))
            hint = suggest(path.rpartition("/")[2], tags, lead="There are")
            raise NoRows(
                f'nothing matches "{path}" for `rows`. {hint} It says: {excerpt(_text([self.root]) or "")}'
            )
        return _XmlRows(found, wanted)

    def _has_empty_holder(self, path: str) -> bool:
        """Tell a list without items from a document of another shape."""
        holder, _, last = re.sub(r"\[[^\]]*\]$", "", path).rpartition("/")
        if path.endswith("]") and _search(self.root, f"{holder}/{last}" if holder else last):
            return True
        holders = _search(self.root, holder.rstrip("/")) if holder.strip("/.") else [self.root]
        is_error = re.search(r"(?i)error|exception|fault", self.root.tag)
        return bool(holders) and not is_error and not any(len(h) or (h.text or "").strip() for h in holders)


def refusal_of(error: etree.XMLSyntaxError) -> str:
    cause = next((cause for sign, cause in _REFUSALS.items() if re.search(sign, error.msg)), None)
    return cause or f"not valid XML: {excerpt(error.msg)}."


def _local(name: str) -> str:
    if len(name) > LONGEST_NAME:
        raise PageError(f"an XML name with its namespace is longer than {LONGEST_NAME:,} characters.")
    return name.rpartition("}")[2]


@cache
def _compiled(path: str) -> etree.XPath:
    try:
        return etree.XPath(_PREFIX.sub(lambda match: match[1] or "", path), smart_strings=False)
    except etree.XPathError:
        raise PageError(f'the page is XML, and "{path}" is not an XPath expression.') from None


def _evaluate(element: Element, path: str) -> list[Any]:
    try:
        found = _compiled(path)(element)
    except etree.XPathError as error:
        raise PageError(f'"{path}" cannot be evaluated: {error}.') from None
    if isinstance(found, bool | float):
        return [json.dumps(found).removesuffix(".0")]
    return found if isinstance(found, list) else [found]


def _search(root: Element, path: str) -> list[Any]:
    """A relative path may start below the root element, or name it."""
    return _evaluate(root, path) or (
        _evaluate(root, f"/{path}") if _NAME.match(path) and "(" not in path else []
    )


def _text(found: list[Any]) -> Any:
    if not found:
        return ABSENT
    return (found[0] if isinstance(found[0], str) else "".join(found[0].itertext())).strip() or None


def _field(element: Element, field: str) -> Any:
    """A last step that is a plain name means the child element, or else the attribute."""
    if found := _evaluate(element, field):
        return _text(found)
    above, slash, last = field.rpartition("/")
    if _NAME.fullmatch(last) and (found := _evaluate(element, f"{above}{slash}@{last}")):
        return _text(found)
    is_below_root = field.startswith("/") and not field.startswith(("//", "/*"))
    return _field(element, f"/*{field}") if is_below_root else ABSENT


class _XmlRows(Rows):
    def __init__(self, elements: list[Element], wanted: Wanted) -> None:
        check_nesting(elements)
        self._elements = elements
        self.places = range(1, len(elements) + 1)
        self.rejected = {}
        pivot = wanted.pivot
        self._pairs = (
            [self._pivoted(at, pivot, wanted.fields) for at in range(len(elements))] if pivot else []
        )

    def _pivoted(self, at: int, pivot: Pivot, fields: Sequence[str]) -> dict[str, Any]:
        pairs: dict[str, Any] = {}
        for pair in _evaluate(self._elements[at], pivot.list):
            if isinstance(pair, str):
                raise PageError(f'"{pivot.list}" finds text, and `pivot.list` needs elements.')
            name, value = _field(pair, pivot.name), _field(pair, pivot.value)
            if pairs.setdefault(name, value) != value and name in fields:
                self.rejected[at] = f'"{name}" is in the list twice, with different values'
        return pairs

    def cells(self, field: str, *, as_json: bool = False) -> Sequence[Any]:
        # A pair's name, like "wind speed", need not be an XPath.
        if any(field in pairs for pairs in self._pairs) or (self._pairs and check_selector(field, "xml")):
            return [pairs.get(field, ABSENT) for pairs in self._pairs]
        height = len(self._elements)
        if field.startswith("/") and height:
            return shared(repeat(_field(self._elements[0], field), height), height)
        cells = (_field(element, field) for element in self._elements)
        return shared(cells, height) if _OUTSIDE.search(field) else list(cells)

    def raw(self, index: int) -> str:
        markup = etree.tostring(self._elements[index], encoding="unicode", with_tail=False)
        return json.dumps(markup, ensure_ascii=False)

    def field_names(self) -> list[str]:
        sample = self._elements[:20]
        names = [name for e in sample for name in (*e.attrib, *(child.tag for child in e.iterchildren("*")))]
        return list(
            dict.fromkeys([*names, *(n for pairs in self._pairs[:20] for n in pairs if isinstance(n, str))])
        )

"""HTML as a tree, and text out of it."""

from functools import cache
from typing import Any

from cssselect import SelectorError
from lxml import etree
from parsel.csstranslator import css2xpath

from pipelines.errors import PageError
from pipelines.formats.base import ABSENT

Element = Any

_BREAKS = frozenset(("br", "p", "div", "li", "tr", "td", "th", "dd", "dt", "h1", "h2", "h3", "h4"))
# Struck-out text is the value from before a correction.
_NOT_TEXT = frozenset(("script", "style", "template", "s", "del", "strike"))


def parse(text: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(text.encode(errors="replace") or b"<html/>", parser)
    if any(entry.level_name == "FATAL" for entry in parser.error_log):
        raise PageError(
            "the HTML is nested more than 2,000 levels deep, often by tags that are never closed."
        )
    # A browser shows what follows </html>; lxml leaves it out of the tree, but Beautiful Soup keeps it.
    after = text.lower().partition("</html>")[2]
    if "<" in after.rpartition("-->")[2] or "</t" in after:
        from bs4 import BeautifulSoup

        soup = BeautifulSoup(text, "lxml")
        for tag in soup.find_all(["html", "body"]):
            tag.unwrap()
        root = etree.fromstring(soup.decode().encode(errors="replace"), parser)
    return root if root is not None else etree.Element("html")


@cache
def _compiled(css: str) -> etree.XPath:
    try:
        return etree.XPath(css2xpath(css), smart_strings=False)
    except (SelectorError, etree.XPathError) as error:
        raise PageError(f'the page is HTML, and "{css}" is not a CSS selector: {error}.') from None


def select(element: Element, css: str) -> list[Any]:
    """Return the elements, attribute values or texts that `css` finds in or at `element`."""
    found: Any = _compiled(css)(element)
    return list(found)


def first_text(element: Element, css: str) -> Any:
    found = select(element, css)
    if not found:
        # An empty element has no text node, but it is there.
        return (
            None if css.endswith("::text") and select(element, css.removesuffix("::text") or "*") else ABSENT
        )
    if isinstance(found[0], str):
        return next((text.strip() for text in found if text.strip()), None)
    inside = found[1:] if found[0] is element else found
    return text_of((inside or found)[0]) or None


def text_of(element: Element, skipping: frozenset[str] = frozenset()) -> str:
    """Return the text as a browser shows it, on one line."""
    if not len(element):
        return " ".join((element.text or "").split())
    parts: list[str] = []
    walk = etree.iterwalk(element, events=("start", "end"))
    for event, node in walk:
        if node.tag in _BREAKS:
            parts.append(" ")
        if event == "end":
            parts.append(node.tail or "" if node is not element else "")
        elif node is not element and (node.tag in skipping or is_unseen(node)):
            walk.skip_subtree()
        else:
            # Run together, a footnote mark or an exponent would turn 12¹ into 121.
            parts.append(("^" if node.tag == "sup" and _is_digit(node.text) else "") + (node.text or ""))
    return " ".join("".join(parts).split())


def _is_digit(text: str | None) -> bool:
    return (text or "").strip()[:1].isdecimal()


def is_unseen(node: Element) -> bool:
    """Sortable tables hide a sort key beside the value."""
    if node.tag in _NOT_TEXT:
        return True
    return node.get("hidden") is not None or "display:none" in node.get("style", "").replace(" ", "")

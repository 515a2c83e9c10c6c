"""Checks that CSS and XPath are well formed, before any page is fetched."""

from cssselect import SelectorError
from lxml import etree
from parsel.csstranslator import css2xpath


def check_css(css: str) -> str | None:
    try:
        css2xpath(css)
    except SelectorError as error:
        return f'"{css}" is not a CSS selector: {error}.'
    return None


def check_selector(path: str, page_format: str | None) -> str | None:
    if path and page_format == "html":
        return check_css(path)
    if path and page_format == "xml":
        try:
            etree.XPath(path)
        except etree.XPathError:
            return f'"{path}" is not an XPath expression.'
    return None

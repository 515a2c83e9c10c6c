"""Which format a page is in."""

import json
import re
from datetime import UTC, datetime

from lxml.html.defs import tags as HTML_TAGS

from pipelines.errors import PageError
from pipelines.formats.base import Document
from pipelines.formats.json_text import DECODER
from pipelines.formats.pages.csv_rows import CsvDocument
from pipelines.formats.pages.html_rows import HtmlDocument
from pipelines.formats.pages.influx_csv import AnnotatedCsvDocument
from pipelines.formats.pages.influx_lines import LineProtocolDocument
from pipelines.formats.pages.json_document import JsonDocument
from pipelines.formats.pages.senml import SenmlDocument
from pipelines.formats.pages.xml_rows import XmlDocument
from pipelines.source.model import Format

_HTML_TAG = re.compile(r"(?i)<(?:!doctype html|html|body|div|tr|td|script|ul|p|span|br|h1)[\s/>]")


def open_document(
    text: str, page_format: Format, fetched: datetime | None = None, rows_key: str | None = None
) -> Document:
    if page_format in ("csv", "aligned"):
        return CsvDocument(text)
    if page_format == "influx":
        return LineProtocolDocument(text)
    if page_format == "influx_csv":
        return AnnotatedCsvDocument(text)
    if page_format != "jsonl" and not text.strip():
        raise PageError("the page is empty.")
    if page_format == "senml":
        now = fetched.replace(tzinfo=UTC) if fetched else datetime.now(UTC)
        return SenmlDocument(text, now, lines=_has_several_documents(text))
    if page_format in ("json", "jsonl"):
        return JsonDocument(text, lines=page_format == "jsonl", rows_key=rows_key)
    return XmlDocument(text) if page_format == "xml" else HtmlDocument(text)


def format_of(text: str, content_type: str, name: str) -> Format:
    """Go by the text first: servers often mislabel, above all their error pages."""
    head = text[:4000].lstrip()
    label = f"{content_type.partition(';')[0]} {re.sub(r'[.](gz|xz|bz2)$', '', name)}".lower()
    says_csv = "csv" in content_type or label.endswith((".csv", ".tsv"))
    if re.search(r"(?:nd-?json|jsonl|json-seq|json-?lines)\b", label) and not head.startswith("<"):
        return "json" if re.match(r"[\[{]\s*[\r\n]|\[\s*\{.*,\s*[\r\n]", head) else "jsonl"
    if head.startswith("{") or (
        head.startswith("[") and not says_csv and re.match(r'\[\s*(?:[\[\]{"\d-]|$)', head)
    ):
        return "jsonl" if _has_several_documents(text) else "json"
    if head.startswith("<"):
        says_xml = head.startswith("<?xml") or ("xml" in label and "html" not in label)
        if re.search(r"(?i)<html[\s>]", head):
            return "html"
        return "html" if not says_xml and ("htm" in label or _looks_like_html(head)) else "xml"
    if "json" in content_type or label.endswith(".json"):
        return "json"
    if not head and not says_csv and label.endswith((".xml", ".htm", ".html")):
        return "xml"
    return "html" if "htm" in label and _HTML_TAG.search(head) else "csv"


def _looks_like_html(head: str) -> bool:
    """XML may have a <p> or a <body> too, but seldom starts with one of HTML's tags."""
    first = re.search(r"<(\w[\w:-]*)", head)
    return bool(first and first[1].lower() in HTML_TAGS and _HTML_TAG.search(head))


def _has_several_documents(text: str) -> bool:
    text = text.strip()
    first_line_end = text.find("\n")
    if first_line_end < 0:
        return False
    try:
        DECODER.decode(text[:first_line_end])
    except json.JSONDecodeError:
        return False
    return True

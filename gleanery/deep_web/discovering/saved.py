"""The forms of a saved page. Nothing is fetched for them."""

import email
import re
from contextlib import suppress
from pathlib import Path

from crawler.search.discovery.findings import Discovery, by_form_alone
from crawler.search.forms.parsing import forms_in
from gleanery.adding.samples import files_at
from pipelines.errors import GleaneryError, PageError
from pipelines.formats.pages.bodies import Body
from pipelines.source.folder import Folder
from pipelines.text import decode, storable

# What browsers write at the top of a page that they save.
_SAVED_FROM = re.compile(r"<!--\s*saved from url=\(\d+\)(https?://\S+)")
_IS_MHTML = re.compile(rb"(?is)[\w-]+:[^<]{0,200}.{0,2000}?content-type:\s*multipart/related")


def forms_saved_in(name: str) -> Discovery:
    if Path(name).is_dir() or (pages := files_at(name, Folder.of_project()))[1:]:
        raise GleaneryError(f"{storable(name)} is not one file. Name one saved page.")
    try:
        forms = [form for text, url in _documents(pages[0].body or b"", name) for form in forms_in(text, url)]
    except PageError as error:
        return Discovery(problems=[str(error)])
    findings = [by_form_alone(form, storable(name)) for form in forms]
    for finding in findings:
        finding.reason = finding.reason or "the page is a saved one"
    return Discovery(findings, pages=1)


def _documents(data: bytes, name: str) -> list[tuple[str, str]]:
    """Return the text and address of the page, and in a web archive those of its frames."""
    if not (body := Body(data, name)).is_text:
        raise PageError("it is no web page. Save the page as HTML or MHTML.")
    if body.is_blank:
        raise PageError("it is empty.")
    if not _IS_MHTML.match(data := body.members[0].data):
        found = _SAVED_FROM.search((text := _text(data))[:2000])
        return [(text, found[1] if found else "")]
    return [
        (_text(html, str(part["Content-Type"])), str(part["Content-Location"] or ""))
        for part in email.message_from_bytes(data).walk()
        if part.get_content_type() == "text/html" and isinstance(html := part.get_payload(decode=True), bytes)
    ]


def _text(data: bytes, content_type: str | None = None) -> str:
    # An editor saves UTF-8, whatever the page says of itself.
    with suppress(UnicodeDecodeError):
        if b"\0" not in data[:64]:
            return data.decode("utf-8-sig")
    return decode(data, content_type)

"""The two containers of Office files: a zip of XML parts, and the older compound file."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import StringIO
from typing import IO, Any
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile

from lxml import etree

from pipelines.formats.base import excerpt
from pipelines.formats.pages.html_tree import Element
from pipelines.formats.readers.archives import too_large
from pipelines.formats.readers.content import Content
from pipelines.formats.readers.libraries import library
from pipelines.formats.readers.model import BadFile
from pipelines.formats.readers.names import local

COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
PROTECTED = "it is protected by a password. Save a copy without one."
_OFFICE_SIGNS = (b"[Content_Types].xml", b"_rels/.rels", b"xl/", b"word/", b"docProps/", b"mimetypeapp")


@contextmanager
def undamaged(what: str) -> Iterator[None]:
    """The libraries fail on a broken file with errors of every kind, and a Rust panic is no Exception."""
    try:
        yield
    except BadFile:
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = excerpt(str(error), 100).rstrip(".")
        if "password" in cause.lower() or "encrypted" in cause.lower():
            raise BadFile(PROTECTED) from None
        raise BadFile(f"the {what} is damaged or cut off ({cause or type(error).__name__}).") from None


@dataclass(frozen=True)
class Package:
    content: Content
    archive: ZipFile
    # The part that holds the workbook or the document.
    main: str

    def open(self, part: str) -> IO[bytes]:
        return self.archive.open(_spelling(self.archive, part) or part)

    def root(self, part: str) -> Element:
        with self.open(part) as file:
            return etree.parse(file, etree.XMLParser(resolve_entities=False)).getroot()

    def related(self, part: str) -> dict[str, tuple[str, str]]:
        """Return the kind and the name of each part that `part` refers to, by the id of the reference."""
        folder, name = posixpath.split(part)
        return {
            link.get("Id"): (
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/"),
            )
            for link in self.root(posixpath.join(folder, "_rels", f"{name}.rels")).iter("{*}Relationship")
        }


def open_package(content: Content) -> Package | None:
    """Return None for a zip that is no Office file."""
    try:
        archive = content.stack.enter_context(ZipFile(content.stack.enter_context(content.open())))
    except (BadZipFile, ValueError, NotImplementedError):
        if content.first_bytes[30:].startswith(_OFFICE_SIGNS):
            raise BadFile("the workbook or document is damaged or cut off.") from None
        return None
    is_open_document = {"mimetype", "content.xml"} <= archive.NameToInfo.keys()
    if not is_open_document and not (
        _spelling(archive, "_rels/.rels") and _spelling(archive, "[Content_Types].xml")
    ):
        return None
    if sum(part.file_size for part in archive.infolist()) > content.max_unpacked:
        raise too_large(content.max_unpacked)
    if is_open_document:
        return Package(content, archive, "content.xml")
    with undamaged("workbook or document"):
        parts = dict(Package(content, archive, "").related("").values())
    return Package(content, archive, parts["officeDocument"]) if "officeDocument" in parts else None


def _spelling(archive: ZipFile, part: str) -> str | None:
    if part in archive.NameToInfo:
        return part
    return next(
        (name for name in archive.namelist() if name.replace("\\", "/").lower() == part.lower()), None
    )


def stream_names(content: Content) -> set[str]:
    """Name what stands at the top of a compound file, in lower case. Embedded files lie deeper."""
    compdoc = library("xlrd.compdoc", "Reading xls and doc")

    def read_chain(
        self: Any, data: bytes, base: int, links: list[int], size: int, at: int, *more: Any, **named: Any
    ) -> Any:
        """xlrd would follow a circle of sectors for ever."""
        sector = at
        for _ in range(len(links) + 1):
            if sector < 0:
                return compdoc.CompDoc._get_stream(self, data, base, links, size, at, *more, **named)
            sector = links[sector]
        raise ValueError("its sectors form a circle")

    with undamaged("workbook or document"), content.open() as file:
        compound = type("Compound", (compdoc.CompDoc,), {"_get_stream": read_chain})(
            file.read(), logfile=StringIO()
        )
        names = {compound.dirlist[child].name.lower() for child in compound.dirlist[0].children}
        for name in names & {"workbook", "book"}:
            compound.locate_named_stream(name)
        return names


def elements(file: IO[bytes], *names: str) -> Iterator[Element]:
    """Yield the elements of these names as they end, and forget each afterwards."""
    tags: Any = [f"{{*}}{name}" for name in names]
    for _, element in etree.iterparse(file, tag=tags, resolve_entities=False):
        yield element
        element.clear()
        while (before := element.getprevious()) is not None:
            element.getparent().remove(before)


def attribute(element: Element, name: str, default: str = "") -> str:
    """Find an attribute in whatever namespace."""
    return next((str(value) for key, value in element.items() if local(key) == name), default)

"""Which kind of Office file or web page a file is."""

from pipelines.formats.readers.archives import ZIP
from pipelines.formats.readers.content import Content
from pipelines.formats.readers.model import BadFile, Table
from pipelines.formats.readers.office.documents import doc, docx, html
from pipelines.formats.readers.office.packages import COMPOUND, PROTECTED, open_package, stream_names
from pipelines.formats.readers.office.workbooks import ods, xls, xlsx, xml_sheets


def tables(content: Content) -> list[Table] | None:
    if content.first_bytes.startswith(ZIP):
        return _of_package(content)
    if content.first_bytes.startswith(COMPOUND):
        return _of_compound(content)
    if content.first_bytes.startswith(xls.BARE):
        return xls.tables(content)
    if b"<" not in content.first_bytes[:1024] or not content.first_text.lstrip().startswith("<"):
        return None
    if xml_sheets.is_one(content.first_text):
        return xml_sheets.tables(content)
    return html.tables(content) if html.is_one(content.first_text) else None


def _of_package(content: Content) -> list[Table] | None:
    if (package := open_package(content)) is None:
        return None
    if package.main == ods.CONTENT:
        return ods.tables(package)
    if package.main.endswith(".bin"):
        raise BadFile("a binary workbook (xlsb) cannot be read. Save it as xlsx.")
    if package.main.startswith("word/"):
        return docx.tables(package)
    if "workbook" in package.main:
        return xlsx.tables(package)
    raise BadFile("this Office file is neither a workbook nor a Word document.")


def _of_compound(content: Content) -> list[Table]:
    names = stream_names(content)
    if "encryptedpackage" in names:
        raise BadFile(PROTECTED)
    if "worddocument" in names:
        return doc.tables(content)
    if names & {"workbook", "book"}:
        return xls.tables(content)
    raise BadFile("this Office file is neither a workbook nor a Word document, or it is damaged.")

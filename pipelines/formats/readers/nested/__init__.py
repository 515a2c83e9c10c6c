"""JSON, JSON Lines, BSON and XML: a row for each record, in which nested values stay whole as JSON."""

from pipelines.formats.readers.content import Content
from pipelines.formats.readers.model import Table
from pipelines.formats.readers.nested import bson_file
from pipelines.formats.readers.nested.json import file as json_file
from pipelines.formats.readers.nested.xml import file as xml_file


def tables(content: Content) -> list[Table] | None:
    for read in (bson_file.tables, json_file.tables, xml_file.tables):
        if (found := read(content)) is not None:
            return found
    return None

"""One page through a source file, with no database."""

from textwrap import dedent

from pipelines.items.preview import preview_of
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.source.folder import Folder


def load(harvest, keys):
    harvest.source("t", f"url: http://example.org/\n{dedent(keys).strip()}\n")
    return Folder(harvest.path).load("t").source


def preview(harvest, keys, body, url="http://example.org/data", **page):
    source = load(harvest, keys)
    body = body if isinstance(body, bytes) else body.encode()
    return preview_of(Reader(source).read(Page(url, body=body, **page)), source)


def read(harvest, keys, body, **page):
    """Return the rows of a page that must have nothing wrong with it."""
    found = preview(harvest, keys, body, **page)
    assert (found.problem, found.rejected.rows()) == (None, [])
    if found.rows.is_empty():
        return []
    assert found.rows["_flags"].drop_nulls().to_list() == []
    return found.rows.drop("_flags").rows()

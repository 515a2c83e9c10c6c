"""JSON: one document, or one after another as in JSON Lines."""

import re
from collections.abc import Iterator
from contextlib import suppress

from pipelines.formats.base import excerpt
from pipelines.formats.readers.content import Content
from pipelines.formats.readers.decoding import utf8_blocks
from pipelines.formats.readers.model import BadFile, Remarks, Table, Unfit
from pipelines.formats.readers.nested.json.cursor import Item, JsonCursor, NotJson
from pipelines.formats.readers.nested.json.document import ListsInDocument, is_by_column, with_notes
from pipelines.formats.readers.nested.json.lists import JsonList, keyed, made

_START = re.compile(r'\{\s*["}]|\[\s*(?:[\[\]{"]|(?:-?\d[\d.eE+-]*|true|false|null|NaN)\s*[,\]])')
_AFTER_A_DOCUMENT = re.compile(r"[ \t]*,?[ \t]*(?:[\r\n{\[\ufeff\x1e\x1a\0]|\Z)")
_LINE_END = re.compile(r"[\r\n]")
_NEXT_DOCUMENT = re.compile(r"[\r\n][\ufeff\x1e]?[{\[]")
# Comments, and the fence of text that was copied from Markdown.
_COMMENT = re.compile(r"(?://|#|```)[^\r\n]*+|/\*(?s:.*?)\*/")
_ABOVE = re.compile(rf"\A(?:[ \t\r\n\x1e]++|{_COMMENT.pattern})*+")
_OPENING_LINE = re.compile(r'\A[{\[]|[\r\n](?:\{\s*"|\[\s*\{)')
_LINES_SEEN = 20
_BLOCK = 2**18


def tables(content: Content) -> list[Table] | None:
    start, name = _ABOVE.sub("", content.first_text, count=1), content.name.lower()
    says_lines = name.endswith((".jsonl", ".ndjson"))
    is_named = (says_lines or name.endswith("json")) and bool(_OPENING_LINE.search(start))
    if not is_named and "{" not in start[:2_000] and not start.startswith("["):
        return None
    lines = [line for line in re.split(r"[\r\n]+", start, maxsplit=_LINES_SEEN)[:_LINES_SEEN] if line.strip()]
    whole = [_is_document(line) for line in lines]
    # The lines of an array or an object can be documents too, but only the last has no comma.
    has_lines = sum(whole) >= max(2, len(lines) / 2) or (says_lines and any(whole))
    if not (is_named or has_lines or (_START.match(start) and not _is_first_cell(start))):
        return None
    if not has_lines:
        cursor = _cursor(content, remarks := Remarks())
        try:
            document = ListsInDocument(content, _past_comments(cursor, remarks), remarks)
            if not _past_comments(cursor, remarks).peek():
                return document.tables() or [with_notes(_only_record(content, remarks := Remarks()), remarks)]
        except NotJson:
            if not is_named and not start.startswith("{") and not re.match(r"\[\s*[\[{]", start):
                return None
            if not any(whole[1:2]) or lines[0].rstrip().endswith(("[", "{")):
                raise
    items = _documents(_cursor(content, remarks := Remarks()), remarks, by_line=any(whole[:3]))
    return [with_notes(JsonList(content, (), items).table(), remarks)]


def _cursor(content: Content, remarks: Remarks) -> JsonCursor:
    return JsonCursor(map(bytes.decode, utf8_blocks(content, None, remarks, _BLOCK)))


def _past_comments(cursor: JsonCursor, remarks: Remarks) -> JsonCursor:
    while cursor.peek() in ("/", "#", "`"):
        line = cursor.line
        if not (comment := cursor.take_match(_COMMENT)):
            break
        remarks.add("note", line, f"Outside the records: {excerpt(comment)}")
    return cursor


def _is_document(line: str) -> bool:
    line = line.strip(" \t\ufeff\x1e")
    if line[:1] + line[-1:] in ("{}", "[]"):
        with suppress(BadFile):
            return JsonCursor([line]).item().text == line
    return False


def _is_first_cell(start: str) -> bool:
    """A line of delimited text or of a log can start with something that is JSON."""
    with suppress(BadFile):
        first = JsonCursor([start]).item().text
        return not _AFTER_A_DOCUMENT.match(start, len(first)) and not _LINE_END.search(first)
    return False


def _only_record(content: Content, remarks: Remarks) -> Table:
    item = _past_comments(_cursor(content, remarks), remarks).item()
    columns = item.value
    if not isinstance(columns, dict) or item.repeats or not is_by_column(columns):
        return JsonList(content, (), [item] if columns else []).table()
    index = list(next(iter(columns.values())))
    rows = (made({name: cells[key] for name, cells in columns.items()}, item.line) for key in index)
    is_counted = index == [str(number) for number in range(len(index))]
    return JsonList(content, (), rows if is_counted else keyed(zip(index, rows, strict=True))).table()


def _documents(cursor: JsonCursor, remarks: Remarks, *, by_line: bool) -> Iterator[Item | Unfit]:
    while start := _past_comments(cursor, remarks).peek():
        if start == ",":
            cursor.take(",")
            continue
        line = cursor.line
        try:
            item = cursor.item(_AFTER_A_DOCUMENT)
        except NotJson as error:
            raw = cursor.skip_to(_LINE_END if by_line else _NEXT_DOCUMENT).rstrip()
            cause = "it is cut off" if by_line and error.line != line else error.cause
            yield Unfit(line, line + raw.count("\n"), f"not valid JSON: {cause}", raw)
            continue
        if start == "[" and all(isinstance(value, dict) for value in item.value):
            inner = JsonCursor([item.text])
            for one in (inner.item() for _ in inner.entries()):
                yield one._replace(line=line + one.line - 1)
        else:
            yield item

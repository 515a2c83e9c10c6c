"""Reads a batch as one page. What a message gives never depends on the others in its batch."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast

import polars as pl

from pipelines.errors import PageError
from pipelines.formats.base import Rows, excerpt
from pipelines.formats.json_text import DECODER
from pipelines.formats.pages.bodies import Body
from pipelines.messages.packing import Message, messages_in
from pipelines.messages.rows import MessageRows, UnreadableMessage, arrival_of
from pipelines.pages.page import Page, TextRows
from pipelines.pages.reader import TOO_DEEP, Reader
from pipelines.source.broker import ARRIVED, TOPIC
from pipelines.source.model import Source
from pipelines.source.templates import fill, params_in, pieces

LARGEST_MESSAGE = 2**24
# A message that has more may be nested too deeply to be written out again, and takes the careful way.
_MOST_BRACKETS = 100
_CLASH = (
    "its message has several rows with this key, since they share one {arrived}. "
    "Add to `key` a column that tells them apart"
)


class MessageReader:
    def __init__(self, source: Source, reader: Reader, page: Page) -> None:
        self._source, self._reader, self._page = source, reader, page
        fields = [field for name in source.columns for field in source.fields_of(name)]
        self._read_columns = [name for name in source.columns if source.fields_of(name)]
        shaping = (source.rows.path, source.rows.zip, source.names, source.pivot, source.complaints)
        self._is_plain = reader.format in (None, "json") and not any((*shaping, source.encoding))
        self._takes_value = self._is_plain and "." in fields
        keyed = [column.value for name, column in source.columns.items() if name in source.key]
        self._is_keyed_by_arrival = (
            ARRIVED in params_in(keyed) and len(keyed) == len(source.key) and not source.merge
        )
        # By topic, its placeholders. None if `capture` does not match it.
        self._values: dict[str, dict[str, str] | None] = {}

    def read(self) -> TextRows | None:
        messages = messages_in(self._page.body or b"")
        self._values = {topic: self._captured(topic) for topic in {message.topic for message in messages}}
        return self._rows(messages, list(map(self._content, messages)))

    def _rows(self, messages: Sequence[Message], contents: list[Any]) -> TextRows | None:
        try:
            text = self._filter(messages, contents)
        except (PageError, RecursionError):
            self._single_out(messages, contents, range(len(messages)))
            text = self._filter(messages, contents)
        if self._read_columns and all(name in text.absent for name in self._read_columns):
            bare = set.intersection(*(set(text.absent[name]) for name in self._read_columns))
            cause = "it has none of the fields that `columns` names"
            text.origin.rejected = dict.fromkeys(bare, cause) | text.origin.rejected
        if self._is_keyed_by_arrival and any(isinstance(content, Rows) for content in contents):
            self._reject_clashes(text)
        return text or None

    def _reject_clashes(self, text: TextRows) -> None:
        """A message's rows all have its `{arrived}`, so of those with one key only the last would stay."""
        rows, key = cast(MessageRows, text.origin), self._source.key
        places = defaultdict(list)
        for at, values in enumerate(zip(*(text.cells.get_column(name) for name in key), strict=True)):
            if at not in rows.rejected and None not in values:
                places[id(rows.messages[at]), values].append(at)
        rows.rejected = rows.rejected | {at: _CLASH for same in places.values() if same[1:] for at in same}

    def _single_out(self, messages: Sequence[Message], contents: list[Any], span: range) -> None:
        """Reject the messages in which a field cannot be looked up."""
        try:
            self._filter(messages[span.start : span.stop], contents[span.start : span.stop])
        except (PageError, RecursionError) as error:
            if len(span) == 1:
                contents[span.start] = _unreadable(messages[span.start], error)
            else:
                self._single_out(messages, contents, span[: len(span) // 2])
                self._single_out(messages, contents, span[len(span) // 2 :])

    def _content(self, message: Message) -> Any:
        payload = message.payload
        if self._values[message.topic] is None:
            return UnreadableMessage(message, "the pattern in `capture.topic` does not match its topic")
        if len(payload) > LARGEST_MESSAGE:
            return UnreadableMessage(message, f"it is larger than {LARGEST_MESSAGE // 2**20} MB")
        if self._is_plain and payload.startswith(b"{"):
            # Most messages are one JSON object. Those are looked into together, which is far quicker.
            try:
                row = DECODER.decode(payload.decode())
                if (
                    len(payload) < _MOST_BRACKETS
                    or payload.count(b"{") + payload.count(b"[") < _MOST_BRACKETS
                ):
                    return row
            except (ValueError, RecursionError):
                pass
        if self._takes_value and (value := _lone_value(payload)):
            return value[0]
        try:
            return self._as_page(message)
        # Whatever a message makes a parser raise, it would come again after each restart and stop all others.
        except Exception as error:
            return _unreadable(message, error)

    def _as_page(self, message: Message) -> Rows:
        if not message.payload.strip():
            raise PageError("the message is empty.")
        if self._is_plain and not self._takes_value and (value := _lone_value(message.payload)):
            shown = excerpt(message.payload.decode(), 60)
            hint = "" if value[0] is None else " A column with `from: .` reads a lone value."
            raise PageError(f"not a JSON object or list: {shown}.{hint}")
        page = Page("", fetched=arrival_of(message).replace(tzinfo=None), kind="messages")
        body = Body(message.payload, "", encoding=self._source.encoding, notes=self._page.notes)
        rows = self._reader.rows_of_message(page, body)
        self._page.notes += [*page.notes, *rows.notes]
        if not rows.places:
            raise PageError("the message has no rows.")
        if len(message.payload) >= _MOST_BRACKETS:
            # Here it may fail alone. Later, it would take the batch with it.
            for index in range(len(rows.places)):
                rows.raw(index)
        return rows

    def _filter(self, messages: Sequence[Message], contents: Sequence[Any]) -> TextRows:
        rows = MessageRows(messages, contents, self._reader.wanted)
        topics = [message.topic for message in rows.messages]

        def by_topic(template: str) -> pl.Series:
            texts = {
                topic: fill(template, defaultdict(str, self._values[topic] or {}), {})
                for topic in set(topics)
            }
            return pl.Series([texts[topic] for topic in topics], dtype=pl.String)

        def constant(template: str) -> pl.Series:
            if ARRIVED not in params_in(template):
                return by_topic(template)
            times = pl.Series([message.arrived for message in rows.messages], dtype=pl.Int64)
            arrived = times.cast(pl.Datetime("us")).dt.strftime("%Y-%m-%dT%H:%M:%S%.6fZ")
            parts = []
            for plain, match in pieces(template):
                is_arrival = match and match["param"] == ARRIVED
                parts += [
                    pl.lit(plain),
                    pl.lit(arrived if is_arrival else by_topic(match[0] if match else "")),
                ]
            return pl.select(pl.concat_str(parts)).to_series()

        return self._reader.filter(self._page, rows, constant)

    def _captured(self, topic: str) -> dict[str, str] | None:
        if not (pattern := self._source.captures.get(TOPIC)):
            return {TOPIC: topic}
        return {TOPIC: topic} | match.groupdict("") if (match := pattern.search(topic)) else None


def _lone_value(payload: bytes) -> list[Any]:
    """Return in a list the one value that a message like `21.5` or `ON` is."""
    with suppress(UnicodeDecodeError):
        text = payload.decode().removeprefix("\ufeff").strip()
        if text and not text.startswith(("{", "[")) and "\0" not in text:
            with suppress(ValueError):
                return [DECODER.decode(text)]
            return [text]
    return []


def _unreadable(message: Message, error: Exception) -> UnreadableMessage:
    cause = str(error) if isinstance(error, PageError) else f"it cannot be read ({type(error).__name__})"
    return UnreadableMessage(
        message, (TOO_DEEP if isinstance(error, RecursionError) else cause).removesuffix(".")
    )

"""The rows of all messages of a batch."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from pipelines.formats.base import ABSENT, Rows, Wanted
from pipelines.formats.pages.grid import Grid
from pipelines.formats.pages.joined_rows import JoinedRows
from pipelines.formats.pages.json_rows import rows_of_values
from pipelines.messages.packing import Message

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LONGEST_RAW = 10_000


class UnreadableMessage(Rows):
    """A message without rows counts as one that is rejected."""

    def __init__(self, message: Message, cause: str) -> None:
        self._payload, self.places, self.rejected = message.payload, [1], {0: cause}

    def cells(self, field: str, *, as_json: bool = False) -> Sequence[Any]:
        return [ABSENT]

    def raw(self, index: int) -> str:
        return json.dumps(self._payload[:_LONGEST_RAW].decode(errors="backslashreplace"), ensure_ascii=False)

    def field_names(self) -> list[str]:
        return []


class MessageRows(JoinedRows):
    def __init__(self, messages: Sequence[Message], contents: Sequence[Any], wanted: Wanted) -> None:
        """A message's content is its `Rows`, or the JSON value that is its one row."""
        # For each row, its message.
        self.messages: list[Message] = []
        tables: list[Rows] = []
        values: list[Any] = []
        for message, content in zip(messages, contents, strict=True):
            if type(content) is dict or not isinstance(content, Rows):
                values.append(content)
                self.messages.append(message)
                continue
            tables += [rows_of_values(values, wanted), content] if values else [content]
            values = []
            self.messages += [message] * len(content.places)
        super().__init__([*tables, rows_of_values(values, wanted)] if values else tables)
        self.places = list(range(1, len(self.messages) + 1))
        self.has_header, self.is_typed = False, any(rows.is_typed for rows in tables)

    def cells(self, field: str, *, as_json: bool = False) -> Sequence[Any]:
        found: list[Any] = []
        for rows in self._tables:
            if not isinstance(rows, Grid):
                found += rows.cells(field, as_json=as_json)
            elif field == ".":
                found += map(rows.raw, range(len(rows.places)))
            else:
                # Delimited text has no other way to write "nothing".
                found += [None if cell == "" else cell for cell in rows.cells(field)]
        return found

    def raw(self, index: int) -> str:
        message = self.messages[index]
        topic, arrived = json.dumps(message.topic, ensure_ascii=False), arrival_of(message).isoformat()
        return f'{{"topic":{topic},"arrived":"{arrived}","row":{super().raw(index)}}}'

    def field_names(self) -> list[str]:
        return list(dict.fromkeys(name for rows in self._tables[:20] for name in rows.field_names()))


def arrival_of(message: Message) -> datetime:
    return _EPOCH + timedelta(microseconds=message.arrived)

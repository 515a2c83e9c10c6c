"""A page of JSON or JSON Lines."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, Self

from pipelines.errors import PageError
from pipelines.formats.base import ABSENT, Document, Rows, Wanted, excerpt
from pipelines.formats.json_text import DECODER
from pipelines.formats.pages.json_arrays import RegularArray, decode_around
from pipelines.formats.pages.json_groups import Group, groups_in, worded, words_in
from pipelines.formats.pages.json_paths import leaf_paths, lookup
from pipelines.formats.pages.json_rows import JsonRows, RegularRows


class JsonDocument(Document):
    _is_typed = False

    def __init__(self, text: str, *, lines: bool, rows_key: str | None = None) -> None:
        """With `rows_key`, a regular array under it is read by columns."""
        self._broken: list[Group] = []
        self._documents: list[tuple[int | None, Any]] = []
        try:
            if lines:
                self._documents = list(self._read_lines(text))
            else:
                whole = DECODER.decode(text) if rows_key is None else decode_around(text, rows_key)
                self._documents = [(None, whole)]
        except json.JSONDecodeError as error:
            is_cut_off = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
            cause = (
                "it is cut off" if is_cut_off else f"{error.msg} at line {error.lineno}, column {error.colno}"
            )
            raise PageError(f"not valid JSON: {cause}. It starts: {excerpt(text, 60)}") from None
        if self._broken and not self._documents:
            raise PageError(f"no line is valid JSON. It starts: {excerpt(text, 60)}")

    @classmethod
    def of_typed(
        cls, documents: list[tuple[int | None, Any]], broken: Sequence[tuple[int, str, str]]
    ) -> Self:
        """For documents that were no text. A broken one has its number, its bytes and the cause."""
        made = cls("", lines=True)
        made._documents, made._is_typed = documents, True
        made._broken = [Group([raw], None, line=number, problem=cause) for number, raw, cause in broken]
        return made

    @property
    def documents(self) -> list[Any]:
        return [document for _, document in self._documents]

    def _read_lines(self, text: str) -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            try:
                if line := line.strip("\ufeff\x1e \t"):
                    yield number, DECODER.decode(line)
            except (json.JSONDecodeError, RecursionError):
                self._broken.append(Group([line], None, line=number, problem="the line is not valid JSON"))

    def find(self, path: str, *, link: bool = False) -> Any:
        found = lookup(self._documents[-1][1], path.removeprefix("/")) if self._documents else ABSENT
        if isinstance(found, dict | list) and found:
            keys = f" It has: {', '.join(found)}." if isinstance(found, dict) else ""
            raise PageError(f'"{path}" is not one value.{keys}')
        return None if found in ("", False, [], {}) else found

    def values_at(self, path: str) -> list[Any]:
        """Return what each document has there. A line that is not JSON is an error."""
        if self._broken:
            raise PageError(f"line {self._broken[0].line} is not valid JSON.")
        return [lookup(document, path) for _, document in self._documents]

    def message(self, path: str) -> str | None:
        for _, document in self._documents:
            if (said := lookup(document, path.removeprefix("/"))) is not ABSENT and said and said != "0":
                words = words_in(document, (path, "description") if path in document else ())
                return words or excerpt(worded(said), 240)
        return None

    def names_beside(self, path: str) -> list[str]:
        return leaf_paths(self._documents[-1][1]) if self._documents else []

    def rows(self, wanted: Wanted) -> Rows:
        groups: list[Group] = []
        first_failure: PageError | None = None
        failures = 0
        for line, document in self._documents:
            try:
                groups += groups_in(document, line, wanted)
            except PageError as error:
                first_failure, failures = first_failure or error, failures + 1
                groups.append(Group([document], document, line=line, problem=str(error)))
        if first_failure and failures > len(self._documents) / 2:
            raise first_failure
        if (
            len(groups) == 1
            and isinstance(groups[0].rows, RegularArray)
            and not (wanted.names or wanted.pivot)
        ):
            return RegularRows(groups[0], groups[0].rows)
        rows = JsonRows(sorted([*groups, *self._broken], key=lambda group: group.line or 0), wanted)
        rows.is_typed = self._is_typed
        return rows

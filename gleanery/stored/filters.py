"""--device, --where, --from and --to, by which `export`, `flag` and `window` choose rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pipelines.errors import GleaneryError
from pipelines.source.typed_words import required_cell, word_of
from pipelines.store.rows.stored_table import Choice, StoredTable


@dataclass(frozen=True)
class Filters:
    """As they were typed."""

    devices: Sequence[str]
    where: Sequence[str]
    start: str | None
    end: str | None


def choice_of(table: StoredTable, filters: Filters) -> Choice:
    if filters.devices and not table.device:
        raise GleaneryError(f"The key of {table.name} names no device. Choose with --where COLUMN=VALUE.")
    words = [("--device", table.device or "", device) for device in filters.devices]
    for pair in filters.where:
        if "=" not in pair:
            raise GleaneryError(f'Write --where COLUMN=VALUE, not "{pair}".')
        column, word = table.split_pair(pair) or pair.split("=", 1)
        table.require_column(column)
        words.append((f"--where {column}", column, word))
    values: dict[str, list[Any]] = {}
    for option, column, word in words:
        values.setdefault(column, []).append(required_cell(word, table.types[column], option))
    start, end = (
        None if word is None else required_cell(word, "time", option)
        for option, word in (("--from", filters.start), ("--to", filters.end))
    )
    if (start or end) and not table.time:
        raise GleaneryError(f"{table.name} has no column of type `time` for --from and --to.")
    if start and end and start >= end:
        raise GleaneryError("--to must be later than --from. It is the first time that is left out.")
    return Choice(values, start, end)


def unknown_devices(table: StoredTable, choice: Choice) -> Iterator[str]:
    """A misspelt device among several would go unnoticed."""
    for value in choice.values.get(device := table.device or "", ()):
        if not table.has(Choice({device: [value]})):
            yield f'No row of {table.name} has "{word_of(value)}" as its {device}.'

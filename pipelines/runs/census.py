"""The table's rows by class, before and after a run's top-ups."""

from collections.abc import Sequence
from typing import Any

from pipelines.formats.base import excerpt
from pipelines.runs.report import Counts
from pipelines.source.balance import class_word, declared_classes
from pipelines.source.model import Source
from pipelines.store.address import Address
from pipelines.store.rows.classes import MOST_CLASSES, stored_classes
from pipelines.store.source_store import SourceStore
from pipelines.wording import some_of

_LONGEST_SHOWN = 30


class Census:
    def __init__(self, database: Address, store: SourceStore, source: Source) -> None:
        assert source.balance
        self._database, self._store, self.balance = database, store, source.balance
        self.declared = declared_classes(source)
        # By class, rarest first: its rows at the first count and at the last, and its ordinary ones.
        self.before: dict[Any, int] = {}
        self.after: dict[Any, int] = {}
        self.ordinary: dict[Any, int] = {}
        # Why classes have stayed short.
        self.notes: list[str] = []
        self._counted_at: Counts | None = None
        self._has_too_many = False

    def count(self) -> dict[Any, int]:
        """Count what is committed, unless no row has come or changed since the last time."""
        counts, last = self._store.counts, self._counted_at
        if last is None or _changes(counts) != _changes(last):
            classes = stored_classes(self._database, self._store.name, self.balance.by)
            self._has_too_many = classes is None
            self.ordinary = {each.value: each.ordinary for each in classes or ()}
            unseen = (value for value, words in self.declared.items() if words and value not in self.ordinary)
            self.after = {} if classes is None else dict.fromkeys(unseen, 0)
            self.after |= {each.value: each.rows for each in classes or ()}
            self.before, self._counted_at = self.after if last is None else self.before, counts
        return self.after

    def told(self) -> list[str]:
        by, least = self.balance.by, self.balance.min_rows
        if self._has_too_many:
            return [f"{by} has more than {MOST_CLASSES:,} values, too many for `balance.by`"]
        # Those that have changed come first, since only a few are shown.
        moves = [
            (value, self.before.get(value, 0), self.after.get(value, 0)) for value in self.before | self.after
        ]
        counts = [
            f"{named([value])} {before:,}{f' -> {after:,}' * (after != before)}"
            for value, before, after in sorted(moves, key=lambda move: move[1] == move[2])
        ]
        notes = [f"{by}: {some_of(counts)}"] if counts else []
        short = [value for value, rows in self.after.items() if value is not None and rows < (least or 0)]
        if short and not self.balance.param:
            notes.append(f"under `balance.min_rows`: {named(short)}")
        return [*notes, *self.notes]


def named(classes: Sequence[Any]) -> str:
    return some_of([excerpt(class_word(value), _LONGEST_SHOWN) or '""' for value in classes])


def _changes(counts: Counts) -> tuple[int, ...]:
    return counts.stored, counts.revised, counts.displaced, counts.restored

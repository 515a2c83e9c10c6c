"""How a source file differs from the one by which its table was made."""

from dataclasses import replace

from pipelines.source.model import Source
from pipelines.source.yaml_file import Place
from pipelines.store.bookkeeping.layout import Layout
from pipelines.store.rows.rows_table import RowsTable, held_table


class Change:
    def __init__(self, name: str, old: Layout, source: Source) -> None:
        if set(old.key) == set(source.key):
            # As in a run, the order of the key is the table's.
            source = source.with_keys(key=old.key)
        self.name, self.old, self.source, self.new = name, old, source, Layout.of(source)
        marks = self.new.marks_top_ups = self.new.marks_top_ups or old.marks_top_ups
        self.table = RowsTable(name, source, grouped=bool(source.dedup), marks_top_ups=marks)
        self.held = held_table(name, source, marks_top_ups=marks) if source.dedup else None
        # Under which key of the file, and why, rows that stay as they are would mean something else.
        self.misfit: tuple[Place, str] | None = old.misfit(self.new, may_widen=False)
        self.reads_key_anew = old.key_recipe != self.new.key_recipe

        spellings = {column.lower(): column for column in source.columns}
        self.renamed = {column: spellings.get(column.lower(), column) for column in old.types}
        self.gone = [column for column in old.types if column.lower() not in spellings]
        self.retyped = [
            now
            for column, now in self.renamed.items()
            if now in source.columns and (now != column or old.types[column] != self.new.types[now])
        ]
        self.has_other_key = old.key != source.key or bool(set(self.retyped) & set(source.key))
        self.part_numbers, self._parts = _renumbered(old.parts, self.new.parts)

    def layout(self, *, keep_gone: bool) -> Layout:
        """Return the new layout. Columns keep their order, by which `_parts` names them."""
        staying = [now for column, now in self.renamed.items() if keep_gone or column not in self.gone]
        types, units = self.old.types | self.new.types, self.old.units | self.new.units
        order = list(dict.fromkeys([*staying, *self.new.types]))
        return replace(
            self.new,
            types={column: types[column] for column in order},
            units={column: units[column] for column in order},
            parts=self._parts,
            pruned_to=self.old.pruned_to,
        )


def _renumbered(old: list[str], new: list[str]) -> tuple[dict[int, int], list[str]]:
    """Return each old part's new number, and the parts. Those that have left the file come last."""
    numbers, parts = {}, list(new)
    for at, part in enumerate(old):
        is_edited = at < len(new) and part not in new and new[at] not in old
        if is_edited or part in new[at : at + 1]:
            numbers[at + 1] = at + 1
        else:
            parts += [] if part in parts else [part]
            numbers[at + 1] = parts.index(part) + 1
    return numbers, parts

"""A source's table as it was last stored, and whether the source file still fits it."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from sqlalchemy import Connection, select

from cleaning.columns import ColumnType
from pipelines.source.model import Source
from pipelines.source.recipe import digest, key_recipe
from pipelines.source.yaml_file import Place
from pipelines.store import schema

MIXED = "mixed"


@dataclass
class Layout:
    key: list[str]
    types: dict[str, ColumnType]
    units: dict[str, str | None]
    # The near-duplicate rule that the stored rows obey, and the variance bounds that are fitted for good.
    dedup: dict[str, Any] | None = None
    fitted: dict[str, float] = field(default_factory=dict)
    # Digests of each part's addresses, in the order by which fetches and cells name their part.
    parts: list[str] = field(default_factory=list)
    # A digest of how the key's cells were read when the table was made.
    key_recipe: str = ""
    # The last fetch whose raw page has been pruned.
    pruned_to: int = 0
    # Whether the table has `_top_up`, which outlasts `balance`.
    marks_top_ups: bool = False
    # Digests of the checks and of the spans flagged by hand that the rows obey. Empty if there are none.
    quality: str = ""
    spans: str = ""
    # A digest of the rules and look-up tables that all rows went through, or MIXED.
    rules: str = ""

    @property
    def time(self) -> str | None:
        return next((name for name in [*self.key, *self.types] if self.types[name] == "time"), None)

    @property
    def value_columns(self) -> list[str]:
        placing = {*self.key, self.time}
        return [name for name in self.types if name not in placing]

    @classmethod
    def of(cls, source: Source) -> Self:
        columns = source.columns.items()
        return cls(
            list(source.key),
            {name: column.type for name, column in columns},
            {name: column.stored_unit for name, column in columns},
            parts=[digest(part.url, part.files) for part in source.each_part],
            key_recipe=key_recipe(source),
            marks_top_ups=bool(source.balance),
            rules=source.rulebook.digest if source.rulebook else "",
        )

    def widened(self, new: "Layout") -> Self:
        """Return it with the columns and parts that the source file has gained."""
        units = self.units | {name: unit for name, unit in new.units.items() if unit}
        parts = [*new.parts, *self.parts[len(new.parts) :]]
        marks = self.marks_top_ups or new.marks_top_ups
        rules = self.rules if self.rules == new.rules else MIXED
        types = self.types | new.types
        return replace(self, types=types, units=units, parts=parts, marks_top_ups=marks, rules=rules)

    @classmethod
    def load(cls, connection: Connection, name: str) -> Self | None:
        text = connection.scalar(select(schema.sources.c.layout).where(schema.sources.c.source == name))
        return cls(**json.loads(text)) if text else None

    def save(self, connection: Connection, name: str) -> None:
        connection.execute(schema.sources.delete().where(schema.sources.c.source == name))
        connection.execute(schema.sources.insert().values(source=name, layout=json.dumps(asdict(self))))

    def misfit(self, new: "Layout", *, may_widen: bool) -> tuple[Place, str] | None:
        """Return the key of the source file under which the stored rows would mean something else."""
        if set(new.key) != set(self.key):
            return ("key",), f"the table's key is {', '.join(self.key) or 'the whole row'}."
        spellings = {name.lower(): name for name in self.types}
        for name, column_type in new.types.items():
            if spellings.get(name.lower(), name) != name:
                return ("columns", name), f'the table spells this column "{spellings[name.lower()]}".'
            if self.types.get(name, column_type) != column_type:
                return ("columns", name, "type"), f"the table holds this column as {self.types[name]}."
            if new.units[name] and self.units.get(name) not in (None, new.units[name]):
                return ("columns", name, "unit"), f"the table holds this column in {self.units[name]}."
        if any(
            part in self.parts and part not in self.parts[at : at + 1] for at, part in enumerate(new.parts)
        ):
            return ("parts",), "the stored rows came from these parts in another order."
        if not self.key and not may_widen and new.types.keys() != self.types.keys():
            return ("columns",), "without a `key`, other columns would make every stored row look new."
        return None


def describe_columns(connection: Connection, name: str, source: Source) -> None:
    table, layout = schema.columns, Layout.of(source)
    connection.execute(table.delete().where(table.c.source == name, table.c.name.in_(source.columns)))
    rows = [
        {
            "source": name,
            "name": key,
            "type": column.type,
            "unit": layout.units[key],
            "description": column.about,
        }
        for key, column in source.columns.items()
    ]
    connection.execute(table.insert(), rows)

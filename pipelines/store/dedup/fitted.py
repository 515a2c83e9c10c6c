"""What a source's stored records were matched by."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection, select

from pipelines.local_files.pair_files import Pin
from pipelines.store.schema import models


@dataclass(frozen=True)
class Fitted:
    model: bytes | None = None
    pins: frozenset[tuple[str, str, bool]] = frozenset()

    @classmethod
    def load(cls, connection: Connection, source: str) -> Self:
        found = connection.execute(
            select(models.c.model, models.c.pins).where(models.c.source == source)
        ).first()
        return cls(found.model, frozenset(map(tuple, json.loads(found.pins)))) if found else cls()

    def save(self, connection: Connection, source: str) -> None:
        connection.execute(models.delete().where(models.c.source == source))
        connection.execute(
            models.insert().values(source=source, model=self.model, pins=json.dumps(sorted(self.pins)))
        )

    @staticmethod
    def listed(pins: Sequence[Pin]) -> frozenset[tuple[str, str, bool]]:
        return frozenset((pin.a, pin.b, pin.same) for pin in pins)

    def changed_by(self, pins: Sequence[Pin]) -> list[str]:
        """Return the rows whose pins are not what they were."""
        return [name for *names, _ in self.pins ^ self.listed(pins) for name in names]

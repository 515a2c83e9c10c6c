"""What was fitted to a table. Stored with a source, it judges later rows as it judged the first."""

import json
from dataclasses import asdict, dataclass
from io import BytesIO
from typing import Any, Self

import numpy as np

from cleaning.dedup.records.evidence import Agreement
from cleaning.dedup.records.fields import Field
from cleaning.dedup.records.terms import Rarity


@dataclass(frozen=True)
class Model:
    # The columns in which rows must be equal to count as identical. `fields` are those that are scored.
    columns: list[str]
    fields: list[Field]
    sort_by: list[str]
    window: tuple[int, int]
    rarities: dict[str, Rarity]
    agreement: Agreement
    # The field of a table of texts, in which only retyped copies match.
    text: str | None
    cut: float
    max_variance: float

    @property
    def rows(self) -> int:
        """The number of distinct rows that it was fitted on."""
        return self.rarities["words"].rows

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {}

        def set_aside(array: Any) -> dict[str, str]:
            arrays[name := f"array{len(arrays)}"] = array
            return {"$array": name}

        text = json.dumps(asdict(self), default=set_aside)
        np.savez_compressed(buffer := BytesIO(), model=np.frombuffer(text.encode(), np.uint8), **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(BytesIO(data), allow_pickle=False) as arrays:
            parts = json.loads(
                arrays["model"].tobytes(),
                object_hook=lambda one: arrays[one["$array"]] if "$array" in one else one,
            )
        typed = {
            "fields": [Field(**field) for field in parts["fields"]],
            "window": tuple(parts["window"]),
            "rarities": {name: Rarity(**rarity) for name, rarity in parts["rarities"].items()},
            "agreement": Agreement(**parts["agreement"]),
        }
        return cls(**parts | typed)

"""Column names that an analyst can type without quotes."""

import re
import unicodedata
from collections.abc import Iterable

from pipelines.drafting import looks
from pipelines.drafting.candidates.model import Field

_LONGEST_BYTES = 56
_TOO_PLAIN = looks.word_set("id name value v type unit code min max avg mean count x y z status text key")
_SQL_WORDS = looks.word_set(
    "all alter and as asc between by case check column create current_date current_time default delete "
    "desc distinct drop else end from group having in index insert interval into is join key left like "
    "limit not null offset on or primary references right then union unique update using with order "
    "range rank row rows select set table to user values when where"
)


class ColumnNames:
    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.lower() for name in taken}

    def take(self, name: str) -> str:
        choices = (name, *(f"{name}_{number}" for number in range(2, len(self._taken) + 3)))
        free = next(choice for choice in choices if choice not in self._taken)
        self._taken.add(free)
        return free

    def of(self, field: Field, neighbours: Iterable[Field]) -> str:
        """Take as few of the names around a field as make it clear."""
        others = [other for other in neighbours if other is not field]
        for count in range(1, len(field.labels) + 1):
            labels = field.labels[-count:]
            is_shared = any(other.labels[-count:] == labels for other in others)
            if not is_shared and (count > 1 or labels[0].lower() not in _TOO_PLAIN):
                break
        if len(labels) > 1 and labels[-1].lower() in ("value", "v") and not field.height:
            labels = labels[:-1]
        return self.take(_plain(" ".join(labels)))


def _plain(label: str) -> str:
    text = unicodedata.normalize("NFKC", label).replace("%", " pct ").replace("μ", "u")
    name = (
        "_".join(looks.words(text)).encode()[:_LONGEST_BYTES].decode(errors="ignore").rstrip("_") or "field"
    )
    return f"{name}_" if name in _SQL_WORDS else re.sub(r"^(?=\d)", "n", name)

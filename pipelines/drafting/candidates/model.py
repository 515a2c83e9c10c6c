"""One way to find rows in a sample, and how likely it is that they are the readings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pipelines.drafting import looks

# Part of a source file.
Keys = dict[str, Any]

SAMPLE_CELLS = 40
MAX_FIELDS = 900

_STEP_WORDS = looks.word_set("step interval period delta resolution")


@dataclass(frozen=True)
class Field:
    # What `from` says.
    path: str
    # Its name, after those of the objects or elements around it.
    labels: tuple[str, ...]
    sample: Sequence[str] = ()
    # How many levels above the row it stands.
    height: int = 0
    # It describes the whole answer, so it is wanted only if it tells the device, time or zone.
    is_of_page: bool = False
    is_nested: bool = False
    is_unnamed: bool = False
    unit: str = ""

    @property
    def label(self) -> str:
        return " ".join(self.labels)

    @property
    def holds_times(self) -> bool:
        may_be_epoch = self.is_unnamed or looks.names_time(self.label)
        return looks.mostly(looks.is_date, self.sample) or (
            may_be_epoch and looks.mostly(looks.is_epoch, self.sample)
        )

    @property
    def is_step(self) -> bool:
        return not _STEP_WORDS.isdisjoint(looks.words(self.labels[-1]))

    @property
    def holds_readings(self) -> bool:
        is_other = looks.names_id(self.label) or looks.names_place(self.label) or self.holds_times
        return not is_other and looks.mostly(looks.is_number, self.sample)


@dataclass(frozen=True)
class Candidate:
    # `table`, `format`, `rows`, `names` and `csv`.
    keys: Keys
    fields: list[Field]
    count: int
    # The text above the rows, which may name their zone.
    preamble: str = ""
    notes: list[str] = field(default_factory=list)
    # That of its table, from 1, in a file that has several.
    position: int | None = None

    @property
    def place(self) -> str:
        rows = self.keys.get("rows", ".")
        path = str(rows["zip"] if isinstance(rows, dict) else rows)
        return f"{self.keys['table']}:{path}".removesuffix(":.") if "table" in self.keys else path

    def is_at(self, place: str) -> bool:
        return place in (self.place, self.keys.get("table"), str(self.position))

    @property
    def has_times(self) -> bool:
        return any(field.holds_times for field in self.fields)

    @property
    def has_values(self) -> bool:
        return any(field.holds_times or field.holds_readings for field in self.fields if not field.height)

    @property
    def rank(self) -> tuple[bool, bool, int, int]:
        own = [field for field in self.fields if not field.height]
        readings = sum(field.holds_readings for field in own)
        has_own_time = any(field.holds_times for field in own)
        is_timed = has_own_time or (self.has_times and readings > 0 and not self._is_a_detail())
        of_rows = own if has_own_time or not is_timed else [f for f in self.fields if not f.is_of_page]
        cells = self.count * sum(field.holds_readings or field.holds_times for field in of_rows)
        # The time of the whole answer says less for a list than a time in its rows.
        cells *= 4 if any(field.holds_times for field in of_rows) else 1
        return is_timed and readings > 0, is_timed and self.count > 1, cells, self.count * len(own)

    def _is_a_detail(self) -> bool:
        """The gateways that heard a message are details of it. Its name/value pairs are its readings."""
        # Readings that follow a start at fixed steps would all get the start's time.
        if any(f.is_unnamed for f in self.fields) and any(f.is_step for f in self.fields if f.height):
            return True
        is_pair = any("value" in looks.words(field.label) for field in self.fields if not field.height)
        return not is_pair and any(f.holds_readings and f.height and not f.is_of_page for f in self.fields)

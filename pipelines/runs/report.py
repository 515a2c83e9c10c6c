"""What a run did."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from typing import Any

from pipelines.wording import plural

SHOWN_PROBLEMS = 5


@dataclass(frozen=True)
class Counts:
    pages: int = 0
    seen: int = 0
    stored: int = 0
    duplicates: int = 0
    revised: int = 0
    rejected: int = 0
    displaced: int = 0
    restored: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True, kw_only=True)
class RunReport:
    """One row of `gleanery_runs`. Always `seen == stored + duplicates + revised + rejected`."""

    id: int
    source: str
    status: str
    pages: int
    seen: int
    stored: int
    duplicates: int
    revised: int
    rejected: int
    displaced: int
    restored: int
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    # With `balance`, the table's rows by class: after the ordinary pass, and after the top-ups.
    classes_before: Mapping[Any, int] = field(default_factory=dict, hash=False)
    classes_after: Mapping[Any, int] = field(default_factory=dict, hash=False)

    @property
    def complete(self) -> bool:
        return self.status == "complete"

    def __str__(self) -> str:
        line = (
            f"{self.source}: {self.status}, {plural(self.pages, 'page')}, {self.seen:,} seen"
            f" = {self.stored:,} stored + {self.duplicates:,} duplicates"
            f" + {self.revised:,} revised + {self.rejected:,} rejected"
        )
        moves = [
            f"{plural(n, 'older row')} {verb}"
            for verb in ("displaced", "restored")
            if (n := getattr(self, verb))
        ]
        return "; ".join([line, *moves, *self.notes])


@dataclass
class Remarks:
    """Collects a run's problems and notes. A thousand pages that fail alike make one line."""

    _causes: dict[str, tuple[str, int]] = field(default_factory=dict)
    _others: int = 0
    notes: dict[str, None] = field(default_factory=dict)
    # The run's line ends with it.
    last_note: str | None = None

    def problem(self, cause: str, place: str = "") -> None:
        if cause in self._causes or len(self._causes) < SHOWN_PROBLEMS:
            first, count = self._causes.get(cause, (place, 0))
            self._causes[cause] = (first, count + 1)
        else:
            self._others += 1

    def note(self, *notes: str) -> None:
        self.notes |= dict.fromkeys(notes)

    def problems(self) -> tuple[str, ...]:
        lines = [
            f"{place}{f' and {count - 1:,} more' if count > 1 else ''}: {cause}" if place else cause
            for cause, (place, count) in self._causes.items()
        ]
        others = [f"{plural(self._others, 'more problem')}: see gleanery_fetches."] if self._others else []
        return (*lines, *others)

"""Where every row went: the runs' counts, and how they lead to the rows that the table has."""

from dataclasses import dataclass

from pipelines.runs.report import Counts


@dataclass(frozen=True)
class Accounts:
    counts: Counts
    recleans: int
    in_table: int

    @property
    def fates(self) -> dict[str, int]:
        return {fate: getattr(self.counts, fate) for fate in ("stored", "duplicates", "revised", "rejected")}

    @property
    def uncounted(self) -> int:
        """Zero, unless somebody has edited `gleanery_runs`."""
        return self.counts.seen - sum(self.fates.values())

    @property
    def otherwise(self) -> int:
        """The rows that no harvest added or took away. A reclean keeps no counts."""
        return self.in_table - (self.counts.stored - self.counts.displaced + self.counts.restored)

    @property
    def is_unexplained(self) -> bool:
        return bool(self.uncounted or (self.otherwise and not self.recleans))

"""What a reclean did, or would do."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pipelines.wording import plural


@dataclass(frozen=True, kw_only=True)
class Recleaned:
    """The table has `added + changed + unchanged` rows afterwards."""

    source: str
    dry_run: bool
    pages: int
    added: int
    removed: int
    changed: int
    unchanged: int
    # By column, the rows in which it changed.
    columns: Mapping[str, int] = field(default_factory=dict)
    frozen: int = 0
    # What `_run` says in the rows that were added or changed. None if the database was left as it was.
    run: int | None = None
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        columns = ", ".join(f"{name} {count:,}" for name, count in self.columns.items())
        line = (
            f"{self.source}: {'dry run' if self.dry_run else 'recleaned'}, {plural(self.pages, 'page')},"
            f" {plural(self.added, 'row')} added, {self.removed:,} removed,"
            f" {self.changed:,} changed{f' ({columns})' if columns else ''}, {self.unchanged:,} unchanged"
        )
        frozen = [f"{plural(self.frozen, 'row')} frozen"] if self.frozen else []
        return "; ".join([line, *frozen, *self.notes])

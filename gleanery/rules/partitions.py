"""All that `clean` does to one batch of a file. No batch depends on another, so a worker can do it."""

from dataclasses import dataclass

from cleaning.rules.running.engine import Engine
from gleanery.rules.cleaned_rows import CleanedRows, for_rules
from gleanery.rules.deeds import Deeds, listing
from pipelines.formats.readers.model import Batch
from pipelines.rules.verdicts import as_source_error


@dataclass(frozen=True)
class CleanedPartition:
    batch: Batch | None
    deeds: Deeds
    listing: bytes


@dataclass(frozen=True)
class PartitionCleaner:
    engine: Engine
    # None in a dry run.
    rows: CleanedRows | None
    lists_deeds: bool

    def __call__(self, batch: Batch) -> CleanedPartition:
        with as_source_error():
            outcome = self.engine.run(for_rules(batch))
        return CleanedPartition(
            self.rows.of(batch, outcome) if self.rows else None,
            Deeds.of(outcome),
            listing(batch, outcome, self.engine.ids) if self.lists_deeds else b"",
        )

"""All that `clean` does to one partition of a file. None depends on another, so a worker can do it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cleaning.rules.running.engine import Engine
from gleanery.rules.cleaned_rows import CleanedRows, for_rules
from gleanery.rules.deeds import Deeds, listing
from pipelines.formats.readers.model import Batch
from pipelines.rules.verdicts import as_source_error

PARTITION_BYTES = 2**24


def partitions_of(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Some readers count cells, however long they are."""
    for batch in batches:
        cells = batch.cells
        rows = max(cells.height * PARTITION_BYTES // max(int(cells.estimated_size()), PARTITION_BYTES), 1)
        for at in range(0, max(cells.height, 1), rows):
            literal = {name: mask.slice(at, rows) for name, mask in batch.literal.items()}
            yield Batch(cells.slice(at, rows), batch.lines.slice(at, rows), literal)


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

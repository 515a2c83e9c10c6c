"""`gleanery clean`: rules applied to a file, batch by batch."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from gleanery.files.inputs import Inputs
from gleanery.files.output import Destination, Output
from gleanery.rules.cleaned_rows import CleanedRows
from gleanery.rules.deeds import LISTING_HEAD, Deeds
from gleanery.rules.partitions import PartitionCleaner, partitions_of
from gleanery.rules.preparing import engine_for, files_of, named_rules
from gleanery.terminal.lines import printable, say
from pipelines.cluster.spreading import spread
from pipelines.formats.readers.model import Batch
from pipelines.formats.writers.packing import inner_name
from pipelines.local_files.outputs import check_outputs, write_whole
from pipelines.rules.verdicts import sound_chain

if TYPE_CHECKING:
    from pipelines.cluster.tasks import Cluster


def clean(
    path: Path,
    names: Sequence[str],
    inputs: Inputs,
    destination: Destination | None,
    changes: Path | None,
    db: str | None,
    cluster: "Cluster | None",
    *,
    strict: bool,
    marks_rows: bool,
) -> int:
    """Without a `destination` it is a dry run."""
    with inputs.only(path) as table:
        rule_set = named_rules(names, table.columns)
        read = [path, *files_of(rule_set)]
        output = Output(destination, read) if destination else None
        if changes := changes or (_beside(output) if output else None):
            written = {"the output": output.path} if output and output.is_file else {}
            for one in read:
                check_outputs({"The list of changes (--changes)": changes}, {"an input": one} | written)
        batches = inputs.batches(str(path), table)
        first = next(batches)
        rules = sound_chain(rule_set, first.cells.schema, inputs.tell)
        engine = engine_for(rule_set, rules, first.cells.schema, db)
        deeds, rows = Deeds(), CleanedRows(rule_set.rules, marks_rows=marks_rows)
        cleaner = PartitionCleaner(engine, rows if output else None, lists_deeds=bool(changes))

        def cleaned(listing: BinaryIO | None) -> Iterator[Batch]:
            if listing:
                listing.write(LISTING_HEAD)
            for partition in spread(cluster, cleaner, partitions_of(chain([first], batches))):
                deeds.add(partition.deeds)
                if listing:
                    listing.write(partition.listing)
                if partition.batch:
                    yield partition.batch

        def run(listing: BinaryIO | None = None) -> None:
            if output:
                alike = rows.with_same_columns(cleaned(listing), first.cells.schema)
                output.write(alike, table.name if inputs.table else path.name, inputs.tell)
            else:
                deque(cleaned(listing), maxlen=0)

        write_whole({changes: run}) if changes else run()
    is_piped = bool(output and output.is_piped)
    for note in rule_set.notes:
        inputs.tell(note)
    for line in deeds.table(engine.ids, also_idle=output is None):
        say(printable(line), to_stderr=is_piped)
    summary = f"{output or f'Dry run of {deeds.rows:,} rows'}; {deeds}"
    summary += f" (see {changes})" if changes and deeds.by_rule else ""
    return inputs.finish(summary, has_findings=strict and deeds.has_findings, to_stderr=is_piped)


def _beside(output: Output) -> Path | None:
    return (
        output.path.with_name(f"{Path(inner_name(output.path)).stem}.changes.csv") if output.is_file else None
    )

"""`rules learn`: a rule file proposed from a dirty table."""

from pathlib import Path

import polars as pl

from cleaning.rules.learning import MOST_COLUMNS
from cleaning.rules.learning import learn as propose
from gleanery.files.inputs import Inputs
from gleanery.terminal.lines import printable, say
from pipelines.errors import GleaneryError
from pipelines.local_files.outputs import check_outputs, write_whole
from pipelines.rules.proposals import as_rule_file
from pipelines.wording import plural

MOST_CELLS = 20_000_000


def learn(path: Path, output: Path, inputs: Inputs, *, force: bool) -> int:
    check_outputs({"The rule file": output}, {"the input": path})
    if output.exists() and output.stat().st_size and not force:
        raise GleaneryError(f"{output} exists, and may hold your own rules. Replace it with --force.")
    rows = _first_rows(path, inputs)
    if rows.width > MOST_COLUMNS:
        inputs.tell(f"{path}: only the first {MOST_COLUMNS:,} columns were learned from.")
    proposals = propose(rows)
    text, left_out = as_rule_file(proposals)
    write_whole({output: lambda file: file.write(text.encode())})
    for proposal in proposals:
        say(printable(f"{proposal.id}: {proposal.about}"))
    for note in left_out:
        inputs.tell(note)
    return inputs.finish(
        f"{plural(len(proposals), 'rule')} from {plural(rows.height, 'row')} written to {output}"
    )


def _first_rows(path: Path, inputs: Inputs) -> pl.DataFrame:
    parts = []
    with inputs.only(path) as table:
        room = most = max(MOST_CELLS // max(len(table.columns), 1), 1)
        for batch in inputs.batches(str(path), table):
            parts.append(batch.cells.head(room))
            if (room := room - batch.cells.height) < 0:
                inputs.tell(f"{path}: only the first {most:,} rows were learned from.")
                break
    return pl.concat(parts, rechunk=True)

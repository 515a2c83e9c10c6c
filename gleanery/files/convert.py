"""`files convert` and `files rejoin`: one table, read and written."""

from pathlib import Path

from gleanery.files.inputs import Inputs
from gleanery.files.output import Destination, Output
from pipelines.wording import plural


def convert(path: Path, inputs: Inputs, destination: Destination, *, counts_joins: bool = False) -> int:
    output = Output(destination, [path])
    with inputs.only(path) as table:
        output.write(inputs.batches(str(path), table), table.name if inputs.table else path.name, inputs.tell)
    joins = f"; {plural(inputs.rejoined, 'record')} rejoined" if counts_joins else ""
    return inputs.finish(f"{output}{joins}", to_stderr=output.is_piped)

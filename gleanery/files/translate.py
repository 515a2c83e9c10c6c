"""`files translate`: codes to labels, column by column."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from gleanery.files.inputs import Inputs
from gleanery.files.output import Output
from pipelines.errors import GleaneryError, suggest
from pipelines.formats.readers.model import Batch
from pipelines.formats.readers.names import loose
from pipelines.formats.readers.typed_cells import as_text
from pipelines.local_files.dictionary import Dictionary
from pipelines.wording import plural, some_of

# A column of ids that is translated by mistake has millions.
_MOST_UNKNOWN = 1_000


def translate(
    path: Path,
    dictionary: Dictionary,
    columns: Sequence[str],
    inputs: Inputs,
    output: Output,
    *,
    strict: bool,
) -> int:
    with inputs.only(path) as table:
        translator = _Translator(_labels(dictionary, columns, table.columns))
        batches = map(translator.translated, inputs.batches(str(path), table))
        output.write(batches, table.name if inputs.table else path.name, inputs.tell)
    for text in translator.findings(str(path)):
        inputs.tell(text)
    unknown = sum(map(len, translator.unknown.values()))
    summary = f"{output}; {plural(translator.cells, 'cell')} translated in {some_of(list(translator.labels))}"
    summary += f"; {plural(unknown, 'unknown code')} kept" if unknown else ""
    return inputs.finish(summary, has_findings=strict and unknown > 0, to_stderr=output.is_piped)


def _labels(dictionary: Dictionary, asked: Sequence[str], columns: list[str]) -> dict[str, Mapping[str, str]]:
    for name in asked:
        if loose(name) not in map(loose, columns):
            raise GleaneryError(f'--column: the table has no "{name}". {suggest(name, columns)}')
        if dictionary.labels_for(name) is None:
            raise GleaneryError(f'The dictionary has no "{name}". {suggest(name, dictionary.by_column)}')
    # Labels that name no column would turn every 1 in the table into a word.
    meant = set(map(loose, asked or [*dictionary.by_column, dictionary.heading or ""]))
    labels = {
        name: found for name in columns if loose(name) in meant and (found := dictionary.labels_for(name))
    }
    if labels:
        return labels
    if dictionary.by_column:
        known = some_of(list(dictionary.by_column))
        raise GleaneryError(f"The dictionary is for {known}, and the table has {some_of(columns)}.")
    raise GleaneryError(f"The dictionary names no column. Choose with --column among {some_of(columns)}.")


class _Translator:
    def __init__(self, labels: dict[str, Mapping[str, str]]) -> None:
        self.labels, self.cells = labels, 0
        self.unknown: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._first_lines: dict[tuple[str, str], int] = {}
        self._unlisted: Counter[str] = Counter()

    def translated(self, batch: Batch) -> Batch:
        batch = as_text(batch, list(self.labels))
        columns, literal = [], dict(batch.literal)
        for name, labels in self.labels.items():
            codes = batch.cells[name].str.strip_chars()
            found = codes.replace_strict(dict(labels), default=None, return_dtype=pl.String)
            is_known = found.is_not_null()
            columns.append(found.zip_with(is_known, batch.cells[name]).alias(name))
            if name in literal:
                literal[name] &= ~is_known
            self.cells += int(is_known.sum())
            self._count(
                name, pl.DataFrame({"code": codes, "line": batch.lines}).filter(~is_known & (codes != ""))
            )
        return replace(batch, cells=batch.cells.with_columns(columns), literal=literal)

    def findings(self, file: str) -> Iterator[str]:
        for name, codes in self.unknown.items():
            for code, count in codes.items():
                line = self._first_lines[name, code]
                yield f'{file}:{line}: {name}: unknown code "{code}", in {plural(count, "row")}'
            if self._unlisted[name]:
                yield f"{file}: {name}: other unknown codes, in {plural(self._unlisted[name], 'row')}"

    def _count(self, name: str, unknown: pl.DataFrame) -> None:
        counted = unknown.group_by("code", maintain_order=True).agg(pl.col("line").first(), pl.len())
        for code, line, count in counted.iter_rows():
            if code in self.unknown[name] or len(self.unknown[name]) < _MOST_UNKNOWN:
                self.unknown[name][code] += count
                self._first_lines.setdefault((name, code), line)
            else:
                self._unlisted[name] += count

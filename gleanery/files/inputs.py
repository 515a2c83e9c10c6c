"""Reads the files that a command was given, and tells what was set aside or could not be read."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gleanery.files.remarks import sentences
from gleanery.terminal.lines import printable, say
from gleanery.terminal.progress import Progress
from pipelines.errors import GleaneryError
from pipelines.formats.base import excerpt
from pipelines.formats.readers.model import BadFile, Batch, Hints, Table, empty_batch
from pipelines.formats.readers.opening import chosen, open_file
from pipelines.formats.readers.text.aligned import LAYOUT_SUFFIX
from pipelines.local_files.listing import files_matching
from pipelines.text import storable
from pipelines.wording import plural

# Among thousands of files, more would bury the ones that failed.
_FILES_WITH_REMARKS = 50


class Inputs:
    def __init__(self, hints: Hints, table: str | None) -> None:
        self.hints, self.table = hints, table
        self.files_read = self.files_unread = self.unfit = self.rejoined = 0
        self.progress = Progress("Reading")
        self.way_to_choose = "--table"
        self._remarked = 0
        self._untold: Counter[str] = Counter()

    @contextmanager
    def only(self, path: Path) -> Iterator[Table]:
        """Open the one table of a command that has one input. Nothing can be done without it."""
        if path.is_dir():
            raise GleaneryError(printable(f"{path} is a folder. `gleanery files merge` reads all its files."))
        try:
            with self.progress, open_file(path, self.hints) as tables:
                yield chosen(tables, self.table)
        except BadFile as error:
            raise GleaneryError(_lines_printable(error.at(path))) from None

    @contextmanager
    def opened(self, name: str, *, every_table: bool) -> Iterator[list[Table]]:
        with open_file(Path(name), self.hints) as tables:
            yield (
                tables
                if every_table and self.table is None
                else [chosen(tables, self.table, self.way_to_choose)]
            )
        self.files_read += 1

    def each(
        self, names: Sequence[str], use: Callable[[str, list[Table]], None], *, every_table: bool
    ) -> None:
        """Call `use` with the tables of each file, and go on after one that cannot be read."""
        with self.progress:
            for name in names:
                try:
                    with self.opened(name, every_table=every_table) as tables:
                        use(storable(name), tables)
                except BadFile as error:
                    self.fail(storable(name), error)

    def fail(self, name: str, error: BadFile) -> None:
        self.files_unread += 1
        self.progress.clear()
        say(_lines_printable(error.at(name)), to_stderr=True)

    def batches(self, label: str, table: Table) -> Iterator[Batch]:
        """Yield at least one, so that the columns of a table without rows are not lost."""
        batch = None
        for batch in table.batches():
            for unfit in batch.unfit:
                lines = f"{unfit.line}{f'-{unfit.last_line}' * (unfit.last_line > unfit.line)}"
                self.tell(f"{label}:{lines}: left out: {unfit.reason.rstrip('.')}: {excerpt(unfit.raw)}")
            self.unfit += len(batch.unfit)
            self.progress(batch.cells.height)
            yield batch
        if batch is None:
            yield empty_batch(table.columns)
        self.rejoined += table.remarks.counts["rejoined"]
        said = list(sentences(label, table.remarks, table.header))
        self._remarked += bool(said)
        if self._remarked <= _FILES_WITH_REMARKS:
            for sentence in said:
                self.tell(sentence)
        else:
            self._untold.update([*table.remarks.counts, *["no header"] * (not any(table.header))])

    def tell(self, text: str) -> None:
        self.progress.clear()
        say(printable(text), to_stderr=True)

    def finish(self, summary: str, *, has_findings: bool = False, to_stderr: bool = False) -> int:
        """Print the last line, and return the exit code."""
        if self._untold:
            kinds = ", ".join(f"{kind} in {count:,}" for kind, count in self._untold.most_common())
            more = plural(self._remarked - _FILES_WITH_REMARKS, "more file")
            self.tell(f"Not listed: remarks on {more} ({kinds}).")
        misses = [f"{plural(self.files_unread, 'file')} could not be read"] if self.files_unread else []
        misses += [f"{plural(self.unfit, 'record')} left out"] if self.unfit else []
        say(printable("; ".join([summary, *misses])), to_stderr=to_stderr)
        return int(bool(misses) or has_findings)

    def insist_on_one(self) -> None:
        if not self.files_read:
            raise GleaneryError("No file could be read.")


def listed(given: Sequence[str]) -> list[str]:
    """Return the files that these files, folders and patterns stand for, each once."""
    names: dict[Path, str] = {}
    for one in given:
        found = files_matching(one, Path(), below=True)
        if Path(one).is_dir() and not found:
            raise GleaneryError(printable(f"{one}: the folder holds no files."))
        layouts = {layout_beside(name) for name in found}
        tables = [name for name in found if name not in layouts]
        # What is missing is named when it is read.
        for name in tables or [one]:
            names.setdefault(Path(name).absolute(), name)
    return list(names.values())


def layout_beside(name: str) -> str:
    return name.rpartition(".")[0] + LAYOUT_SUFFIX


def label_of(name: str, table: Table, tables: Sequence[Table]) -> str:
    return f"{name}/{table.name}" if tables[1:] else name


def _lines_printable(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))

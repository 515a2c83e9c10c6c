"""`files sort`: copies of files, in a folder for each header, with a manifest."""

import hashlib
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import polars as pl

from gleanery.files.inputs import Inputs, layout_beside, listed
from gleanery.terminal.lines import printable, say
from pipelines.errors import GleaneryError
from pipelines.formats.readers.model import BadFile, Table
from pipelines.formats.readers.names import loose
from pipelines.formats.spreadsheets import write_for_spreadsheet
from pipelines.local_files.outputs import draft_of, real_path
from pipelines.text import storable
from pipelines.wording import plural

MANIFEST = "manifest.csv"
_MANIFEST = pl.Schema(
    {"file": pl.String, "folder": pl.String, "copy": pl.String, "rows": pl.Int64}
    | {"columns": pl.String, "problem": pl.String}
)
_NAME_CHARACTERS = 40


def sort(folder: Path, out: Path, inputs: Inputs) -> int:
    _check(folder, out)
    names = listed([str(folder)])
    draft = draft_of(out)
    try:
        draft.mkdir()
        sorter = _Sorter(folder, draft, inputs)
        with inputs.progress:
            for name in names:
                sorter.add(name)
        inputs.insist_on_one()
        with (draft / MANIFEST).open("wb") as file:
            write_for_spreadsheet(pl.DataFrame(sorter.manifest, _MANIFEST), file)
        draft.replace(real_path(out))
    except OSError as error:
        raise GleaneryError(f"{out} cannot be written: {error.strerror or error}.") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    summary = f"{plural(inputs.files_read, 'file')} sorted into {plural(len(sorter.counts), 'folder')}"
    for name, count in sorter.counts.items():
        say(printable(f"{out / name}: {plural(count, 'file')}"))
    return inputs.finish(f"{summary}, listed in {out / MANIFEST}")


def _check(folder: Path, out: Path) -> None:
    if not folder.is_dir():
        raise GleaneryError(f"{folder} is not a folder.")
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise GleaneryError(f"{out} is there already. Give -o a new or empty folder.")
    if not real_path(out).parent.is_dir():
        raise GleaneryError(f"{out} cannot be written: there is no folder {out.parent}.")


class _Sorter:
    def __init__(self, folder: Path, draft: Path, inputs: Inputs) -> None:
        self._folder, self._draft, self._inputs = folder, draft, inputs
        self._folders: dict[str, str] = {}
        self.manifest: list[dict[str, object]] = []
        self.counts: Counter[str] = Counter()

    def add(self, name: str) -> None:
        path = Path(name)
        entry: dict[str, object] = {"file": storable(name)}
        try:
            with self._inputs.opened(name, every_table=True) as tables:
                # A whole file is copied, so a record that fits no row is not left out.
                rows = sum(batch.cells.height for table in tables for batch in table.batches())
                folder, columns = self._folder_of(tables), json.dumps(tables[0].columns, ensure_ascii=False)
        except BadFile as error:
            self._inputs.fail(name, error)
            self.manifest.append(entry | {"problem": str(error)})
            return
        copy = Path(folder, path.relative_to(self._folder))
        (self._draft / copy).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, self._draft / copy)
        if Path(layout_beside(name)).is_file():
            shutil.copy2(layout_beside(name), (self._draft / copy).parent)
        self._inputs.progress(rows)
        self.counts[folder] += 1
        found = {"folder": folder, "copy": storable(str(copy)), "rows": rows, "columns": columns}
        self.manifest.append(entry | found)

    def _folder_of(self, tables: list[Table]) -> str:
        """The digest keeps apart headers that begin alike, and is the same in every run."""
        headers = sorted({tuple(sorted(map(loose, table.columns))) for table in tables})
        digest = hashlib.sha256(json.dumps(headers).encode()).hexdigest()[:8]
        first = tables[0]
        words = " ".join(first.columns[:3]) if any(first.header) else f"{len(first.columns)} columns"
        start = re.sub(r"\W+", "_", words.lower())[:_NAME_CHARACTERS].strip("_")
        return self._folders.setdefault(digest, f"{start}-{digest}" if start else digest)

"""Runs `gleanery` in the test's own process, for commands that start no crawl."""

import csv
import shlex
from pathlib import Path
from types import SimpleNamespace

from gleanery.cli import app
from pipelines.errors import GleaneryError


def run_here(capsys, arguments, exits=0):
    """No file that was there may change, but for the outputs. After exit 2, none does."""
    before, words = _contents(), shlex.split(arguments)
    try:
        code, message = app(words, standalone_mode=False) or 0, ""
    except GleaneryError as error:
        code, message = error.exit_code, str(error)
    out, err = capsys.readouterr()
    assert code == exits, out + err + message
    after = _contents()
    output = Path(words[words.index("-o") + 1] if "-o" in words else "-")
    outputs = (output, Path(f"{output.stem}.changes.csv"))
    assert [path for path in before if path not in outputs and after[path] != before[path]] == []
    assert code != 2 or after == before
    return SimpleNamespace(out=out, err=err + message)


def _contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def save(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def csv_rows(name):
    """As another program reads it, the header first."""
    with Path(name).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))

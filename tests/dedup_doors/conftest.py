import shlex
from pathlib import Path

import pytest
from doors_kit import people

from gleanery.cli import app
from pipelines.errors import GleaneryError


@pytest.fixture
def dedup(tmp_path, monkeypatch, capsys):
    """Run `gleanery dedup` in this process, in a folder that has people.csv. Return what it printed."""
    monkeypatch.chdir(tmp_path)
    people().write_csv("people.csv")

    def run(arguments):
        app(["dedup", *shlex.split(arguments)], standalone_mode=False)
        return capsys.readouterr()

    return run


@pytest.fixture
def refused(dedup):
    """Return the message of a command that must fail and change no file."""

    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    def run(arguments):
        before = files()
        with pytest.raises(GleaneryError) as raised:
            dedup(arguments)
        assert (raised.value.exit_code, files()) == (2, before)
        return str(raised.value)

    return run

"""Holds a command against the real parser of its program, without running it."""

import argparse
import os
import runpy
import sys
import tomllib
from unittest.mock import patch

import typer
from manual import ROOT

from gleanery.cli import app

# Benchmarks import these to compare with them or to train, and the tests do not install them.
PEERS = {"duckdb", "sklearn"}


def gleanery_commands(command=None, path=("gleanery",)):
    """Yield every command and group, with the words that name it."""
    command = command or typer.main.get_command(app)
    yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from gleanery_commands(inner, (*path, name))


def parse(program, *arguments):
    assert program in _PARSERS, f"no test can run or parse `{program}`"
    _PARSERS[program](list(arguments))


def _descend(command, arguments):
    while hasattr(command, "commands"):
        command = command.commands[arguments.pop(0)]
    command.make_context(command.name, arguments)


def _dask(arguments):
    from distributed.cli import dask_scheduler, dask_worker

    _descend({"scheduler": dask_scheduler, "worker": dask_worker}[arguments.pop(0)].main, arguments)


def _make(targets):
    rules = (ROOT / "Makefile").read_text()
    assert [target for target in targets if f"\n{target}:" not in rules] == []


def _pip(arguments):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    verb, wanted = arguments
    assert verb == "install"
    assert set(wanted.partition("[")[2].rstrip("]").split(",")) <= set(extras)


def _bash(arguments):
    assert (ROOT / arguments[0]).is_file()


class _Parsed(Exception):
    pass


def _benchmark(arguments):
    script = ROOT / arguments[0]
    assert script.is_file(), script
    if len(arguments) == 1:
        return
    assert "parse_args" in script.read_text(), f"{script} takes no arguments"
    parse_args, imported = argparse.ArgumentParser.parse_args, set(sys.modules)

    def stop_after_parsing(parser):
        parse_args(parser, arguments[1:])
        raise _Parsed

    with (
        patch.object(argparse.ArgumentParser, "parse_args", stop_after_parsing),
        patch.object(sys, "path", [str(script.parent), *sys.path]),
        patch.dict(os.environ),
    ):
        try:
            runpy.run_path(str(script), run_name="__main__")
        except _Parsed:
            pass
        except ModuleNotFoundError as error:
            assert error.name.partition(".")[0] in PEERS, error
        finally:
            for name in set(sys.modules) - imported:
                if str(ROOT / "benchmarks") in repr(sys.modules[name]):
                    del sys.modules[name]


_PARSERS = {
    "gleanery": lambda arguments: _descend(typer.main.get_command(app), arguments),
    "dask": _dask,
    "make": _make,
    "pip": _pip,
    "bash": _bash,
    "python": _benchmark,
}

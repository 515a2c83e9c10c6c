"""Follows a page from top to bottom: saves its files, types its commands and compares what they print."""

import os
import re
import signal
from fnmatch import fnmatchcase
from pathlib import Path

from command_lines import parse
from kit import databases
from kit.harvest import Harvest
from kit.in_process import save
from kit.waiting import until
from manual import Block

import gleanery
from gleanery.cli import app

# These need the network, other machines or minutes, so their command lines are only parsed.
ONLY_PARSED = {"make", "pip", "bash", "python", "dask"}
# By page, the blocks that another test runs.
RUN_ELSEWHERE = {"docs/operating.md": {"crontab", "ini"}}  # tests/operating/test_unattended.py
_ADDRESS = re.compile(r"\b(?:https?|mqtts?|kafka|tcp|tls|postgresql|mysql)://(?!127\.0\.0\.1)")


class Reader:
    def __init__(self, capsys):
        self._capsys, self._answer = capsys, None
        # What stands in for the examples' addresses.
        self.stand_ins = {}
        # Exit codes other than 0, by how the command starts.
        self.exits = {}

    @property
    def harvest(self):
        return Harvest(Path.cwd())

    def follow(self, block):
        for address, stand_in in self.stand_ins.items():
            block = block._replace(text=block.text.replace(address, stand_in))
        if block.file:
            self._save(block)
        elif block.language == "sh":
            for words in block.commands():
                self._type(*words)
        elif block.language == "console":
            line, _, shown = block.text.removeprefix("$ ").partition("\n")
            printed = self._type(*Block("sh", None, line).commands()[0])
            assert fnmatchcase(printed.strip(), shown.strip().replace("...", "*")), printed
        elif block.language == "sql":
            self._answer = databases.rows("gleanery.db", block.text)
            assert self._answer, f"no rows from {block.text}"
        elif block.language == "text" and self._answer:
            lines = ["|".join("" if cell is None else str(cell) for cell in row) for row in self._answer]
            assert lines == block.text.splitlines()
        else:
            assert block.language == "python", f"no test covers this block:\n{block.text}"
            assert not _ADDRESS.search(block.text), f"this block has no stand-in:\n{block.text}"
            exec(block.text, {})

    def _save(self, block):
        save(block.file, block.text)
        if block.file.startswith("sources/"):
            gleanery.check(Path(block.file).stem)
        elif block.language == "yaml":
            self._type("gleanery", "rules", "check", block.file)
        elif block.language == "python":
            compile(block.text, block.file, "exec")

    def _type(self, program, *arguments):
        line = " ".join((program, *arguments))
        exits = next((code for start, code in self.exits.items() if line.startswith(start)), 0)
        if program == "cd":
            os.chdir(*arguments)
        elif program == "mkdir":
            Path(*arguments).mkdir()
        elif program in ONLY_PARSED or "--cluster" in arguments:
            parse(program, *arguments)
        else:
            assert not _ADDRESS.search(line), f"`{line}` has no stand-in"
            assert not self._leaves_loopback(arguments), f"the source of `{line}` has no stand-in"
            return self._run(program, arguments, exits)
        return ""

    def _leaves_loopback(self, arguments):
        files = [path for path in Path("sources").glob("*.yml") if path.stem in arguments]
        fetches = arguments[0] in ("crawl", "run", "preview", "listen", "sample", "rank")
        assert files or not fetches, "an example that fetches must name its source"
        return fetches and any(_ADDRESS.search(path.read_text()) for path in files)

    def _run(self, program, arguments, exits):
        if program == "scrapy":
            return self.harvest.command(program, *arguments, exits=exits).stdout
        assert program == "gleanery", f"no test can run `{program}`"
        if arguments[0] == "listen":
            return self._listen(arguments)
        self._capsys.readouterr()
        code = app(list(arguments), standalone_mode=False) or 0
        out, err = self._capsys.readouterr()
        assert code == exits, f"{arguments}\n{out}{err}"
        return out

    def _listen(self, arguments):
        harvest = self.harvest

        def has_rows():
            assert listener.poll() is None, listener.communicate()
            tables = harvest.column("SELECT name FROM sqlite_master") if Path("gleanery.db").exists() else []
            return arguments[1] in tables and harvest.rows(f"SELECT * FROM {arguments[1]}")

        with harvest.start("gleanery", *arguments) as listener:
            try:
                until(has_rows)
                listener.send_signal(signal.SIGTERM)
                out, err = listener.communicate(timeout=60)
            finally:
                listener.kill()
        assert listener.returncode == 0, err
        return out

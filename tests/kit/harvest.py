"""A harvest folder, driven as a user drives it."""

import subprocess
from pathlib import Path
from textwrap import dedent

from gleanery.new_folder import make_folder
from kit import databases, processes
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.runs.run import Run
from pipelines.source.folder import Folder
from pipelines.store.address import database_address

COUNTS = "seen, stored, duplicates, revised, rejected"


class Harvest:
    def __init__(self, path, url=None):
        """With a `url`, its commands have that in GLEANERY_DB."""
        self.path, self._environment = Path(path), {"GLEANERY_DB": url} if url else {}
        self.url = url or str(self.path / "gleanery.db")
        self.database, self.kind = database_address(self.url, self.path), databases.kind_of(self.url)
        make_folder(self.path)

    def source(self, name, text):
        self.write(f"sources/{name}.yml", dedent(text).lstrip("\n"))

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def start(self, program, *arguments, env=None):
        inherited = {
            k: v
            for k, v in processes.inherited().items()
            if not k.lower().endswith("_proxy") and k != "GLEANERY_DB"
        }
        return processes.start(program, arguments, self.path, inherited | self._environment | (env or {}))

    def command(self, program, *arguments, exits=0, env=None):
        """Run to the end. It must give this exit code, and no traceback."""
        with self.start(program, *arguments, env=env) as process:
            try:
                out, err = process.communicate(timeout=120)
            finally:
                process.kill()
        assert "Traceback" not in err, err
        assert process.returncode == exits, f"exit {process.returncode}\n{out}{err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def crawl(self, name, *arguments, **options):
        return self.command("scrapy", "crawl", name, *arguments, **options)

    def gleanery(self, *arguments, **options):
        return self.command("gleanery", *arguments, **options)

    def feed(self, name, *groups):
        """One run without Scrapy, which is far quicker. A group is a body or Page, or a list of them."""
        file = Folder(self.path).load(name)
        reader, run = Reader(file.source.each_part[0]), Run(self.database, name, file)
        waiting = []
        for number, group in enumerate(groups, 1):
            waiting += [
                reader.read(_page(entry)) for entry in (group if isinstance(group, list) else [group])
            ]
            if batch := run.clean(waiting, may_wait=number < len(groups)):
                run.write(batch)
                waiting = []
        run.settle()
        return run.finish()

    def rows(self, sql, *parameters):
        return databases.rows(self.url, sql, *parameters)

    def column(self, sql, *parameters):
        return [row[0] for row in self.rows(sql, *parameters)]

    def counts(self):
        """Return the last run's seen, stored, duplicates, revised and rejected."""
        return self.rows(f"SELECT {COUNTS} FROM gleanery_runs ORDER BY id DESC LIMIT 1")[0]


def _page(entry):
    if isinstance(entry, Page):
        return entry
    return Page("http://example.org/data", body=entry if isinstance(entry, bytes) else entry.encode())

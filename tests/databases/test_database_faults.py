"""A real crawl while its database is locked, restarted or full."""

import os
import resource
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from databases_kit import READINGS, count, ended, locked, readings, running, serve_pages
from kit import databases
from kit.harvest import Harvest
from kit.private_servers import private_server
from kit.waiting import until

from pipelines.errors import StoreError
from pipelines.store.database import Database


class Gate:
    """Holds back the third page, until the first two are stored and the test has done its harm."""

    def __init__(self, harvest, site, pages=4, rows=5, at=2):
        self._harvest, self._open, self._at, self._rows = harvest, threading.Event(), at, rows
        self.total = pages * rows
        harvest.source("s", serve_pages(site, pages, rows=rows, before=self._before))

    def reach(self):
        until(lambda: count(self._harvest) == self._at * self._rows)

    def open(self):
        self._open.set()

    def _before(self, number):
        if number >= self._at:
            self._open.wait(100)


def test_a_lock_of_a_minute_is_waited_out(new_site, tmp_path):
    def story(harvest, site):
        gate = Gate(harvest, site)
        harvest.source("late", serve_pages(site, 2, path="/late"))
        with running(harvest) as process, ExitStack() as stack:
            gate.reach()
            with locked(harvest, "gleanery_runs"):
                gate.open()
                late = stack.enter_context(running(harvest, "late"))
                time.sleep(62)
                assert (process.poll(), late.poll(), count(harvest)) == (None, None, 10)
            assert (ended(process), ended(late)) == ((0, []), (0, []))
        assert (count(harvest), count(harvest, "late")) == (gate.total, 10)

    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        urls = {kind: stack.enter_context(databases.throwaway(kind)) for kind in databases.KINDS}
        stories = [
            pool.submit(story, Harvest(tmp_path / kind, url), new_site()) for kind, url in urls.items()
        ]
        for told in stories:
            told.result()


def test_a_lock_that_stays_is_named(any_harvest, monkeypatch):
    any_harvest.source("s", READINGS)
    any_harvest.feed("s", readings(("a", 1, 1)))
    monkeypatch.setattr("pipelines.store.patience.BUSY_SECONDS", 1)
    with (
        locked(any_harvest, "gleanery_runs"),
        pytest.raises(StoreError, match=r"it stayed locked for 1 s\.$"),
    ):
        any_harvest.feed("s", readings(("a", 2, 1)))
    assert any_harvest.feed("s", readings(("a", 2, 1))).stored == 1


def test_a_signal_ends_the_wait_for_a_lock(any_harvest, site):
    gate, asked = Gate(any_harvest, site), site.log
    any_harvest.source("late", serve_pages(site, 2, path="/late"))
    database = any_harvest.database
    with running(any_harvest) as writing, ExitStack() as stack:
        gate.reach()
        with locked(any_harvest, "gleanery_runs"):
            gate.open()
            opening = stack.enter_context(running(any_harvest, "late"))
            until(lambda: len(asked) >= 4 and _has_opened(opening, any_harvest))
            writing.send_signal(signal.SIGTERM)
            opening.send_signal(signal.SIGINT)
            for process in (writing, opening):
                code, lines = ended(process, 40)
                assert code == 1
                assert sum(f"{database}" in line and "locked" in line for line in lines) == 1, lines
    any_harvest.crawl("s")
    assert count(any_harvest) == gate.total


def _has_opened(process, harvest):
    if harvest.kind == "sqlite":
        folder = f"/proc/{process.pid}/fd"
        return any(os.path.realpath(f"{folder}/{n}") == str(harvest.database) for n in os.listdir(folder))  # noqa: PTH208
    return Database.existing(harvest.database).is_held("late")


def test_a_long_reader_sees_its_snapshot_and_holds_nobody_up(any_harvest, monkeypatch):
    monkeypatch.setattr("pipelines.store.patience.BUSY_SECONDS", 1)
    any_harvest.source("s", READINGS + "dedup: {within: 2s}")
    any_harvest.feed("s", readings(("a", 10, 1)))
    with closing(databases.connect(any_harvest.url)) as analyst:
        cursor = analyst.cursor()
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ" if any_harvest.kind == "postgres" else "BEGIN")
        for table in databases.tables(any_harvest.url):
            cursor.execute(f"SELECT count(*) FROM {table}")
        assert any_harvest.feed("s", readings(("a", 10, 2), ("a", 11, 2), ("a", 20, 3))).complete
        cursor.execute("SELECT temp FROM s")
        assert list(cursor.fetchall()) == [(1,)]


def test_a_full_sqlite_disk_stops_the_run_and_the_next_completes(harvest, site):
    gate = Gate(harvest, site, pages=6, rows=3000)
    with running(harvest) as process:
        gate.reach()
        size = harvest.database.with_suffix(".db-wal").stat().st_size
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size + 50_000,) * 2)
        gate.open()
        code, lines = ended(process)
    assert (code, lines) == (1, [f"s: the database {harvest.database} failed: {_NO_ROOM}."])
    assert harvest.column("SELECT sum(stored) FROM gleanery_runs") == [count(harvest)]
    harvest.crawl("s")
    assert (count(harvest), harvest.column("PRAGMA integrity_check")) == (gate.total, ["ok"])


_NO_ROOM = "writing failed. The disk may be full, or a limit reached"
# One file for all tables, which cannot grow.
_CRAMPED = ["--innodb-file-per-table=0", "--innodb-data-file-path=ibdata1:12M:autoextend:max:12M"]
# Settings under which a careless client gets other rows.
_ODD = {
    "postgres": [
        "-cDateStyle=German",
        "-cextra_float_digits=-9",
        "-cdefault_transaction_isolation=serializable",
    ],
    "mariadb": ["--sql-mode=ORACLE,NO_BACKSLASH_ESCAPES,EMPTY_STRING_IS_NULL", "--default-time-zone=+05:45"],
}


@pytest.mark.parametrize("kind", databases.SERVERS)
def test_a_server_that_crashes_stays_away_or_fills_up_loses_nothing(kind, site, tmp_path):
    with private_server(kind, *_ODD[kind], *_CRAMPED * (kind == "mariadb")) as server:
        harvest = Harvest(tmp_path, server.url)
        gate = Gate(harvest, site)
        with running(harvest) as process:
            gate.reach()
            server.crash()
            assert len(harvest.crawl("s", exits=1).stderr.splitlines()) == 1
            if kind == "postgres":
                server.start(*_ODD[kind], largest_file=2**21)
            else:
                server.start(*_ODD[kind], *_CRAMPED)
            gate.open()
            code, [line] = ended(process)
        assert (code, line.startswith(f"s: the database {harvest.database} failed: ")) == (1, True)
        # Its lock went with the connection, so it must not have written on.
        assert count(harvest) == 10
        harvest.crawl("s")
        assert count(harvest) == gate.total
        assert harvest.column("SELECT min(time) FROM s") == ["2001-09-09 01:46:40"]

        site["/wide"] = [{"n": n, "text": os.urandom(500).hex()} for n in range(12_000)]
        harvest.source("wide", f"url: {site.url}/wide\ncolumns: [n, text]\nkey: [n]")
        [line] = harvest.crawl("wide", exits=1).stderr.splitlines()
        assert line.endswith(("File too large.", "is full."))
        server.crash()
        server.start()
        harvest.crawl("wide")
        assert count(harvest, "wide") == 12_000

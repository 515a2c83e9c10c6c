"""Locks on sources, and sources that write at the same time."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from databases_kit import READINGS, count, readings, running, serve_pages
from kit import databases
from kit.harvest import Harvest
from kit.waiting import until

from pipelines.errors import SourceBusy, StoreError
from pipelines.store.bookkeeping.ledger import Ledger, raw_page
from pipelines.store.database import Database

on_servers = pytest.mark.parametrize("any_harvest", databases.SERVERS, indirect=True)


def test_a_second_run_from_elsewhere_exits_75_until_the_first_is_killed(any_harvest, site, tmp_path):
    may_answer, elsewhere = threading.Event(), Harvest(tmp_path / "elsewhere", any_harvest.url)
    for harvest in (any_harvest, elsewhere):
        harvest.source("s", serve_pages(site, 2, before=lambda number: number and may_answer.wait(100)))
    with running(any_harvest):
        until(lambda: count(any_harvest))
        assert elsewhere.crawl("s", exits=75).stderr == "s: another run holds this source.\n"
        reader = Database.existing(any_harvest.database)
        assert (reader.is_held("s"), reader.is_held("other")) == (True, False)
    may_answer.set()
    elsewhere.crawl("s")
    assert any_harvest.column("SELECT status FROM gleanery_runs ORDER BY id") == ["interrupted", "complete"]
    assert (count(any_harvest), reader.is_held("s")) == (10, False)


@on_servers
def test_a_lock_is_for_one_database_and_goes_with_its_connection(any_harvest):
    with databases.throwaway(any_harvest.kind) as url:
        first, second = Database(any_harvest.database), Database(any_harvest.database)
        with (
            closing(first),
            closing(second),
            closing(Database(Harvest(any_harvest.path, url).database)) as other,
        ):
            first.hold("s")
            other.hold("s")
            with pytest.raises(SourceBusy):
                second.hold("S")
            is_postgres = any_harvest.kind == "postgres"
            with first.transaction() as connection:
                own = connection.exec_driver_sql(
                    f"SELECT {'pg_backend_pid' if is_postgres else 'connection_id'}()"
                )
                number = own.scalar()
            any_harvest.rows(f"SELECT pg_terminate_backend({number})" if is_postgres else f"KILL {number}")
            second.hold("s")
            for _ in range(3):
                with pytest.raises(StoreError), first.transaction() as connection:
                    Ledger(connection, "s")
    assert any_harvest.rows("SELECT id FROM gleanery_runs") == []


def test_sources_with_the_same_pages_start_together_on_a_fresh_database(any_harvest):
    names, start = ["a", "b", "c", "d"], threading.Barrier(4)
    bodies = [readings(("x", second, second), ("x", 0, second)) for second in range(24)]

    def feed(name):
        order = bodies[:: 1 if name < "c" else -1]
        start.wait()
        return any_harvest.feed(name, *(order[at : at + 6] for at in range(0, 24, 6)))

    for name in names:
        any_harvest.source(name, READINGS)
    with ThreadPoolExecutor(4) as pool:
        assert [report.stored for report in pool.map(feed, names)] == [24] * 4
    assert any_harvest.rows("SELECT count(*), count(DISTINCT hash) FROM gleanery_fetches") == [(96, 24)]
    with Database.existing(any_harvest.database).reading() as connection:
        for name in names:
            own = f"SELECT hash FROM {name} JOIN gleanery_fetches AS f ON f.id = _fetch AND source = '{name}'"
            pages = [
                raw_page(connection, hash)
                for hash in any_harvest.column(f"{own} WHERE time > '1970-01-01 00:00:00' ORDER BY id")
            ]
            assert pages == [body.encode() for body in bodies[1:][:: 1 if name < "c" else -1]]


@on_servers
def test_a_commit_that_loses_a_deadlock_is_tried_again(any_harvest, monkeypatch):
    any_harvest.source("s", READINGS)
    any_harvest.feed("s", readings(("a", 1, 1)))
    keep_bodies, tries = Ledger.keep_bodies, []
    any_harvest.rows("CREATE TABLE theirs (n int PRIMARY KEY)")
    with closing(databases.connect(any_harvest.url)) as other, ThreadPoolExecutor(1) as pool:
        cursor = other.cursor()
        cursor.execute("SET deadlock_timeout = '1min'" if any_harvest.kind == "postgres" else "DO 1")
        cursor.execute("BEGIN")
        # MariaDB undoes the smaller transaction.
        cursor.execute(f"INSERT INTO theirs VALUES {','.join(f'({n})' for n in range(500))}")

        def cross():
            cursor.execute("UPDATE s SET temp = temp")
            cursor.execute("ROLLBACK")

        def crossed(ledger, connection, pages):
            tries.append(None if tries else pool.submit(cross))
            if len(tries) == 1:
                connection.exec_driver_sql("INSERT INTO theirs VALUES (1)")
            keep_bodies(ledger, connection, pages)

        monkeypatch.setattr(Ledger, "keep_bodies", crossed)
        report = any_harvest.feed("s", readings(("a", 1, 2), ("a", 2, 2)))
        tries[0].result()
    assert (len(tries), report.seen, report.stored, report.revised) == (2, 2, 1, 1)
    assert any_harvest.column("SELECT count(*) FROM gleanery_fetches") == [2]

"""Whenever a reclean dies, analysts and the next run find the old table or the new, with its records."""

import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from kit import databases
from kit.recleaning import SOURCE, readings, reclean, run, story
from sqlalchemy import Engine, event

AS_TEXT = SOURCE.replace(", type: float", ", fix: {pattern: ',', to: .}")
WIDER = SOURCE.replace("key:", "  note: {from: v, fix: {pattern: ',', to: .}}\nkey:")


class Death(BaseException):
    pass


def seen(harvest):
    return tuple(sorted(harvest.rows("SELECT * FROM s"), key=repr))


def dies_at(number, harvest):
    """Reclean, and return whether it came as far as this step among those that commit on some database."""
    steps = itertools.count(1)

    def step(connection, _=None, sql="COMMIT", *__):
        is_live = "scratch" not in str(connection.engine.url)
        if (
            is_live
            and sql.startswith(("COMMIT", "CREATE", "ALTER", "DROP", "RENAME"))
            and next(steps) == number
        ):
            raise Death

    for name in ("commit", "before_cursor_execute"):
        event.listen(Engine, name, step)
    try:
        reclean(harvest)
    except Death:
        return True
    finally:
        for name in ("commit", "before_cursor_execute"):
            event.remove(Engine, name, step)
    return False


@pytest.mark.parametrize("any_harvest", ["mariadb"], indirect=True)
@pytest.mark.parametrize("source", [AS_TEXT + "dedup: {within: 1m}", WIDER], ids=["retyped", "wider"])
def test_a_death_between_any_two_commits(any_harvest, source):
    harvest = any_harvest
    harvest.source("s", SOURCE)
    run(harvest, readings(1, 1, "2,5"))
    old_rows, old = seen(harvest), story(harvest)
    harvest.source("s", source)
    for number in itertools.count(1):
        assert dies_at(number, harvest)
        assert seen(harvest) == old_rows
        if harvest.rows("SELECT * FROM gleanery_runs WHERE kind = 'reclean'"):
            break
        harvest.source("s", SOURCE)
        assert story(harvest) == old
        harvest.source("s", source)
    # It has committed, and not yet renamed.
    assert run(harvest, readings(1, 1, "2,5")).duplicates == 3
    assert seen(harvest) != old_rows
    assert harvest.column("SELECT status FROM gleanery_runs") == ["complete"] * 3
    assert reclean(harvest).run is None
    assert not [name for name in databases.tables(harvest.url) if "_new" in name or "_was" in name]


def test_kills_beside_an_analyst(any_harvest):
    harvest, chance = any_harvest, random.Random(4)
    harvest.source("s", SOURCE)
    run(harvest, *(readings(*[1, 2, 3, "4,5"] * 100, device=device) for device in "abcde"))
    summary = "SELECT count(*), count(temp) FROM s"
    states, is_over = set(), False

    def watch():
        while not is_over:
            states.add(harvest.rows(summary)[0])
            time.sleep(0.02)

    with ThreadPoolExecutor() as pool:
        analyst = pool.submit(watch)
        try:
            for source in (AS_TEXT, SOURCE):
                harvest.source("s", source)
                for attempt in range(2):
                    with harvest.start("gleanery", "reclean", "s") as process:
                        wait_for_the_comparison(harvest, process)
                        time.sleep(chance.uniform(0, 0.1) * attempt)
                        process.kill()
                reclean(harvest)
                rules = harvest.rows('SELECT count(*), count("after") FROM gleanery_changes')
                assert rules == [(500, 500 if source == AS_TEXT else 0)]
        finally:
            is_over = True
        analyst.result()
    assert states == {(2000, 1500), (2000, 2000)}
    assert not list(harvest.path.glob("*reclean*"))


def wait_for_the_comparison(harvest, process):
    """Its last step leaves a table's name in the scratch file."""
    begun = time.time()
    while process.poll() is None:
        for path in harvest.path.glob("*reclean*/scratch.db-wal"):
            try:
                if path.stat().st_mtime > begun and b"gleanery_changes_retold" in path.read_bytes():
                    return
            except FileNotFoundError:
                continue
        time.sleep(0.01)

import json
import sqlite3
from contextlib import closing

import pytest

from pipelines.errors import GleaneryError, SourceBusy, SourceError
from pipelines.runs.run import Run
from pipelines.source.folder import Folder

SOURCE = """
url: http://example.org/data
columns:
  device: {about: The logger's serial number}
  time: {type: time}
  temp: {type: float, unit: degC}
key: [device, time]
"""


def page(*rows):
    return json.dumps([{"device": d, "time": f"2026-01-01T{t}Z", "temp": v, "ok": True} for d, t, v in rows])


@pytest.fixture
def filled(harvest):
    harvest.source("s", SOURCE)
    harvest.feed("s", page(("a", "10:00", 1), ("a", "11:00:00.25", 2), ("b", "10:00", 3)))
    return harvest


def test_one_device_over_a_time_range_is_found_through_the_index(filled):
    query = (
        "SELECT temp FROM s WHERE device = 'a' AND time BETWEEN '2026-01-01 10:00:00' AND '2026-01-01 10:30'"
    )
    assert filled.column(query) == [1]
    assert (
        "USING PRIMARY KEY (device=? AND time>? AND time<?)"
        in filled.rows(f"EXPLAIN QUERY PLAN {query}")[0][3]
    )


def test_the_databases_own_functions_read_the_times(filled):
    assert filled.column("SELECT strftime('%H:%M:%f', time) FROM s WHERE device = 'a'") == [
        "10:00:00.000",
        "11:00:00.250",
    ]
    assert filled.rows("SELECT unixepoch(finished_at) >= unixepoch(started_at) FROM gleanery_runs") == [(1,)]


def test_columns_are_described(filled):
    assert filled.rows("SELECT name, type, unit, description FROM gleanery_columns ORDER BY name") == [
        ("device", "text", None, "The logger's serial number"),
        ("temp", "float", "degC", None),
        ("time", "time", None, None),
    ]


def test_a_b_a_ends_at_a_and_each_loser_is_kept(filled):
    for temp in (5, 1):
        filled.feed("s", page(("a", "10:00", temp), ("b", "10:00", 3)))
        assert filled.counts() == (2, 0, 1, 1, 0)
    assert filled.rows("SELECT temp, _run FROM s ORDER BY device, time") == [(1, 3), (2, 1), (3, 1)]
    assert filled.rows("SELECT raw ->> 'temp', kept ->> 'temp', run FROM gleanery_removed") == [
        (1, 5, 2),
        (5, 1, 3),
    ]


def test_a_body_is_kept_once_however_often_it_is_fetched(filled):
    filled.feed("s", [page(("c", "10:00", 1))] * 3)
    assert filled.rows("SELECT (SELECT count(*) FROM gleanery_fetches), count(*) FROM gleanery_pages") == [
        (4, 2)
    ]


def test_a_new_column_is_added_and_filled(filled):
    filled.source("s", SOURCE.replace("key:", "  ok: {type: bool}\nkey:"))
    filled.feed("s", page(("a", "10:00", 1)))
    assert filled.column("SELECT ok FROM s ORDER BY device, time") == [1, None, None]


def test_a_dropped_column_keeps_what_it_held(filled):
    filled.source("s", SOURCE.replace("temp: {type: float, unit: degC}", "ok: {type: bool}"))
    filled.feed("s", page(("a", "10:00", 1)))
    assert filled.column("SELECT temp FROM s ORDER BY device, time") == [1, 2, 3]


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ("type: float, unit: degC", "type: int", "s.yml:5: columns.temp"),
        ("unit: degC", "unit: {from: degC, to: degF}", "s.yml:5: columns.temp"),
        ("[device, time]", "[time]", "s.yml:6: key"),
    ],
)
def test_a_change_that_does_not_fit_the_stored_rows_is_refused(filled, old, new, place):
    filled.source("s", SOURCE.replace(old, new))
    with pytest.raises(SourceError, match=place):
        filled.feed("s", page(("a", "12:00", 1)))
    assert filled.rows("SELECT count(*), (SELECT count(*) FROM gleanery_runs) FROM s") == [(3, 1)]


def test_the_keys_order_does_not_matter(filled):
    filled.source("s", SOURCE.replace("[device, time]", "[time, device]"))
    assert filled.feed("s", page(("a", "10:00", 1))).duplicates == 1


def test_without_a_key_the_whole_row_is_the_key(harvest):
    harvest.source("s", SOURCE.replace("key: [device, time]", ""))
    body = page(("a", "10:00", 1), ("a", "10:00", 2), ("a", "10:00", 1.0), ("a", "10:00", None))
    assert [harvest.feed("s", body).stored for _ in range(2)] == [3, 0]


def test_names_and_cells_stay_text_in_sql(harvest):
    name, cell = 'x"; DROP TABLE s; -- %s :a ?', "'); DROP TABLE s; --"
    harvest.source(
        "s", f"url: http://example.org\ncolumns: {json.dumps([name, 'order', 'rule'])}\nkey: [order]"
    )
    for value in (cell, "other"):
        assert harvest.feed("s", json.dumps([{name: value, "order": cell, "rule": "r"}])).complete
    assert harvest.rows("SELECT * FROM s")[0][:3] == ("other", cell, "r")


def test_a_table_of_the_users_own_is_left_alone(harvest):
    harvest.rows("CREATE TABLE S AS SELECT 1 AS mine")
    harvest.source("s", SOURCE)
    with pytest.raises(GleaneryError, match="did not make"):
        harvest.feed("s", page())
    assert harvest.rows("SELECT * FROM S") == [(1,)]


def test_a_later_format_is_refused(filled):
    filled.rows("UPDATE gleanery_alembic_version SET version_num = '9999'")
    with pytest.raises(GleaneryError, match="Upgrade Gleanery"):
        filled.feed("s", page())


def test_a_file_that_is_no_database_is_left_alone(harvest):
    harvest.write("gleanery.db", "my notes\n" * 100)
    harvest.source("s", SOURCE)
    with pytest.raises(GleaneryError, match="not a database"):
        harvest.feed("s", page())
    assert harvest.database.read_text() == "my notes\n" * 100


def test_a_source_is_held_by_one_run_and_others_go_on(filled):
    filled.source("t", SOURCE)
    run = Run(filled.database, "s", Folder(filled.path).load("s"))
    with pytest.raises(SourceBusy):
        filled.feed("s", page())
    assert filled.feed("t", page(("a", "10:00", 1))).stored == 1
    assert run.finish().complete


def test_an_open_query_does_not_block_a_run(filled):
    with closing(sqlite3.connect(filled.database)) as analyst:
        reading = analyst.execute("SELECT temp FROM s")
        assert reading.fetchone() == (1,)
        assert filled.feed("s", page(("c", "10:00", 4))).stored == 1
        assert reading.fetchall() == [(2,), (3,)]


def test_a_failed_commit_leaves_nothing_of_its_pages(filled):
    filled.rows("CREATE TRIGGER no BEFORE INSERT ON s WHEN new.temp = 9 BEGIN SELECT RAISE(ABORT, 'no'); END")
    with pytest.raises(GleaneryError, match="failed: no"):
        filled.feed("s", [page(("c", "10:00", 4)), page(("d", "10:00", 9))])
    assert filled.rows("SELECT count(*), (SELECT count(*) FROM gleanery_fetches) FROM s") == [(3, 1)]

"""A database of the first release, which every later version must open, harvest into and reclean."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from kit.brokers import Mosquitto
from kit.harvest import Harvest
from kit.in_process import run_here
from release import world
from release.public_names import INTERNAL_TABLES

import gleanery
from pipelines.store import schema
from pipelines.store.database import Database
from pipelines.store.dedup import matches

RELEASED = Path(__file__).with_name("first_release")
RELEASED_REVISION = "0006"
ROWS = {"buoy": 2, "log": 3, "plant": 14, "registry": 21, "roof": 190, "shops": 40, "tanks": 3, "traps": 3}
DERIVED = {"roof_10m", "roof_1h", *(f"{name}_good" for name in ROWS)}
BESIDE = {"gleanery_near_roof", *(f"gleanery_{k}_{n}" for k in ("near", "order") for n in ("shops", "traps"))}


def tables_in(path):
    """Return each table's and view's rows, without Gleanery."""
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        database.row_factory = sqlite3.Row
        names = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%'"
        return {
            name: [dict(row) for row in database.execute(f'SELECT * FROM "{name}"')]
            for (name,) in database.execute(names).fetchall()
        }


@pytest.fixture
def released(tmp_path, monkeypatch, site):
    """A copy, opened as a run would open it."""
    harvest = Harvest(shutil.copytree(RELEASED, tmp_path / "harvest"))
    Database(harvest.database).close()
    monkeypatch.chdir(harvest.path)
    monkeypatch.delenv("GLEANERY_DB", raising=False)
    monkeypatch.setenv("SITE", site.url)
    return harvest


def test_it_has_rows_in_every_kind_of_table():
    tables = tables_in(RELEASED / "gleanery.db")
    assert tables["gleanery_alembic_version"] == [{"version_num": RELEASED_REVISION}]
    # Only MariaDB needs a body to be cut up.
    assert [name for name, rows in tables.items() if not rows] == ["gleanery_page_tails"]
    assert {name: len(tables[name]) for name in ROWS} == ROWS
    assert {*DERIVED, *BESIDE} <= tables.keys()
    marks = {column for name in ROWS for row in tables[name] for column, cell in row.items() if cell}
    assert {"_flags", "_key", "_parts", "_top_up", "_group", "_cluster", "_row", "_first_run"} <= marks
    assert {row["reason"] for row in tables["gleanery_removed"]} == {"rejected", "revised", "near_duplicate"}
    if schema.REVISIONS[-1] == RELEASED_REVISION:
        assert tables.keys() == {*ROWS, *DERIVED, *BESIDE, *schema.bookkeeping.tables}


def test_opening_it_loses_nothing(released):
    before, after = tables_in(RELEASED / "gleanery.db"), tables_in(released.path / "gleanery.db")
    # A later version may keep the internal ones in another form.
    for name in before.keys() - INTERNAL_TABLES - BESIDE - {"gleanery_page_tails", "gleanery_summaries"}:
        kept = [{column: row[column] for column in before[name][0]} for row in after[name]]
        assert sorted(kept, key=repr) == sorted(before[name], key=repr), name
    assert released.column("SELECT version_num FROM gleanery_alembic_version") == [schema.REVISIONS[-1]]
    assert all(Path(path).is_file() for path in released.column("SELECT path FROM gleanery_files") if path)


def test_its_raw_pages_still_give_its_rows(released):
    for name, rows in ROWS.items():
        done = gleanery.reclean(name)
        assert (done.added, done.removed, done.changed, done.unchanged) == (0, 0, 0, rows), name
        assert done.frozen == (2 if name == "log" else 0)


def test_a_harvest_goes_on_where_it_left_off(released, site, tmp_path):
    released.gleanery("run", env=world.begin_day(2, released, site))
    with Mosquitto(tmp_path / "broker") as broker:
        world.listen(2, released, broker)

    last_runs = "SELECT max(id) FROM gleanery_runs GROUP BY source"
    counted = "stored, revised, rejected, restored"
    runs = released.rows(f"SELECT source, {counted} FROM gleanery_runs WHERE id IN ({last_runs})")
    assert {name: counts for name, *counts in runs} == {
        "buoy": [1, 0, 0, 0],
        "log": [1, 0, 0, 0],
        "plant": [10, 0, 0, 0],
        "registry": [11, 0, 0, 0],
        "roof": [155, 1, 0, 1],
        "shops": [0, 0, 0, 0],
        "tanks": [1, 0, 0, 0],
        "traps": [0, 0, 0, 0],
    }
    assert {asked.query.get("start") for asked in site.asked("/roof/a")} == {world.at(94)}
    assert {asked.query["region"] for asked in site.asked("/found")} == {"south", "west"}
    assert {asked.path for asked in site.log if "photos" in asked.path} <= {"/photos/4.png", "/photos/5.png"}
    assert released.rows("SELECT * FROM gleanery_missing_spans") == []
    assert released.column("SELECT wind FROM buoy ORDER BY time") == [5.5, 6, 7]
    repeats = (
        "SELECT source, raw ->> 'id', kept ->> 'id' FROM gleanery_removed WHERE reason = 'near_duplicate'"
    )
    assert sorted(released.rows(repeats)) == [
        *(("shops", 100 + id, id) for id in (1, 2, 3)),
        ("traps", 2, 1),
        ("traps", 5, 3),
    ]
    hourly = "SELECT device, strftime('%H', time), count(temp), round(sum(temp), 6) FROM roof GROUP BY 1, 2"
    rolled = "SELECT device, strftime('%H', time), temp_count, round(temp_sum, 6) FROM roof_1h"
    assert sorted(released.rows(rolled)) == sorted(released.rows(hourly))
    [(rows, mean)] = released.rows("SELECT count(*), avg(temp) FROM roof")
    window = gleanery.window("roof")
    assert (window.rows, window.columns["temp"]["mean"]) == (rows, pytest.approx(mean))
    for name in ROWS:
        done = gleanery.reclean(name, dry_run=True)
        assert (done.added, done.removed, done.changed) == (0, 0, 0), name


def test_new_records_are_matched_by_the_stored_model_and_sort_keys(released, monkeypatch):
    # So small a table would be fitted and sorted anew, and a large one is not.
    monkeypatch.setattr(matches, "ROWS_FOR_GOOD", 0)
    models = released.rows("SELECT * FROM gleanery_models ORDER BY source")
    report = released.feed(
        "shops", world.shops([*(world.copy_of(id, 100 + id) for id in range(3, 41)), world.shop(41)])
    )
    assert (report.stored, report.duplicates) == (1, 38)
    assert released.rows("SELECT * FROM gleanery_models ORDER BY source") == models


def test_a_changed_source_file_is_applied_to_the_old_pages(released):
    text = (released.path / "sources/roof.yml").read_text()
    released.source("roof", text.replace("missing: [-999]", "missing: [-999, 45]"))
    done = gleanery.reclean("roof")
    assert (done.added, done.removed, done.changed, done.columns["temp"]) == (0, 0, 1, 1)
    assert released.column("SELECT max(temp_max) FROM roof_1h") == [20.4]
    assert len(released.rows("SELECT 1 FROM roof WHERE _flags LIKE '%by_hand%'")) == 3


def test_the_reading_commands_answer_from_it(released, capsys):
    sources = {
        one["name"]: one
        for one in json.loads(released.gleanery("status", "--json", exits=1).stdout)["sources"]
    }
    assert {name: one["last_run"]["stored"] for name, one in sources.items()} == ROWS
    assert [span["url"] for span in sources["roof"]["missing_spans"]] == ["${SITE}/roof/c"]
    story = run_here(capsys, f"explain roof a {world.at(5)}").out
    assert '"19,0" -> "19.0"' in story and "revised temp from 20.0 to 19.0" in story
    assert "near-duplicate" in run_here(capsys, "explain shops 101").out
    assert "cleaning the sensor" in released.gleanery("flag", "roof").stdout
    for name, rows in {**ROWS, "roof_1h": 4}.items():
        released.gleanery("export", name, "-o", "rows.parquet")
        assert pl.read_parquet("rows.parquet").height == rows
    released.gleanery("report")
    assert "cleaning the sensor" in Path("report.html").read_text()
    [(mean,)] = released.rows("SELECT avg(temp) FROM roof")
    window = gleanery.window("roof")
    assert (window.rows, window.columns["temp"]["mean"]) == (ROWS["roof"], pytest.approx(mean))
    assert gleanery.prune(older_than="0d", dry_run=True).pages_left == 0

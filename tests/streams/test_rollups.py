"""Kinds of column, retention, changes to the source file, and mistakes."""

from datetime import datetime, timedelta

import polars as pl
import pytest
from kit import databases
from rollup_kit import assert_exact, page, reading, source, stored

import gleanery
from cleaning.stream.levels import Level
from pipelines.errors import GleaneryError
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.runs.run import Run
from pipelines.source.folder import Folder
from pipelines.store import bulk
from pipelines.store.database import Deadlock
from pipelines.store.rollups.upkeep import Upkeep
from pipelines.store.rows.merger import Merger
from pipelines.store.seats import Seating

HOUR, DAY = 3600, 86400
METER = [820.0, 821.5, None, 0.0, 824.0, 0.5, 2.0, 3.0]


@pytest.mark.parametrize("order", [range(8), range(7, -1, -1), [0, 4, 7, 3, 5, 1, 6, 2]])
def test_a_counter_passes_over_a_glitch_and_counts_on_after_a_reset(harvest, order):
    harvest.source("s", source("[1h, 1d]", n="{type: float, kind: counter}"))
    harvest.feed("s", *(page(reading((hour + 1.5) * HOUR, n=METER[hour])) for hour in order))
    assert [row[2] for row in stored(harvest, "1h", "n_increase")] == [0, 1.5, None, 0, 2.5, 0.5, 1.5, 1]
    assert stored(harvest, "1d", "n_count", "n_increase") == [("a", "1970-01-01 00:00:00", 7, 7.0)]


def test_a_counter_grows_across_any_number_of_empty_cells(harvest):
    harvest.source("s", source())
    harvest.feed(
        "s", page(reading(0, n=5), *(reading(at, n=None) for at in range(1, 300))), page(reading(DAY, n=9))
    )
    assert harvest.column("SELECT n_increase FROM s_1d ORDER BY time") == [0, 4]


def test_increments_add_up_to_the_net_change(harvest):
    harvest.source("s", source("1d", n="{type: int, kind: increment, unit: cars}"))
    harvest.feed("s", page(reading(0, n=5), reading(1, n=-2)))
    assert harvest.rows("SELECT n_count, n_min, n_max, n_mean, n_sum FROM s_1d") == [(2, -2, 5, 1.5, 3)]
    described = "SELECT unit, description FROM gleanery_columns WHERE source = 's_1d' AND name = 'n_sum'"
    assert harvest.rows(described) == [("cars", "The net change that the increments n make in the bucket")]


def test_extreme_values_and_keys_stop_no_harvest(any_harvest):
    any_harvest.source("s", source("1h"))
    huge, long = [reading(at, 1e308, 2**62 + at) for at in range(3)], reading(0, device="x" * 3000)
    any_harvest.feed("s", page(*huge), page(reading(9, 1.0, None), long))
    found = stored(any_harvest, "1h", "v_count", "v_sum", "n_max", "n_sum", "n_increase")
    assert [row[2:] for row in found] == [(4, None, 2**62 + 2, 3.0 * 2**62, 2), (1, 1, 1, 1, 0)]
    any_harvest.source("s", source("[1h, 1d]"))
    any_harvest.feed("s")
    assert stored(any_harvest, "1d", "v_count")[1] == (long["device"], "1969-12-31 00:00:00", 1)


@pytest.mark.parametrize(
    ("level", "start", "last"),
    [
        ("15m", "1969-12-31 22:30", "1969-12-31 22:44"),
        ("7d", "1969-12-25", "1969-12-31 23:59"),
        ("1w", "1969-12-29", "1970-01-04 23:59"),
        ("1y", "1969-01-01", "1969-12-31 23:59"),
    ],
)
def test_the_edges_of_a_bucket(level, start, last):
    found = Level.named(level).start_of(datetime.fromisoformat("1969-12-31 22:44:59.5"))
    assert found == datetime.fromisoformat(start)
    assert str(pl.select(Level.named(level).last_moment(pl.lit(found))).item()) == f"{last}:59.999999"


def test_a_level_is_not_made_of_one_that_straddles_it(harvest):
    harvest.source("s", source("[7m, 1h, 1w, 1mo]"))
    harvest.feed("s", page(*(reading(at * 180, at) for at in range(50))), page(reading(5400, 99.0)))
    harvest.rows("DELETE FROM gleanery_rollups WHERE level IN ('7m', '1w')")
    assert_exact(harvest, ("1h", "1mo"))


def test_old_buckets_go_and_late_rows_still_reach_the_coarse_ones(harvest):
    harvest.source("s", source("{1m: 1h, 1d: forever}"))
    harvest.feed("s", page(reading(0, 1.0), reading(60, 2.0)), page(reading(2 * DAY)))
    harvest.feed("s", page(reading(1, 4.0)), page(reading(60, 8.0)))
    assert harvest.column("SELECT time FROM s_1m") == ["1970-01-02 22:30:00"]
    assert harvest.column("SELECT v_sum FROM s_1d ORDER BY time") == [13, 1]
    harvest.source("s", source("[1m, 1d]"))
    harvest.feed("s")
    assert harvest.column("SELECT v_sum FROM s_1m ORDER BY time") == [5, 8, 1]


def test_a_row_from_the_future_drops_nothing_recent(harvest):
    harvest.source("s", source("{1h: 2d}"))
    now = {**reading(0), "time": datetime.now().astimezone().isoformat()}
    harvest.feed("s", page(now), page({**now, "time": "2999-01-01 00:00"}))
    assert len(stored(harvest, "1h", "v_count")) == 2


def test_age_counts_from_the_newest_row_that_is_not_in_the_future(any_harvest):
    harvest = any_harvest
    harvest.source("s", source("{1m: 1h}"))
    future = {**reading(0), "time": "2999-01-01 00:00"}
    harvest.feed("s", page(reading(0)))
    harvest.feed("s", page(reading(DAY), future))
    assert len(stored(harvest, "1m", "v_count")) == 2
    harvest.source("s", source("{1m: 2h}"))
    harvest.feed("s")
    assert len(stored(harvest, "1m", "v_count")) == 2
    fast = (datetime.now().astimezone() + timedelta(hours=2)).isoformat()
    harvest.feed("s", page({**future, "time": fast}))
    assert not [row for row in stored(harvest, "1m", "v_count") if row[1] < "2000"]


def test_levels_and_columns_follow_the_source_file(any_harvest):
    harvest = any_harvest
    harvest.source("s", source(None))
    harvest.feed("s", page(reading(0), reading(70, n=3)))
    harvest.source("s", source("[1m, 1h]"))
    gleanery.reclean("s", folder=harvest.path, db=harvest.url)
    assert_exact(harvest, ("1m", "1h"))
    harvest.rows("CREATE VIEW mine AS SELECT n_max FROM s_1h")
    harvest.source("s", source("[1h, 1d]", v=None, w="{type: float}"))
    harvest.feed("s", page(reading(80, n=7, w=2.5)))
    assert_exact(harvest, ("1h", "1d"), ("w", "n"))
    assert harvest.column("SELECT * FROM mine") == [7]
    described = harvest.column("SELECT name FROM gleanery_columns WHERE source IN ('s_1m', 's_1h')")
    assert len(described) == len(harvest.rows("SELECT * FROM s_1h")[0]) == 13
    harvest.rows("DROP VIEW mine")
    harvest.source("s", source(None))
    harvest.feed("s")
    assert not {"s_1m", "s_1h", "s_1d"} & set(databases.tables(harvest.url))


def test_an_interrupted_run_leaves_nothing_wrong(any_harvest, monkeypatch):
    def fail(*arguments):
        raise KeyboardInterrupt

    any_harvest.source("s", source(None))
    any_harvest.feed("s", page(reading(0)))
    any_harvest.source("s", source())
    with monkeypatch.context() as patch:
        patch.setattr(Upkeep, "fill", fail)
        with pytest.raises(KeyboardInterrupt):
            any_harvest.feed("s")
    any_harvest.feed("s", page(reading(1)))
    assert_exact(any_harvest)


def test_a_transaction_that_is_tried_again_counts_once(harvest, monkeypatch):
    deadlocks, merge = [Deadlock("undone")], Merger.merge

    def merge_and_fail_once(*arguments):
        merged = merge(*arguments)
        if deadlocks:
            raise deadlocks.pop()
        return merged

    monkeypatch.setattr(Merger, "merge", merge_and_fail_once)
    harvest.source("s", source())
    harvest.feed("s", page(reading(0)))
    assert harvest.column("SELECT v_count FROM s_1d") == [1]


def test_writers_that_share_a_source_count_into_the_same_buckets(any_harvest, short_holds):
    any_harvest.source("s", source("{1m: 1h, 1h: forever, 1d: forever}"))
    file = Folder(any_harvest.path).load("s")
    runs = [Run(any_harvest.database, "s", file, seating=Seating(is_shared=True)) for _ in range(2)]
    # The second does not see the row that ends the first minute's retention.
    for at, seconds in enumerate([0, 1, DAY, 2, DAY + 1, DAY + 2]):
        body = page(reading(seconds, at, seconds)).encode()
        run = runs[at % 2]
        run.write(
            run.clean([Reader(file.source).read(Page("http://example.org/", body=body))], may_wait=False)
        )
    for run in runs:
        run.finish()
    assert any_harvest.column("SELECT v_count FROM s_1m") == [3]
    assert_exact(any_harvest)


def test_an_emptied_table_empties_its_rollups(harvest):
    harvest.source("s", source())
    harvest.feed("s", page(reading(0), reading(DAY)))
    harvest.rows("DELETE FROM s")
    harvest.feed("s", page(reading(0)))
    assert_exact(harvest)


def test_matched_records_leave_the_rollups(harvest):
    names = ["Harbour gate", "Mill pond", "North tower", "Quarry road", "Beech wood"]
    rows = [reading(at * 50, at, id=at, name=name) for at, name in enumerate([*names, "Harbour  Gate"])]
    columns = {"id": "{type: int}", "name": "{}"}
    harvest.source("s", source(key="[id]", more="dedup: {match: [name]}", **columns))
    harvest.feed("s", page(*rows))
    assert harvest.column("SELECT v_count FROM s_1d") == [5]
    assert_exact(harvest)


def test_columns_that_rules_add_are_rolled_up(harvest):
    harvest.write("rules/twice.yml", "rules:\n  - {id: twice, set: {twice: v * 2}}\n")
    harvest.source("s", source(more="rules: rules/twice.yml"))
    harvest.feed("s", page(reading(0, 2.0), reading(1, 3.0)))
    assert harvest.column("SELECT twice_sum FROM s_1d") == [10]


def test_a_commit_reads_no_more_of_a_full_bucket(harvest, monkeypatch):
    harvest.source("s", source("1d"))
    harvest.feed("s", page(*(reading(at, n=at) for at in range(2000))))
    read, select = [], bulk.select

    def counted(*arguments):
        read.append((found := select(*arguments)).height)
        return found

    monkeypatch.setattr(bulk, "select", counted)
    harvest.feed("s", page(reading(2000, n=2000)))
    assert 0 < sum(read) < 20
    assert_exact(harvest, ["1d"])


def test_a_rollup_is_exported(harvest):
    harvest.source("s", source("1h", n=None))
    harvest.feed("s", page(reading(0, 1.0), reading(1, 2.0), reading(0, device="b")))
    harvest.gleanery("export", "s_1h", "-o", "hours.csv", "--device", "a")
    assert "is a rollup" in harvest.gleanery("flag", "s_1h", exits=2).stderr
    assert (harvest.path / "hours.csv").read_text().splitlines() == [
        "device,time,v_count,v_min,v_max,v_mean,v_sum",
        "a,1969-12-31T22:00:00Z,2,1.0,2.0,1.5,3.0",
    ]


def test_the_table_of_somebody_else_is_left_alone(harvest):
    harvest.rows("CREATE TABLE s_1h (device TEXT, time TEXT, PRIMARY KEY (device, time))")
    harvest.source("s", source())
    with pytest.raises(GleaneryError, match='"s_1h" that this source did not make'):
        harvest.feed("s")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (source("[1m, hourly]"), '"hourly" is not a level'),
        (source("[0m]"), '"0m" is not a level'),
        (source("1m, 1h"), "write a list"),
        (source("[60m, 1h]"), "60m and 1h are the same level"),
        (source("{1h: 5m}"), "less than one bucket"),
        (source("{1h: always}"), "write forever"),
        (source(v=None, n=None), "needs a column of type `int` or `float`"),
        (source().replace("type: time, zone: UTC", ""), "needs a column of type `time`"),
        (source(n="{kind: counter}"), "needs `type: int` or `float`"),
        (source(n="{type: int, kind: countr}"), 'Did you mean "counter"'),
        (source(key="[n, time]"), "says which row it is"),
        (source(key="[V_min, time]", V_min="{}"), 'would be called like "V_min"'),
        (source(**{"x" * 58: "{type: int}"}), "more than 63 bytes"),
        (source(**{f"c{at}": "{type: int}" for at in range(150)}), "763 columns"),
    ],
    ids=lambda value: value[-30:],
)
def test_mistakes(harvest, text, message):
    harvest.source("s", text)
    with pytest.raises(GleaneryError, match=message):
        Folder(harvest.path).load("s")

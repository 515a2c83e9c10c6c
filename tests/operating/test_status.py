"""`gleanery status`: what must show, and what must not cry wolf."""

import json
import random
import re
import threading
from dataclasses import fields
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from kit.site import Reply
from operating_kit import DAY, HOUR, MINUTE, ROOF, ago, page, readings

from gleanery.stored.status import judge
from pipelines.health import model, series
from pipelines.health.schedule import lapsed_schedule

LONG_AGO = datetime(2021, 6, 1)


def web_source(harvest, site):
    settings = "settings: {delay: 0, robots: false, RETRY_TIMES: 0}"
    harvest.source("roof", ROOF.replace("files: drop/*.json", f"url: {site.url}/data\n{settings}"))


def fleet(last, count=30, every=MINUTE):
    return [row for n in range(19) for row in readings(f"d{n:02}", last, count, every)]


def status(harvest, *names, exits=0):
    report = json.loads(harvest.gleanery("status", "--json", *names, exits=exits).stdout)
    assert report["healthy"] == (exits == 0)
    return report["sources"]


@pytest.fixture
def judged(harvest, monkeypatch):
    """Feed these pages, each in a run of its own, and return the source's health."""
    monkeypatch.chdir(harvest.path)
    monkeypatch.delenv("GLEANERY_DB", raising=False)

    def run(*pages, keys="", runs_began=()):
        harvest.source("roof", ROOF + keys)
        for body in pages:
            harvest.feed("roof", body)
        for number, time in enumerate(runs_began, 1):
            sql = "UPDATE gleanery_runs SET started_at = ?, finished_at = ? WHERE id = ?"
            harvest.rows(sql, str(time), str(time + MINUTE), number)
        return judge([], None)[0]

    return run


def stale(health):
    return [one.key["device"] for one in health.series if one.status == "stale"]


def test_one_dead_device_among_twenty_shows_until_it_is_retired(any_harvest):
    any_harvest.source("roof", ROOF)
    keyless = [{"device": "d00", "time": "soon"}]
    any_harvest.feed("roof", page(fleet(ago(MINUTE)), readings("dead: \x1b[2J", ago(3 * HOUR), 29), keyless))
    text = any_harvest.gleanery("status", exits=1).stdout
    assert "stale device=dead: \\x1b[2J: last reading" in text
    assert "1 rejected (0.167%)" in text
    assert "d00" not in text
    assert "\x1b" not in text
    any_harvest.source("roof", ROOF + re.search("retired: .*", text)[0])
    [roof] = status(any_harvest)
    assert [one["status"] for one in roof["series"]] == ["ok"] * 19 + ["retired"]
    assert (roof["series"][0]["rows"], roof["series"][0]["interval_seconds"]) == (30, 60)
    assert roof["last_run"]["reject_rate"] == 1 / 600


def test_an_import_is_not_stale_but_a_series_that_ends_early_is(judged):
    assert judged(page(fleet(LONG_AGO))).status == "ok"
    assert stale(judged(page(readings("early", LONG_AGO - DAY, 30)))) == ["early"]


def test_a_daily_harvest_of_minute_readings_is_not_stale_between_runs(judged):
    began = [ago(23 * HOUR + n * DAY) for n in (4, 3, 2, 1, 0)]
    assert judged(*(page(fleet(time)) for time in began), runs_began=began).status == "ok"


def test_what_a_long_run_fetched_first_is_not_stale(judged, harvest):
    judged(page(readings("first", ago(HOUR), 30), fleet(ago(MINUTE))))
    harvest.rows("UPDATE gleanery_runs SET started_at = ?", str(ago(HOUR)))
    assert judged().status == "ok"


def test_slow_irregular_and_sleeping_devices_are_judged_by_their_own_habits(judged):
    now, chance = ago(MINUTE), random.Random(4)
    door = [readings("door", now - HOUR - chance.random() * 3 * DAY, 1)[0] for _ in range(100)]
    solar = [
        row for day in range(5) for row in readings("solar", now - 11 * HOUR - day * DAY, 72, 10 * MINUTE)
    ]
    health = judged(page(fleet(now), readings("daily", now - 30 * HOUR, 9, DAY), door, solar))
    assert stale(health) == []


def test_a_reading_in_the_future_neither_hides_a_dead_device_nor_kills_the_others(judged):
    dead = readings("dead", ago(DAY), 30) + readings("dead", ago(-HOUR), 1)
    health = judged(page(fleet(ago(MINUTE)), dead, readings("lost", datetime(2099, 1, 1), 9)))
    assert stale(health) == ["dead", "lost"]
    assert [one.future_rows for one in health.series[-3:]] == [0, 1, 9]


def test_one_wild_date_in_an_import_does_not_make_the_others_stale(judged):
    assert stale(judged(page(fleet(LONG_AGO), readings("d03", LONG_AGO + 400 * DAY, 1)))) == []


def test_a_device_that_reported_once_is_stale_but_events_are_not(judged):
    assert stale(judged(page(fleet(ago(MINUTE)), readings("once", ago(DAY), 1)))) == ["once"]
    assert stale(judged(page(*(readings(f"event{n}", ago(n * DAY), 1) for n in range(50))))) == []


def test_max_age_counts_from_the_present(judged):
    assert len(stale(judged(page(fleet(ago(3 * HOUR))), keys="expect: {max_age: 2h}"))) == 19
    assert stale(judged(page(readings("late", ago(20 * HOUR), 30)), keys="expect: {max_age: 1d}")) == []


@pytest.mark.parametrize(("age", "expected"), [(timedelta(), "stale"), (900 * DAY, "ok")])
def test_runs_that_bring_nothing_any_more_show_unless_they_were_imports(judged, age, expected):
    began = [ago(n * HOUR) for n in range(9, -1, -1)]
    bodies = [page(fleet(min(time, began[4]) - age)) for time in began]
    assert judged(*bodies, runs_began=began).status == expected


def test_runs_that_have_stopped_show(judged):
    began = [ago(n * HOUR) for n in range(9, 4, -1)]
    health = judged(*(page(fleet(time)) for time in began), runs_began=began)
    assert health.status == "failing"
    assert "though one did every 1h" in health.problems[0]


def test_runs_by_hand_and_weekends_are_no_lapse():
    by_hand = [LONG_AGO + n * MINUTE for n in (0, 2, 9, 10, 25, 60)]
    assert lapsed_schedule(by_hand, LONG_AGO + 90 * DAY) is None
    hours = [datetime(2025, 3, 3) + n * HOUR for n in range(21 * 24)]
    on_weekdays = [time for time in hours if time.weekday() < 5]
    assert lapsed_schedule(on_weekdays, hours[-1]) is None
    assert lapsed_schedule(on_weekdays, hours[-1] + 3 * DAY) == HOUR


@pytest.mark.parametrize("budget", [300_000, 100])
def test_gaps_are_found_in_the_whole_table_or_in_its_latest_readings(any_harvest, monkeypatch, budget):
    monkeypatch.chdir(any_harvest.path)
    monkeypatch.setattr(series, "_READINGS", budget)
    holed = [row for n, row in enumerate(readings("a", LONG_AGO, 300)) if n not in (5, 20, 21, 22, 200)]
    any_harvest.source("roof", ROOF)
    any_harvest.feed("roof", page(holed, readings("b", LONG_AGO, 300), readings("0", ago(-DAY), 1)))
    _, a, b = judge([], any_harvest.url)[0].series
    assert (a.rows, a.gaps, b.gaps, a.status) == (295, 3 if budget > 100 else 2, 0, "ok")
    assert a.longest_gaps[0] == model.Gap(LONG_AGO - 23 * MINUTE, LONG_AGO - 19 * MINUTE)


def test_retired_takes_a_device_or_a_map_of_typed_columns(harvest):
    columns = (
        "columns: {site: {from: device, type: int}, what: {}, time: {type: time}}\nkey: [site, what, time]\n"
    )
    harvest.source("river", f"files: x.json\n{columns}retired: [1, {{site: 2, what: ph}}]")
    ends = {"1": LONG_AGO, "2": LONG_AGO, "3": ago(HOUR)}
    rows = [
        row | {"what": w} for site, end in ends.items() for w in ("ph", "t") for row in readings(site, end, 9)
    ]
    harvest.feed("river", page(rows))
    states = [one["status"] for one in status(harvest, exits=1)[0]["series"]]
    assert states == ["retired", "retired", "retired", "stale", "ok", "ok"]
    assert "retired: [{site: 2, what: t}]" in harvest.gleanery("status", exits=1).stdout


def test_thousands_of_series_stay_readable(harvest):
    harvest.source("roof", ROOF)
    harvest.feed("roof", page(*(readings(f"d{n}", LONG_AGO - n % 2 * DAY, 5) for n in range(2000))))
    text = harvest.gleanery("status", exits=1).stdout
    assert "2,000 series, 1,000 stale" in text
    assert len(text.splitlines()) < 30
    assert harvest.gleanery("status", "--all", exits=1).stdout.count(" device=") == 2000


def test_a_failed_run_shows_with_its_cause_until_a_good_one(harvest, site):
    web_source(harvest, site)
    harvest.feed("roof", page(fleet(LONG_AGO)))
    site["/data"] = Reply("down", 500)
    harvest.crawl("roof", exits=1)
    [roof] = status(harvest, exits=1)
    assert (roof["status"], roof["last_run"]["id"], roof["last_complete_run"]["id"]) == ("failing", 2, 1)
    assert "500" in roof["problems"][0]
    site["/data"] = fleet(LONG_AGO)
    harvest.crawl("roof")
    assert status(harvest)[0]["problems"] == []


def test_a_run_under_way_is_told_from_one_that_died(any_harvest, site):
    asked, over = threading.Event(), threading.Event()
    site["/data"] = lambda _: (asked.set(), over.wait(60), [])[-1]
    web_source(any_harvest, site)
    with any_harvest.start("scrapy", "crawl", "roof") as crawl:
        try:
            assert asked.wait(60)
            assert status(any_harvest)[0]["last_run"]["status"] == "running"
        finally:
            crawl.kill()
    over.set()
    assert status(any_harvest, exits=1)[0]["last_run"]["status"] == "died"


def test_owed_spans_fail_a_source_and_skipped_ones_are_only_shown(harvest):
    harvest.source("roof", ROOF)
    harvest.feed("roof", page(fleet(LONG_AGO)))
    columns = "source, address, number, status, url, starts_at, ends_at, run, problem"
    values = "'roof', 'a', 1, 'failed', 'http://x/y', '2021-05-01 00:00:00', '2021-05-02 00:00:00', 1, ''"
    harvest.rows(f"INSERT INTO gleanery_missing_spans ({columns}) VALUES ({values})")
    assert (
        "owed 2021-05-01 00:00Z to 2021-05-02 00:00Z: http://x/y"
        in harvest.gleanery("status", exits=1).stdout
    )
    harvest.rows("UPDATE gleanery_missing_spans SET status = 'skipped'")
    assert status(harvest)[0]["missing_spans"][0]["ends_at"] == "2021-05-02T00:00:00Z"


def test_what_keeps_a_run_from_starting_shows(harvest):
    harvest.source("new", ROOF)
    assert status(harvest, exits=1)[0]["status"] == "never_ran"
    assert not harvest.database.exists()
    for name in ("broken", "changed", "gone"):
        harvest.source(name, ROOF)
        harvest.feed(name, page(fleet(LONG_AGO), readings("dead", LONG_AGO - DAY, 9)))
    harvest.source("broken", ROOF + "colums: []")
    harvest.source("changed", ROOF.replace("float", "int"))
    (harvest.path / "sources/gone.yml").unlink()
    found = status(harvest, exits=1)
    assert [source["status"] for source in found] == ["failing", "failing", "no_file", "never_ran"]
    assert "sources/broken.yml:4" in found[0]["problems"][0]
    assert "gleanery reclean changed" in found[1]["problems"][0]
    assert status(harvest, "gone", exits=1)[0]["status"] == "stale"
    assert 'Did you mean "new"?' in harvest.gleanery("status", "nwe", exits=2).stderr


@pytest.mark.parametrize("key", ["[time]", "[value]", "[]"])
def test_a_table_without_devices_is_one_series(any_harvest, key):
    any_harvest.source("roof", ROOF.replace("[device, time]", key))
    any_harvest.feed("roof", page(readings("a", LONG_AGO, 9)))
    [only] = status(any_harvest)[0]["series"]
    assert (only["key"], only["rows"], only["newest"]) == ({}, 9, "2021-06-01T00:00:00Z")


def test_every_field_of_the_json_is_documented():
    manual = (Path(__file__).parents[2] / "docs/operating.md").read_text()
    kinds = (model.SourceHealth, model.PastRun, model.MissingSpan, model.SeriesHealth, model.Gap)
    assert [field.name for kind in kinds for field in fields(kind) if f"`{field.name}`" not in manual] == []

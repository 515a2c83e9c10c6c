"""Fourteen kinds of failure that collectors of sensor data have reported, each with its right answer."""

import json
from pathlib import Path

import pytest
from kit.needs import public_data
from presets_kit import crawl, moment

from pipelines.pages.page import Page
from pipelines.source.folder import Folder

DAY_FIRST, MONTH_FIRST = "%d/%m/%y %I:%M:%S %p", "%m/%d/%y %I:%M:%S %p"


def case(name):
    return public_data(f"iot/cases/{name}").read_text()


def describe(harvest, number, *changes, site=None, name="t"):
    """Each change is a piece of the case's source file, and what to write in its place."""
    text = next(Path(__file__).with_name("cases").glob(f"{number}_*.yml")).read_text()
    for old, new in [*changes, *([("STAND_IN", site.url)] if site else [])]:
        assert old in text
        text = text.replace(old, new)
    harvest.source(name, text)


def read_file(harvest, file, *changes):
    describe(harvest, file[:2], *changes)
    params = Folder(harvest.path).load("t").source.param_sets()[0]
    assert harvest.feed("t", Page(f"drop/{file}", params, case(file).encode(), kind="file")).complete


def test_01_the_repeated_autumn_hour_keeps_all_six_readings(harvest):
    read_file(harvest, "01_autumn_repeat.csv")
    assert harvest.rows("SELECT substr(time, 9, 8), temp_c FROM t ORDER BY time") == [
        ("28 23:30", 11.0),
        ("29 00:00", 11.1),
        ("29 00:30", 11.2),
        ("29 01:00", 11.2),
        ("29 01:30", 11.2),
        ("29 02:00", 11.5),
    ]


@pytest.mark.parametrize(
    ("zone", "readings", "rejected"),
    [
        ("Europe/Berlin", [("00:00:00", 0.4), ("01:00:00", 0.6)], 1),
        ("+01:00", [("00:00:00", 0.4), ("01:00:00", 0.5), ("02:00:00", 0.6)], 0),
    ],
)
def test_02_a_local_time_that_never_existed(harvest, zone, readings, rejected):
    read_file(harvest, "02_spring_gap.csv", ("Europe/Berlin", zone))
    assert harvest.counts() == (3, len(readings), 0, 0, rejected)
    assert harvest.rows("SELECT time(time), kwh FROM t ORDER BY time") == readings


def test_03_a_message_counter_that_restarts(harvest):
    read_file(harvest, "03_frame_counter.jsonl")
    assert harvest.counts() == (5, 4, 1, 0, 0)
    assert harvest.rows("SELECT f_cnt, soil FROM t ORDER BY time") == [(0, 31), (1, 30), (0, 28), (1, 30)]


def test_04_running_totals_are_stored_as_sent(harvest):
    read_file(harvest, "04_meter_total.csv")
    assert harvest.column("SELECT total_kwh FROM t ORDER BY time") == [820, 821.5, None, 0, 824, 0.5, 2, 3]


def test_05_late_rows_are_found_by_the_look_back(harvest, site):
    describe(harvest, "05", site=site)
    for run in (1, 2):
        rows = json.loads(case(f"05_late_rows_run{run}.json"))
        site["/pm"] = lambda asked, rows=rows: [r for r in rows if r["time"] >= asked.query.get("since", "")]
        crawl(harvest)
    assert site.log[-1].query == {"since": "2024-06-01T09:00:00Z"}
    assert (harvest.rows("SELECT count(*), sum(pm25) FROM t"), harvest.counts()[1]) == ([(6, 53)], 3)


def test_06_revised_values_replace_the_old_ones_once(harvest, site):
    describe(harvest, "06", site=site)
    for run, counts in ((1, (3, 3, 0, 0, 0)), (2, (3, 0, 1, 2, 0)), (2, (3, 0, 3, 0, 0))):
        site["/levels.csv"] = case(f"06_revised_run{run}.csv")
        crawl(harvest)
        assert harvest.counts() == counts
    assert harvest.rows("SELECT level_m, status FROM t ORDER BY time") == [
        (1.2, "P"),
        (1.22, "A"),
        (1.24, "A"),
    ]
    assert harvest.column("SELECT reason FROM gleanery_removed WHERE raw LIKE '%9.75%'") == ["revised"]


def serve_newest(site, count):
    channel, pages = json.loads(case("07_newest_first_cap.json")), []

    def newest(asked):
        start, end = moment(asked.query["start"]), moment(asked.query["end"])
        page = [entry for entry in channel["feeds"] if start <= moment(entry["created_at"]) <= end][-count:]
        pages.append([entry["entry_id"] for entry in page])
        return channel | {"feeds": page}

    site["/channels/42/feeds.json"] = newest
    return pages


def test_07_a_silent_cut_off_is_walked_backwards(harvest, site):
    pages = serve_newest(site, 3)
    describe(harvest, "07", site=site)
    crawl(harvest)
    assert pages == [[5, 6, 7], [3, 4, 5], [1, 2, 3], [1]]
    assert harvest.rows("SELECT count(*), sum(field1) FROM t") == [(7, 91)]


def test_07_a_full_page_with_no_new_entry_is_reported_and_no_loop(harvest, site):
    serve_newest(site, 2)
    describe(harvest, "07", ("back: 3", "back: 2"), site=site)
    assert "a full page has no rows older than 2024-04-01 08:30:00" in crawl(harvest, exits=1).stderr
    assert harvest.rows("SELECT count(*), sum(field1) FROM t") == [(7, 91)]


def test_08_markers_differ_by_column(harvest):
    read_file(harvest, "08_sentinels.csv")
    names = ("wind_dir", "wind_ms", "pressure_hpa", "humidity")
    figures = [harvest.rows(f"SELECT count({name}), sum({name}) FROM t")[0] for name in names]
    assert figures == [(2, 99), (3, 6.0), (2, 2000.0), (2, 179.0)]


@pytest.mark.parametrize(
    ("file", "declared", "times"),
    [
        ("a", DAY_FIRST, ["2021-04-03 00:00", "2021-04-03 12:30", "2021-04-13 13:00"]),
        ("b", MONTH_FIRST, ["2021-03-04 09:00", "2021-03-05 09:00"]),
    ],
)
def test_09_a_declared_date_order_is_followed(harvest, file, declared, times):
    read_file(harvest, f"09_date_order_{file}.csv", (DAY_FIRST, declared))
    assert harvest.column("SELECT substr(time, 1, 16) FROM t ORDER BY time") == times


@pytest.mark.parametrize(
    ("file", "declared", "offered"),
    [("b", "iso", [DAY_FIRST, MONTH_FIRST]), ("a", "iso", [DAY_FIRST]), ("a", MONTH_FIRST, [DAY_FIRST])],
)
def test_09_the_date_order_is_asked_for_and_never_guessed(harvest, file, declared, offered):
    describe(harvest, "09", (DAY_FIRST, declared))
    report = harvest.feed("t", case(f"09_date_order_{file}.csv"))
    assert (report.status, harvest.rows("SELECT * FROM t")) == ("incomplete", [])
    assert [order for order in (DAY_FIRST, MONTH_FIRST) if order in report.problems[0]] == offered


def test_10_fields_that_appear_and_vanish_are_named(harvest, site):
    for page in (1, 2, 3):
        site[f"/{page}"] = json.loads(case(f"10_schema_drift_page{page}.json"))
    describe(harvest, "10", site=site)
    assert f'new fields: "voc", "pm2.5_atm"; "pm2.5" is absent from {site.url}/3' in crawl(harvest).stdout
    assert harvest.rows("SELECT humidity, pm FROM t ORDER BY time") == [
        (55, 4.5),
        (56, 5),
        (57, 6.5),
        (58, None),
    ]
    describe(harvest, "10", (", optional: true", ""), site=site, name="strict")
    errors = crawl(harvest, "strict", exits=1).stderr
    assert '"pm2.5" is absent' in errors
    assert "pm2.5_atm" in errors
    assert harvest.column("SELECT humidity FROM strict ORDER BY time") == [55, 56, 57]


def test_11_a_day_that_is_an_error_under_status_200_is_asked_for_again(harvest, site):
    days = {f"2024070{day} 00:00": json.loads(case(f"11_error_200_day{day}.json")) for day in (1, 2, 3)}
    site["/api/prod/datagetter"] = lambda asked: days[asked.query["begin_date"]]
    describe(harvest, "11", site=site)
    for _ in range(2):
        site.log.clear()
        errors = crawl(harvest, exits=1).stderr
        assert "begin_date=20240702" in errors
        assert "Nothing could be read for this period." in errors
        assert "20240702 00:00" in [asked.query.get("begin_date") for asked in site.log]
        assert harvest.column("SELECT value FROM t ORDER BY time") == [0.91, None, 1.05]
    assert "20240701 00:00" not in [asked.query.get("begin_date") for asked in site.log]


def test_12_identifiers_that_look_like_numbers(harvest):
    read_file(harvest, "12_leading_zeros.csv")
    assert harvest.rows("SELECT station, parameter, value FROM t ORDER BY value") == [
        ("00417", "00060", 3.5),
        ("0417", "00060", 4.5),
        ("417", "00060", 5.5),
        ("41E7", "00060", 6.5),
    ]


@pytest.mark.parametrize(
    ("unit", "counts", "times"),
    [
        ("epoch", (5, 3, 1, 0, 1), ["22:13:20", "22:14:20", "22:15:20"]),
        ("epoch_s", (5, 2, 0, 0, 3), ["22:13:20", "22:15:20"]),
    ],
)
def test_13_seconds_and_milliseconds_mixed(harvest, unit, counts, times):
    read_file(harvest, "13_epoch_units.jsonl", ("epoch", unit))
    assert harvest.counts() == counts
    assert harvest.column("SELECT time FROM t ORDER BY time") == [f"2023-11-14 {time}" for time in times]


def test_14_one_offset_for_the_whole_response(harvest):
    read_file(harvest, "14_one_offset.json")
    assert harvest.rows("SELECT substr(time, 9, 5), temperature_2m FROM t ORDER BY time") == [
        ("28 23", 9.0),
        ("29 00", 8.5),
        ("29 01", None),
        ("29 02", 7.5),
    ]

"""Kinds of failure that collectors of sensor data have reported, each with its known right answer."""

import pytest
from kit.needs import public_data


def case(name):
    return public_data(f"iot/cases/{name}").read_bytes()


def describe(harvest, key, *columns, top=""):
    lines = "".join(f"  {column}\n" for column in columns)
    harvest.source("t", f"url: http://example.org/\n{top}\ncolumns:\n{lines}key: [{key}]\n")


def local(harvest, value, zone):
    time = f"time: {{from: local_time, type: time, zone: {zone}}}"
    describe(harvest, "device, time", "device:", time, f"{value}: {{type: float}}")


def test_the_repeated_autumn_hour_keeps_all_six_readings(harvest):
    local(harvest, "temp_c", "Europe/Berlin")
    assert harvest.feed("t", case("01_autumn_repeat.csv")).complete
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
def test_a_local_time_that_never_existed(harvest, zone, readings, rejected):
    local(harvest, "kwh", zone)
    report = harvest.feed("t", case("02_spring_gap.csv"))
    assert (report.complete, report.rejected) == (True, rejected)
    assert harvest.rows("SELECT time(time), kwh FROM t ORDER BY time") == readings


def test_a_message_counter_that_restarts(harvest):
    describe(
        harvest,
        "device, time",
        "device: {from: end_device_ids.device_id}",
        "time: {from: received_at, type: time}",
        "f_cnt: {from: uplink_message.f_cnt, type: int, optional: true}",
        "soil: {from: uplink_message.decoded_payload.soil, type: int}",
        top="rows: result",
    )
    assert harvest.feed("t", case("03_frame_counter.jsonl")).complete
    assert harvest.counts() == (5, 4, 1, 0, 0)
    assert harvest.rows("SELECT f_cnt, soil FROM t ORDER BY time") == [
        (None, 31),
        (1, 30),
        (None, 28),
        (1, 30),
    ]


def test_running_totals_are_stored_as_sent(harvest):
    describe(harvest, "time", "time: {type: time}", "total_kwh: {type: float, missing: [unavailable]}")
    harvest.feed("t", case("04_meter_total.csv"))
    assert harvest.column("SELECT total_kwh FROM t ORDER BY time") == [820, 821.5, None, 0, 824, 0.5, 2, 3]


def test_revised_values(harvest):
    describe(harvest, "site, time", "site:", "time: {type: time}", "level_m: {type: float}", "status:")
    harvest.feed("t", case("06_revised_run1.csv"))
    for counts in ((3, 0, 1, 2, 0), (3, 0, 3, 0, 0)):
        harvest.feed("t", case("06_revised_run2.csv"))
        assert harvest.counts() == counts
    assert harvest.rows("SELECT level_m, status FROM t ORDER BY time") == [
        (1.2, "P"),
        (1.22, "A"),
        (1.24, "A"),
    ]
    assert harvest.column("SELECT reason FROM gleanery_removed WHERE raw LIKE '%9.75%'") == ["revised"]


def test_markers_differ_by_column(harvest):
    markers = {"wind_dir": 999, "wind_ms": 99, "pressure_hpa": 9999, "humidity": -99.99}
    columns = [f"{name}: {{type: float, missing: [{marker}]}}" for name, marker in markers.items()]
    describe(harvest, "time", "time: {type: time}", *columns, top="missing: [MM, //]")
    assert harvest.feed("t", case("08_sentinels.csv")).complete
    figures = [harvest.rows(f"SELECT count({name}), sum({name}) FROM t")[0] for name in markers]
    assert figures == [(2, 99), (3, 6.0), (2, 2000.0), (2, 179.0)]


DAY_FIRST, MONTH_FIRST = "%d/%m/%y %I:%M:%S %p", "%m/%d/%y %I:%M:%S %p"


def dates(harvest, file, time_format):
    declared = f", format: '{time_format}'" if time_format else ""
    describe(
        harvest, "time", f"time: {{from: when, type: time, zone: UTC{declared}}}", "temp_c: {type: float}"
    )
    report = harvest.feed("t", case(f"09_date_order_{file}.csv"))
    return report, harvest.column("SELECT substr(time, 1, 16) FROM t ORDER BY time")


def test_a_declared_date_order_is_followed(harvest):
    assert dates(harvest, "a", DAY_FIRST)[1] == ["2021-04-03 00:00", "2021-04-03 12:30", "2021-04-13 13:00"]


def test_month_first_when_declared(harvest):
    assert dates(harvest, "b", MONTH_FIRST)[1] == ["2021-03-04 09:00", "2021-03-05 09:00"]


@pytest.mark.parametrize(
    ("file", "declared", "offered"),
    [("b", None, [DAY_FIRST, MONTH_FIRST]), ("a", None, [DAY_FIRST]), ("a", MONTH_FIRST, [DAY_FIRST])],
)
def test_the_date_order_is_asked_for_and_never_guessed(harvest, file, declared, offered):
    report, times = dates(harvest, file, declared)
    assert (report.status, times) == ("incomplete", [])
    assert [order for order in (DAY_FIRST, MONTH_FIRST) if order in report.problems[0]] == offered


def moving_columns(harvest, optional):
    describe(
        harvest,
        "time",
        "time: {from: time_stamp, type: time, format: epoch_s}",
        "humidity: {type: int}",
        f"pm: {{from: pm2.5, type: float, optional: {optional}}}",
        top="rows: data\nnames: fields",
    )
    report = harvest.feed("t", *(case(f"10_schema_drift_page{n}.json") for n in (1, 2, 3)))
    return report, harvest.rows("SELECT humidity, pm FROM t ORDER BY time")


def test_columns_that_move_and_an_optional_one_that_goes(harvest):
    report, rows = moving_columns(harvest, "true")
    assert (report.status, rows) == ("complete", [(55, 4.5), (56, 5.0), (57, 6.5), (58, None)])


def test_a_renamed_column_is_drift(harvest):
    report, rows = moving_columns(harvest, "false")
    assert (report.status, rows) == ("incomplete", [(55, 4.5), (56, 5.0), (57, 6.5)])
    assert "pm2.5_atm" in report.problems[0]


def test_an_error_under_status_200(harvest, site):
    for day in (1, 2, 3):
        site[f"/{day}"] = case(f"11_error_200_day{day}.json")
    harvest.source(
        "t",
        f"""
        url: {site.url}/{{day}}
        params: {{day: [1, 2, 3]}}
        rows: data
        columns: {{time: {{from: t, type: time, zone: UTC}}, v: {{type: float}}}}
        key: [time]
        """,
    )
    assert "Nothing could be read for this period." in harvest.crawl("t", exits=1).stderr
    assert harvest.column("SELECT v FROM t ORDER BY time") == [0.91, None, 1.05]


def test_identifiers_that_look_like_numbers(harvest):
    describe(harvest, "station, time", "station:", "parameter:", "time: {type: time}", "value: {type: float}")
    harvest.feed("t", case("12_leading_zeros.csv"))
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
def test_seconds_and_milliseconds_mixed(harvest, unit, counts, times):
    time = f"time: {{from: ts, type: time, format: {unit}, range: [2000-01-01, null]}}"
    describe(harvest, "device, time", "device:", time, "lux: {type: int}")
    harvest.feed("t", case("13_epoch_units.jsonl"))
    assert harvest.counts() == counts
    assert harvest.column("SELECT time FROM t ORDER BY time") == [f"2023-11-14 {time}" for time in times]


def test_one_offset_for_the_whole_response(harvest):
    time = "time: {type: time, zone: utc_offset_seconds}"
    describe(harvest, "time", time, "temperature_2m: {type: float}", top="rows: {zip: hourly}")
    harvest.feed("t", case("14_one_offset.json"))
    assert harvest.rows("SELECT substr(time, 9, 5), temperature_2m FROM t ORDER BY time") == [
        ("28 23", 9.0),
        ("29 00", 8.5),
        ("29 01", None),
        ("29 02", 7.5),
    ]

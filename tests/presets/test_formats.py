"""The presets that describe a format, and no service."""

import json
from datetime import datetime

import pytest
from presets_kit import write_source

from pipelines.pages.page import Page

NUMBER = {"type": "float"}


def read(harvest, preset, *bodies, **keys):
    write_source(harvest, {"preset": preset, "files": "drop/*", **keys})
    return harvest.feed("t", *bodies)


def test_senml_resolves_base_fields_and_keeps_each_kind_of_value(harvest):
    pack = [
        {"bn": "barn:", "bt": 1_700_000_000, "bu": "Cel", "bv": 20, "n": "air", "v": 0.1, "note": "ignored"},
        {"n": "air", "u": "%RH", "v": 40},
        {"n": "air", "t": -0.5, "v": -1},
        {"bn": "gate:", "n": "open", "vb": False},
        {"n": "label", "vs": "north"},
    ]
    assert read(harvest, "senml", json.dumps(pack)).complete
    assert harvest.rows(
        "SELECT name, unit, substr(time, 18, 4), value, bool_value, text_value FROM t ORDER BY 1, 2, 3"
    ) == [
        ("barn:air", "%RH", "20", 60, None, None),
        ("barn:air", "Cel", "19.5", 19, None, None),
        ("barn:air", "Cel", "20", 20.1, None, None),
        ("gate:label", "Cel", "20", None, None, "north"),
        ("gate:open", "Cel", "20", None, 0, None),
    ]


def test_a_small_time_in_senml_counts_from_the_fetch(harvest):
    pack = [{"n": "a", "t": -60, "v": 1}, {"n": "a", "t": 2**28, "v": 2}]
    read(
        harvest,
        "senml",
        Page("http://example.org/", body=json.dumps(pack).encode(), fetched=datetime(2024, 5, 1)),
    )
    assert harvest.column("SELECT time FROM t ORDER BY value") == [
        "2024-04-30 23:59:00",
        "1978-07-04 21:24:16",
    ]


def test_line_protocol_reads_escapes_and_rejects_only_a_broken_line(harvest):
    lines = (
        "# a comment\n"
        'air\\ quality,site=a\\,b,floor=2 co2=412i,note="say \\"hi\\", x=1",ok=t 1700000000123456789\n'
        "air\\ quality,site=c co2= 1700000000000000000\n"
        "air\\ quality,site=c co2=-1.5e1 1700000000000000000\n"
    )
    assert read(harvest, "influx_line", lines).rejected == 1
    rows = harvest.rows("SELECT measurement, time, tags, fields FROM t ORDER BY time")
    assert [(name, time, json.loads(tags), json.loads(fields)) for name, time, tags, fields in rows] == [
        ("air quality", "2023-11-14 22:13:20", {"site": "c"}, {"co2": -15}),
        (
            "air quality",
            "2023-11-14 22:13:20.123456",
            {"site": "a,b", "floor": "2"},
            {"co2": 412, "note": 'say "hi", x=1', "ok": True},
        ),
    ]


def test_a_point_that_comes_again_keeps_the_fields_that_it_does_not_name(harvest):
    for line in ("air,a=1,b=2 co2=400,temp=20", "air,b=2,a=1 temp=21"):
        read(harvest, "influx_line", f"{line} 1700000000000000000\n", columns={"co2": NUMBER, "temp": NUMBER})
    assert harvest.rows("SELECT co2, temp FROM t") == [(400, 21)]


ANNOTATIONS = "#datatype,string,long,dateTime:RFC3339,{},string,string\n#default,_result,,,,,\n"
BLOCK = ANNOTATIONS + ",result,table,_time,_value,_field,site\n,,0,2024-05-01T10:00:00Z,{},{},a\n\n"


def test_each_block_of_annotated_csv_has_its_own_header(harvest):
    text = BLOCK.format("double", 1.5, "temp") + BLOCK.format("string", '"two,\nlines"', "note")
    assert read(harvest, "influx_csv", text).complete
    assert harvest.rows("SELECT field, value, value_text, _flags FROM t ORDER BY field") == [
        ("note", None, "two,\nlines", None),
        ("temp", 1.5, "1.5", None),
    ]


@pytest.mark.parametrize(
    ("preset", "body", "told"),
    [
        ("senml", '[{"n": "a", "t": 1700000000, "v": 1, "scale_": 10}]', '"scale_"'),
        ("senml", '{"error": "no such device"}', "no such device"),
        ("influx_line", "air temp=20 1700000000\nair temp=21 1700000060\n", "rejected"),
        ("influx_line", "<html>Bad Gateway</html>", "no line is line protocol"),
        (
            "influx_csv",
            BLOCK.format("double", 1, "temp") + ",error,reference\n,out of memory,897\n",
            "out of memory",
        ),
    ],
)
def test_a_page_that_would_be_misread_stores_nothing(harvest, preset, body, told):
    assert told in " ".join(read(harvest, preset, body).problems)
    assert harvest.rows("SELECT * FROM t") == []


def test_toa5_has_markers_for_readings_and_not_for_record_numbers(harvest):
    text = (
        '"TOA5","Ridge, north","CR1000","1","Std.31","CPU:met.CR1","5"," Hourly"\r\n'
        '"TIMESTAMP","RECORD","AirT"\r\n"TS","RN","C"\r\n"","","Avg"\r\n'
        '"2024-05-01 22:00:00",7999,"NAN"\r\n"2024-05-01 23:00:00",8000,-7999\r\n'
        '"2024-05-01 24:00:00",0,1.5\r\n"2024-05-02 01:00:00",1,"INF"\r\n'
    )
    assert read(harvest, "toa5", text, columns={"time": {"zone": "+01:00"}, "AirT": NUMBER}).complete
    assert harvest.rows("SELECT DISTINCT station, table_name, _flags FROM t") == [
        ("Ridge, north", "Hourly", None)
    ]
    assert harvest.rows("SELECT substr(time, 9, 5), record, AirT FROM t ORDER BY time") == [
        ("01 21", 7999, None),
        ("01 22", 8000, None),
        ("01 23", 0, 1.5),
        ("02 00", 1, None),
    ]


@pytest.mark.parametrize(
    ("header", "between"), [('"Date Time, GMT-05:00"', " "), ('"Date","Time, GMT-05:00"', ",")]
)
def test_hobo_takes_its_serial_number_and_fixed_offset_from_the_header(harvest, header, between):
    text = (
        f'\ufeff"Plot Title: pond"\n"#",{header},"Temp, °F (LGR S/N: 0123)","Stopped (LGR S/N: 0123)"\n'
        f"1,07/04/21{between}01:00:00 PM,70.5,\n2,07/04/21{between}01:07:12 PM,,Logged\n"
    )
    columns = {"time": {"format": "%m/%d/%y %I:%M:%S %p"}, "temp": {"from": "Temp*", **NUMBER}}
    assert read(harvest, "hobo", text, columns=columns).complete
    assert harvest.rows("SELECT serial, time, temp FROM t ORDER BY time") == [
        ("0123", "2021-07-04 18:00:00", 70.5),
        ("0123", "2021-07-04 18:07:12", None),
    ]

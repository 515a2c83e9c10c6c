import polars as pl
import pytest

from cleaning.cells import clean_column
from cleaning.times import time_from_text, with_times_as_text
from pipelines.source.column import Column

NOON = "2024-03-01 12:00:00"


def outcome(cell, row_zone=None, **keys):
    """Return the time in UTC, or else the flag that explains why there is none."""
    column = Column.model_validate({"type": "time", **keys})
    zone = pl.Series([row_zone]) if row_zone else column.fixed_zone
    clean = clean_column(pl.Series([cell]), column.spec("t", []), zone)
    return clean.flags.item() or str(clean.values.item())


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        ("2024-03-01T12:00:00Z", NOON),
        ("2024-03-01t12:00z", NOON),
        ("2024-03-01 12:00:00 UTC", NOON),
        ("2024-03-01T17:30:00+05:30", NOON),
        ("2024-03-01T07:00:00.000-0500", NOON),
        ("2024-03-01 13:00:00+01", NOON),
        ("2024-03-01 13:00 CET", NOON),
        ("2024-03-01T13:00+01:00[Europe/Berlin]", NOON),
        ("20240301T120000Z", NOON),
        ("2024-03-01T12:00:00.123456789Z", f"{NOON}.123456"),
        ("2024-03-01T12:00:00,5Z", f"{NOON}.500000"),
        ("2024-02-29T24:00Z", "2024-03-01 00:00:00"),
        ("2024-03-01T12:00", "no_zone"),
        ("2024-03-01 12:00 IST", "unknown_zone"),
        ("2024-03-01T24:01Z", "unreadable"),
        ("2023-02-29T00:00Z", "unreadable"),
        ("2024-03-01T１２:00Z", "unreadable"),
        ("2024-03-01 01:00 PM", "unreadable"),
        ("0001-01-01T00:00:00Z", "unreadable"),
        ("01/03/2024", "unreadable"),
    ],
)
def test_iso_8601(cell, time):
    assert outcome(cell) == time


@pytest.mark.parametrize(
    ("pattern", "cell", "time"),
    [
        ("%d.%m.%Y %H:%M", "1.3.2024 12:00", NOON),
        ("%d.%m.%Y %H:%M", "29.02.2024 24:00", "2024-03-01 00:00:00"),
        ("%d.%m.%Y %H:%M", "29.02.2024 24:30", "unreadable"),
        ("%d.%m.%Y %H:%M", "01.03.24 12:00", "unreadable"),
        ("%d.%m.%Y %H:%M", "01.03.2024 12:00:30", "unreadable"),
        ("%m/%d/%y %I:%M %p", "3/1/24 12:00 AM", "2024-03-01 00:00:00"),
        ("%d %B %Y %I%p", "1 March 2024 12pm", NOON),
        ("%b %d, %Y", "MAR 1, 2024", "2024-03-01 00:00:00"),
        ("%Y %m %d %H", "2024 3 1 12", NOON),
        ("%Y%m%d%H", "2024030112", NOON),
        ("%Y%m%d%H", "2024022924", "2024-03-01 00:00:00"),
        ("%Y%m%d%H%M", "202402292400", "2024-03-01 00:00:00"),
        ("%Y%m%d", "2024111", "unreadable"),
        ("%Y %j %H%M", "2024 61 130", "2024-03-01 01:30:00"),
        ("%Y %j %H%M", "2024 61 5", "2024-03-01 00:05:00"),
        ("%Y %j %H%M", "2024 60 2400", "2024-03-01 00:00:00"),
        ("%Y-%m", "2024-03", "2024-03-01 00:00:00"),
        ("%Y", "2024", "2024-01-01 00:00:00"),
        ("%Y年%m月%d日 %H时", "2024年3月1日 12时", NOON),
        ("%Y-%m-%d %H:%M:%S.%f", f"{NOON}.5", f"{NOON}.500000"),
        ("%Y-%m-%d %H:%M:%S,%f", f"{NOON},25", f"{NOON}.250000"),
        ("%Y%m%d%H%M%S%f", "20240301120000250", f"{NOON}.250000"),
        ("%Y-%m-%dT%H:%M:%S%z", "2024-03-01T13:00:00+01:00", NOON),
        ("%Y-%m-%dT%H:%M:%S%z", "2024-03-01T12:00:00Z", NOON),
        ("%Y-%m-%d %H:%M:%S %z %Z", "2024-03-01 20:00:00 +0800 CST", NOON),
        ("%a, %d %b %Y %H:%M:%S %Z", "Fri, 01 Mar 2024 07:00:00 EST", NOON),
        ("%a %b %d %H:%M:%S %Z %Y", "Fri Mar  1 13:00:00 CET 2024", NOON),
        ("%d.%m.%Y %H:%M (%Z)", "01.03.2024 13:00 (CET)", NOON),
        ("epoch_s", "1709294400", NOON),
        ("epoch_s", "1709294400.123", f"{NOON}.123000"),
        ("epoch_s", "1.7092944e9", NOON),
        ("epoch_s", "1709294400000", "unreadable"),
        ("epoch_ms", "1709294400001", f"{NOON}.001000"),
        ("epoch_ns", "1709294400123456789", f"{NOON}.123456"),
        ("epoch", "1709294400000000", NOON),
        ("interval_start", "2024-03-01T12:00Z/2024-03-01T13:00Z", NOON),
        ("interval_start", "2024-03-01T12:00Z/PT1H", NOON),
        ("interval_end", "2024-03-01T11:00Z/2024-03-01T12:00Z", NOON),
        ("interval_end", "2024-03-01T12:00Z", NOON),
    ],
)
def test_formats(pattern, cell, time):
    assert outcome(cell, format=pattern, zone="UTC") == time


@pytest.mark.parametrize(
    ("zone", "hour"),
    [("Europe/Berlin", 10), ("CET", 10), ("+01:00", 11), ("-0500", 17), ("UTC+8", 4), ("utc", 12), ("Z", 12)],
)
def test_declared_zones(zone, hour):
    assert outcome("2024-07-01 12:00", zone=zone) == f"2024-07-01 {hour:02}:00:00"


@pytest.mark.parametrize(
    ("zone", "hour"),
    [("EDT", 16), ("Asia/Tokyo", 3), ("-10800", 15), ("3600", 11), ("0", 12), ("+1000", 2), ("-03", 15)],
)
def test_zones_that_come_with_the_row(zone, hour):
    assert outcome("2024-07-01 12:00", zone) == f"2024-07-01 {hour:02}:00:00"


@pytest.mark.parametrize("zone", ["-300", "120", "2", "BST", "Mars/Olympus"])
def test_an_unclear_zone_is_not_guessed(zone):
    assert outcome("2024-07-01 12:00", zone) == "unknown_zone"


def test_an_abbreviation_can_be_given_its_offset():
    assert outcome("2024-03-01 20:00 CST", zones={"CST": "+08:00"}) == NOON


def test_a_written_offset_beats_the_columns_zone():
    assert outcome("2024-03-01T12:00Z", zone="Asia/Tokyo") == NOON
    assert outcome("1709294400", format="epoch_s", zone="Asia/Tokyo") == NOON


def test_a_time_that_a_clock_change_skipped():
    assert outcome("2024-03-31 02:30", zone="Europe/Berlin") == "skipped_hour"


def test_times_have_ranges():
    ends = ["2000-01-01", "2024-03-01T13:00+01:00"]
    cells = ("1970-01-01T00:00Z", "2024-03-01T12:00Z", "2024-03-01T12:01Z")
    assert [outcome(cell, range=ends) for cell in cells] == ["out_of_range", NOON, "out_of_range"]


@pytest.mark.parametrize("repeats", [0, 1, 1_000])
def test_times_are_written_alike_however_often_they_come(repeats):
    texts = ["0001-01-01 00:00:00", None, "2025-03-01 09:00:00.250000", "9999-12-31 23:59:59"] * repeats
    rows = pl.DataFrame({"text": texts}, {"text": pl.String}).with_columns(
        time=time_from_text(pl.col("text"))
    )
    assert with_times_as_text(rows).rows() == [(text, text) for text in texts]

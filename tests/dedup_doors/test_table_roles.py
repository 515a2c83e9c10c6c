"""Readings are told from records, and row ids from the names of things."""

import random
from datetime import datetime, timedelta
from uuid import UUID

import polars as pl
import pytest
from doors_kit import PEOPLE, people
from kit.needs import public_data

from cleaning.dedup.roles import looks_like_readings, row_id_columns
from gleanery.matching.columns import flattened, named
from pipelines.formats.readers.model import Hints
from pipelines.formats.whole_table import read_whole

dice = random.Random(1)
ROWS = range(PEOPLE)
TIMES = [datetime(2025, 3, 1) + timedelta(minutes=97 * n) for n in ROWS]
NAMES, STREETS = (people()[name].head(PEOPLE) for name in ("name", "street"))
CODES = [f"sensor-{n:04}" for n in ROWS]


def floats():
    return [round(dice.uniform(0, 90), 2) for _ in ROWS]


def words(*choices):
    return dice.choices(choices, k=PEOPLE)


def written(form):
    return [time.strftime(form) for time in TIMES]


FORMS = [
    "%Y-%m-%dT%H:%M:%SZ",
    "%d.%m.%Y %H:%M",
    "%m/%d/%y %I:%M %p",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%Y%m%d%H%M",
]
READINGS = {
    **{
        form: {"when": written(form), "device": words("a", "b"), "unit": words("C"), "v": floats()}
        for form in FORMS
    },
    "typed": {"t": TIMES, "device": CODES, "v": floats()},
    "epoch": {
        "ts": [int(t.timestamp() * 1000) for t in TIMES],
        "node": CODES,
        "state": words("ok"),
        "v": floats(),
    },
    "parts": {
        "year": written("%Y"),
        "month": written("%m"),
        "day": written("%d"),
        "site": NAMES,
        "v": floats(),
    },
    "commas and units": {"at": TIMES, "site": CODES, "v": [f"{v} °C".replace(".", ",") for v in floats()]},
    "nested": {"at": TIMES, "data": [{"temp": v, "hum": v} for v in floats()]},
    "with a remark": {"at": TIMES, "temperature": floats(), "remark": STREETS},
    "track": {"at": TIMES, "truck": words("a", "b"), "lat": floats(), "lon": floats()},
    "door": {"at": TIMES, "door": words("front", "back"), "state": words("open", "shut")},
    "fleet": {"at": TIMES, "truck": CODES, "lat": floats(), "lon": floats()},
    "named series": {"name": [f"Pier {n % 10}" for n in ROWS], "at": TIMES, "value": floats()},
    "units line": {"at": ["UTC", *written("%F %R")[:3]], "v": ["cubic feet", "1", "2", "3"]},
    "sizes": {"length": floats(), "width": floats(), "species": words("oak", "ash")},
    "one each": {"device": CODES, "temp": floats()},
    "counter": {"step": list(ROWS), "mode": words("idle", "run"), "x": floats()},
    "numbers": {"x": floats(), "y": floats()},
    "lines": {"text": [f"{time} {value}" for time, value in zip(TIMES, floats(), strict=True)]},
}
RECORDS = {
    "comments": {"created_at": TIMES, "user": words("ann", "bob"), "comment": STREETS, "score": floats()},
    "stations": {
        "station": NAMES,
        "lat": floats(),
        "lon": floats(),
        "elevation": floats(),
        "created_at": TIMES,
    },
    "sensors": {"sensor_id": CODES, "model": words("DHT22", "SDS011"), "lat": floats(), "installed": TIMES},
    "products": {
        "name": NAMES,
        "price": floats(),
        "weight": floats(),
        "stock": floats(),
        "created_at": TIMES,
    },
    "people": people().head(PEOPLE).with_columns(dob=pl.Series(written("%Y-%m-%d"))),
    "songs": {"title": NAMES, "release_date": written("%F"), "energy": floats(), "tempo": floats()},
    "lamps": {"product": NAMES, "power": floats(), "voltage": floats(), "created_at": TIMES},
    "posts": {"text": STREETS, "time": TIMES, **{name: floats() for name in "abcd"}},
    "docks": {"station_name": NAMES, "opened": written("%F"), "docks": floats()},
    "customers": {"surname": words("Li", "Ng"), "signup": written("%F"), "balance": floats()},
    "addresses": {"text": STREETS},
}


@pytest.mark.parametrize("name", [*READINGS, *RECORDS])
def test_readings_are_told_from_records(name):
    assert bool(looks_like_readings(pl.DataFrame((READINGS | RECORDS)[name]))) == (name in READINGS)


@pytest.mark.parametrize(
    "pattern",
    [
        "series/*",
        "hobo/*",
        "influxdb/*.csv",
        "ndbc/*",
        "senml/*",
        "sensor_community/*.csv*",
        "thingspeak/*.csv",
        "things_stack/soil*",
    ],
)
def test_public_series_are_readings(pattern):
    paths = sorted(public_data("iot/data").glob(pattern))
    assert paths
    assert [path.name for path in paths if not looks_like_readings(_compared(path))] == []


@pytest.mark.parametrize("folder", ["dedup", "deepweb"])
def test_public_records_are_not(folder):
    paths = [path for path in public_data(folder).glob("*.csv*") if "truth" not in path.name]
    tables = [_compared(path) for path in paths]
    assert {(looks_like_readings(rows), *row_id_columns(rows)) for rows in tables} == {(None, "id")}


@pytest.mark.parametrize(
    ("name", "values", "is_row_id"),
    [
        ("ID", [3, 1, 2], True),
        ("Unnamed: 0", ["0", "1", "2"], True),
        ("", [0.0, 1.0], True),
        ("rec_id", ["rec-1-org", "rec-1-dup-0"], True),
        ("recordId", ["a1", "b1"], True),
        ("uuid", [str(UUID(int=n)) for n in range(3)], True),
        ("id", ["sensor-0001", "sensor-0002"], False),
        ("sensor_id", [1, 2, 3], False),
        ("id", [1, 2, 2], False),
        ("id", [" 1", "2 ", "3", "4", "5", "Total"], True),
        ("id", [1, None], False),
    ],
)
def test_row_ids(name, values, is_row_id):
    assert row_id_columns(pl.DataFrame({name: values, "x": "x"})) == [name] * is_row_id


def _compared(path):
    table = read_whole(path, Hints())
    return named(*flattened(table.rows, table.header))

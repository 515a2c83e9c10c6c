"""Real sensor series from ../shared/iot/data, read as a source file would read them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from pipelines.batches.cleaner import Cleaner
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.source.model import Source


class Sample(NamedTuple):
    name: str
    path: str
    time: dict[str, Any]
    fields: list[str]
    keys: dict[str, Any] = {}  # noqa: RUF012
    column: dict[str, Any] = {}  # noqa: RUF012


_NDBC = {"from": ["#YY", "MM", "DD", "hh", "mm"], "format": "%Y %m %d %H %M"}
SAMPLES = [
    Sample(
        "NDBC buoy",
        "ndbc/tplm2_2021.txt",
        _NDBC,
        ["WSPD", "PRES", "ATMP", "WTMP"],
        {"missing": ["99", "999", "9999"]},
    ),
    Sample("machine", "series/machine_temperature_system_failure.csv", {"from": "timestamp"}, ["value"]),
    Sample(
        "Metro weather",
        "series/Metro_Interstate_Traffic_Volume.csv.xz",
        {"from": "date_time"},
        ["temp", "rain_1h", "traffic_volume"],
    ),
    Sample(
        "HOBO",
        "hobo/20024338_no_zone.txt",
        {"from": "Date Time", "format": "%d.%m.%Y %H:%M:%S"},
        ["Temp*", "RH*"],
    ),
    Sample(
        "Home Assistant",
        "home_assistant/history_power.json.xz",
        {"from": "last_changed"},
        ["state"],
        {"rows": "[][]"},
    ),
    Sample("office", "series/occupancy_datatraining.txt", {"from": "date"}, ["Temperature", "Light", "CO2"]),
    Sample(
        "air quality",
        "series/AirQualityUCI.csv",
        {"from": ["Date", "Time"], "format": "%d/%m/%Y %H.%M.%S"},
        ["CO(GT)", "T"],
        {"missing": ["-200"]},
        {"fix": "decimal_comma"},
    ),
    Sample("tide gauge", "coops/water_level_9447130.json", {"from": "t"}, ["v"], {"rows": "data"}),
]


def real_series(folder: Path) -> Iterator[tuple[str, pl.DataFrame]]:
    """Yield each one's name, and its `time` and `value` in order."""
    for sample in SAMPLES:
        columns = {
            f"v{at}": {"from": field, "type": "float", **sample.column}
            for at, field in enumerate(sample.fields)
        }
        time = {"type": "time", "zone": "UTC", **sample.time}
        source = Source.model_validate({"columns": {"time": time, **columns}, "key": "time", **sample.keys})
        page = Page(sample.path, body=(folder / sample.path).read_bytes(), kind="file")
        batch = Cleaner(source).clean([Reader(source).read(page)])
        assert batch and batch.rows is not None and batch.rows.height, sample.path
        rows = batch.rows.unique("time", keep="last").sort("time")
        for name, field in zip(columns, sample.fields, strict=True):
            yield f"{sample.name}, {field.rstrip('*')}", rows.select("time", value=name)

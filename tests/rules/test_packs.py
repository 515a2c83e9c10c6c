"""The shipped packs: sound, documented, sharp on impossible readings and quiet on real ones."""

import json
import lzma
import re
from collections import Counter
from pathlib import Path

import pytest
import yaml
from kit.needs import public_data

from cleaning.units import are_one_unit
from pipelines.items.preview import preview_of
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.rules.use import PACKS, pack_names
from pipelines.source.folder import Folder

MANUAL = Path(__file__).parents[2] / "docs/rules.md"
# For each pack, a row that passes, and by rule the cells that break it and no other.
CASES = {
    "general": (
        "latitude=51 longitude=0 battery_percent=100 minimum=1 mean=1 maximum=3",
        "latitude: latitude=91; longitude: longitude=-181; no_fix: latitude=0; extremes: minimum=4; "
        "battery_percent: battery_percent=101; mean: mean=0; "
        "period: start_time=2025-01-02T00:00Z end_time=2025-01-01T00:00Z",
    ),
    "weather": (
        "temperature=10.1 dew_point=10.3 humidity=100 wind_speed=5.2 wind_gust=5.1 temperature_max=12",
        "temperature: temperature=-99; dew_point: dew_point=999; humidity: humidity=120; "
        "pressure: pressure=101325; temperature_min: temperature_min=99; "
        "temperature_max: temperature_max=99; wind_speed: wind_speed=999; "
        "sea_level_pressure: sea_level_pressure=0; wind_gust: wind_gust=-1; "
        "wind_direction: wind_direction=361; precipitation: precipitation=-1; "
        "solar_radiation: solar_radiation=3000; min_at_most_max: temperature_min=13; "
        "dew_point_at_most_temperature: dew_point=10.4; gust_at_least_wind: wind_gust=5",
    ),
    "air_quality": (
        "pm1=10 pm25=11 pm10=10 o3=-2 no2=30 nox=20 co2=420",
        "pm1: pm1=-99; pm25: pm25=65535; pm10: pm10=-99; o3: o3=-200; no2: no2=-200; nox: nox=-200; "
        "so2: so2=-200; co: co=-200; co2: co2=0; pm25_at_most_pm10: pm25=20; pm1_at_most_pm25: pm1=20; "
        "no2_at_most_nox: no2=90",
    ),
    "water": (
        "water_temperature=-1.8 salinity=35 ph=8 nitrate=1 total_nitrogen=1",
        "temperature: water_temperature=-9; ph: ph=15; dissolved_oxygen: dissolved_oxygen=99; "
        "salinity: salinity=-1; oxygen_saturation: oxygen_saturation=999; conductivity: conductivity=-1; "
        "turbidity: turbidity=-9; nitrate: nitrate=-1; total_nitrogen: total_nitrogen=-1; "
        "not_frozen: salinity=0; nitrate_at_most_total: nitrate=2",
    ),
    "energy_meters": (
        "voltage=230 current=4 frequency=60 power=-900 apparent_power=920 reactive_power=190",
        "voltage: voltage=-1; frequency: frequency=500; power_factor: power_factor=98; energy: energy=-1; "
        "apparent_power: apparent_power=-1; energy_export: energy_export=-1; "
        "power_at_most_apparent: power=2000; reactive_at_most_apparent: reactive_power=2000; "
        "power_within_supply: current=0",
    ),
}
REAL = {
    "ndbc/tplm2_2021.txt": (
        "rules: [weather, water]",
        "temperature=ATMP:999 dew_point=DEWP:999 wind_speed=WSPD:99 wind_gust=GST:99 wind_direction=WDIR:999 "
        "sea_level_pressure=PRES:9999 water_temperature=WTMP:999",
        {},
    ),
    "series/AirQualityUCI.csv": (
        "rules: [weather, air_quality]\nmissing: -200",
        "co=CO(GT) no2=NO2(GT) nox=NOx(GT) temperature=T humidity=RH",
        {},
    ),
    "series/occupancy_datatraining.txt": ("rules: [weather, air_quality]", "temperature humidity co2", {}),
    "hobo/20024354_fixed_offset.csv": ("rules: weather", "temperature=Temp* humidity=RH*", {}),
    "toa5/promice_slim_table.dat": (
        "rules: weather\nmissing: [NAN, 7999, -7999]",
        "temperature=Temperature_Avg humidity=RelativeHumidity_Avg pressure=AirPressure_Avg "
        "wind_speed=WindSpeed wind_direction=WindDirection",
        {},
    ),
    "usgs/iv_03401385.rdb": (
        "rules: water",
        "water_temperature=03_00010 dissolved_oxygen=04_00300 ph=05_00400 "
        "conductivity=06_00095 turbidity=07_63680",
        {},
    ),
    # Ten of its hours have 0 K.
    "series/Metro_Interstate_Traffic_Volume.csv.xz": (
        "rules: weather",
        "temperature=temp precipitation=rain_1h",
        {"weather.temperature": 10},
    ),
}


def failures(harvest, keys, columns, body):
    """Return the rules that each row fails."""
    harvest.source("s", f"files: d\n{keys}\ncolumns: {json.dumps(columns)}")
    source = Folder(harvest.path).load("s").with_rules(harvest.database).source
    page = preview_of(Reader(source.each_part[0]).read(Page("http://example.org", body=body)), source)
    assert not page.problem and page.rows.height
    return [set(re.findall(r"\((.*?)\)", flags or "")) for flags in page.rows["_flags"]]


def cells(text):
    return dict(pair.split("=") for pair in text.split())


@pytest.mark.parametrize("name", pack_names())
def test_each_rule_flags_what_it_should_and_is_in_the_manual(harvest, name):
    pack, (sound, faults) = yaml.safe_load((PACKS / f"{name}.yml").read_text()), CASES[name]
    broken = dict(case.strip().split(": ") for case in faults.split(";"))
    assert {f"{name}.{id}" for id in broken} == {rule["id"] for rule in pack["rules"] if rule["about"]}
    columns = {
        c: {"type": "time" if c.endswith("_time") else "float", "optional": True} for c in pack["columns"]
    }
    rows = json.dumps([cells(f"{sound} {fault}") for fault in ("", *broken.values())]).encode()
    assert failures(harvest, f"rules: {name}", columns, rows) == [set(), *({f"{name}.{id}"} for id in broken)]
    section = MANUAL.read_text().partition(f"### {name}\n")[2].partition("\n#")[0]
    assert [word for word in (*broken, *columns) if f"`{word}`" not in section] == []


@pytest.mark.parametrize("sample", REAL)
def test_real_series_have_only_their_known_faults(harvest, sample):
    keys, fields, faults = REAL[sample]
    body, columns = public_data(f"iot/data/{sample}").read_bytes(), {}
    for name, field, marker in re.findall(r"(\w+)=?([^\s:]*):?(\S*)", fields):
        columns[name] = {"from": field or name, "type": "float", "missing": [marker] if marker else []}
        columns[name] |= {"fix": "decimal_comma"} if "UCI" in sample else {}
        columns[name] |= {"unit": {"from": "K", "to": "degC"}} if field == "temp" else {}
    found = failures(harvest, keys, columns, lzma.decompress(body) if sample.endswith("xz") else body)
    assert Counter(rule for rules in found for rule in rules) == faults


@pytest.mark.parametrize(
    ("first", "second", "are_one"),
    [
        *(
            (*pair.split(), True)
            for pair in ("°C degC", "mb hPa", "µg/m³ ug/m3", "%RH %", "degT deg", "ntu NTU")
        ),
        *(
            (*pair.split(), False)
            for pair in ("K degC", "kW W", "mW MW", "ppm ppb", "knots m/s", "furlongish mm")
        ),
    ],
)
def test_units_are_told_apart_by_meaning(first, second, are_one):
    assert are_one_unit(first, second) == are_one

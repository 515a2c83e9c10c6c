"""Each recording is recognised, and its preset gives the figures that were published with it."""

import json
from datetime import datetime

import pytest
from kit.needs import public_data
from presets_kit import crawl, write_source

from pipelines.drafting.fitting.fit import fitting_preset
from pipelines.formats.unpack import unpack
from pipelines.pages.page import Page
from pipelines.presets.overlay import with_preset
from pipelines.source.folder import Folder
from pipelines.source.recipe import page_recipe

DISCHARGE = "iif(parameter = '00060', value, NULL)"
PM10 = "iif(title = 'PM10', value, NULL)"
# By recording: its preset, and the SQL for its device and for the field whose count and sum are known.
RECORDINGS = {
    "thingspeak/channel_86945_feeds.json": ("thingspeak", "channel", "field1"),
    "thingspeak/channel_204504_feeds.json": ("thingspeak", "channel", "field2"),
    "thingspeak/feed_export.csv": ("thingspeak_csv", "1", "field1"),
    "sensorthings/bgs_observations_page.json": ("sensorthings", "1", "result"),
    "sensorthings/observations_next_link.json": ("sensorthings", "1", None),
    "sensorthings/data_array.json": ("sensorthings_array", "1", "result"),
    "opensensemap/box.json": ("opensensemap_box", "box", PM10),
    "opensensemap/boxes.json": ("opensensemap_boxes", "box", PM10),
    "sensor_community/live.json": ("sensor_community", "sensor", "P1"),
    "sensor_community/2022-01-01_dht22_sensor_3660.csv": (
        "sensor_community_archive",
        "sensor",
        "temperature",
    ),
    "sensor_community/2022-01-02_dht22_sensor_3660.csv.gz": (
        "sensor_community_archive",
        "sensor",
        "temperature",
    ),
    "usgs/iv_two_sites.json": ("usgs", "site", DISCHARGE),
    "usgs/iv_autumn_dst.json": ("usgs", "site", DISCHARGE),
    "usgs/iv_flags_and_ice.json": ("usgs", "site", DISCHARGE),
    "usgs/iv_03401385.rdb": ("usgs_rdb", "site", "value"),
    "usgs/ogc_continuous.json": ("usgs_ogc", "site", "iif(parameter = '00010', value, NULL)"),
    "ndbc/tplm2_realtime2.txt": ("ndbc", "1", "ATMP"),
    "ndbc/tplm2_2022_07.txt": ("ndbc", "1", "ATMP"),
    "ndbc/tplm2_2021.txt": ("ndbc", "1", "WDIR"),
    "coops/water_level_9447130.json": ("coops", "station", "value"),
    "things_stack/soil_uplinks.jsonl": ("things_stack", "device", "value"),
    "things_stack/docs_example.jsonl": ("things_stack", "device", "f_cnt"),
    "home_assistant/history_power.json.xz": ("home_assistant", "entity", "value"),
    "open_meteo/archive_hourly.json": ("open_meteo", "latitude", "temperature_2m"),
    "open_meteo/forecast.json": ("open_meteo", "latitude", "temperature_2m"),
    "openaq/sensor_3_measurements.json": ("openaq", "1", "value"),
    "openaq/sensor_3_limit_5.json": ("openaq", "1", "value"),
    "purpleair/sensors_fields_data.json": ("purpleair", "sensor", "latitude"),
    "purpleair/one_sensor.json": ("purpleair_sensor", "sensor", "value"),
    "senml/pack_base_unit.json": ("senml", "device", "iif(unit = '%RH', value, NULL)"),
    "senml/pack_negative_offsets.json": ("senml", "device", "iif(unit = 'A', value, NULL)"),
    "influxdb/air_sensors.lp": ("influx_line", "tags", "temperature"),
    "influxdb/annotated_two_tables.csv": ("influx_csv", "tags", "iif(field = 'value', value, NULL)"),
    "prometheus/range_simple.json": ("prometheus", "labels", "value"),
    "prometheus/range_nan.json": ("prometheus", "labels", "value"),
    "toa5/promice_slim_table.dat": ("toa5", "station", "Temperature_Avg"),
    "toa5/cbay_met_1hr.dat": ("toa5", "station", "CO2_Avg"),
    "hobo/20024354_fixed_offset.csv": ("hobo", "serial", "value"),
    "hobo/20024338_no_zone.txt": ("hobo", "serial", "value"),
}
# A process for each would take too long. These are the formats that no stand-in serves.
CRAWLED = ("senml/pack_base_unit.json", "influxdb/annotated_two_tables.csv", "toa5/cbay_met_1hr.dat")
NUMBER, IN_UTC = {"type": "float"}, {"time": {"zone": "UTC"}}
# What no preset can know: a zone or date order that the data does not name, and the user's own fields.
COLUMNS = {
    "usgs/iv_03401385.rdb": {"value": {"from": "03_00010", **NUMBER}},
    "coops/water_level_9447130.json": IN_UTC,
    "things_stack/soil_uplinks.jsonl": {
        "value": {
            "from": "uplink_message.decoded_payload.temp_SOIL",
            "fix": {"pattern": " °C", "to": ""},
            **NUMBER,
        }
    },
    "open_meteo/archive_hourly.json": {"temperature_2m": NUMBER},
    "open_meteo/forecast.json": {"temperature_2m": NUMBER},
    "purpleair/sensors_fields_data.json": {"latitude": NUMBER},
    "purpleair/one_sensor.json": {"value": {"from": "pm2.5", **NUMBER}},
    "influxdb/air_sensors.lp": {"temperature": NUMBER},
    "toa5/promice_slim_table.dat": IN_UTC | {"Temperature_Avg": NUMBER},
    "toa5/cbay_met_1hr.dat": IN_UTC | {"CO2_Avg": NUMBER},
    "hobo/20024354_fixed_offset.csv": {
        "time": {"format": "%y.%m.%d %H:%M:%S"},
        "value": {"from": "Temp*", **NUMBER},
    },
    "hobo/20024338_no_zone.txt": {
        "time": {"format": "%d.%m.%Y %H:%M:%S", "zone": "UTC"},
        "value": {"from": "Temp*", **NUMBER},
    },
}


def text_of(path):
    return unpack(path.read_bytes())[0].data.decode()


def describe(harvest, recording, origin, *, is_file):
    fit = fitting_preset(origin, is_file, text_of(public_data(f"iot/data/{recording}")))
    assert (fit.preset, fit.keys["files" if is_file else "url"]) == (RECORDINGS[recording][0], origin)
    # Some recordings link to their real servers.
    assert "next" not in with_preset({"preset": fit.preset, **fit.keys})
    columns = fit.keys.get("columns", {})
    for name, keys in COLUMNS.get(recording, {}).items():
        columns[name] = columns.get(name, {}) | keys
    write_source(harvest, {"preset": fit.preset, **fit.keys, "columns": columns})
    return page_recipe(Folder(harvest.path).load("t").source)


@pytest.mark.parametrize("recording", RECORDINGS)
def test_a_recording_gives_its_figures_and_is_read_the_same_way_at_an_address(harvest, recording):
    path = public_data(f"iot/data/{recording}")
    at_an_address = describe(harvest, recording, f"http://example.org/{recording}", is_file=False)
    assert describe(harvest, recording, str(path), is_file=True) == at_an_address
    assert harvest.feed("t", Page(str(path), body=path.read_bytes(), kind="file")).complete
    assert_figures(harvest, recording)


@pytest.mark.parametrize("recording", CRAWLED)
def test_a_crawled_recording_gives_its_figures(harvest, site, recording):
    site[f"/{recording}"] = public_data(f"iot/data/{recording}").read_bytes()
    describe(harvest, recording, f"{site.url}/{recording}", is_file=False)
    crawl(harvest)
    assert_figures(harvest, recording)


def assert_figures(harvest, recording):
    _, device, field = RECORDINGS[recording]
    answer = json.loads(public_data("iot/answers.json").read_bytes())[f"data/{recording}"]
    assert harvest.rows(f"SELECT count(*), count(DISTINCT {device}), count(_flags) FROM t") == [
        (answer["rows"], answer["devices"], 0)
    ]
    moments = harvest.rows(f"SELECT DISTINCT time, {device} FROM t WHERE time NOT NULL ORDER BY time")
    assert len(moments) == answer["distinct_device_times"]
    for (time, _), end in ((moments[0], "first_utc"), (moments[-1], "last_utc")):
        assert datetime.fromisoformat(f"{time}Z") == datetime.fromisoformat(answer[end])
    if check := answer["check"]:
        figures = harvest.rows(f"SELECT count({field}), total({field}) FROM t")
        assert figures == [(check["count"], pytest.approx(check["sum"]))]


def test_no_preset_claims_the_other_recordings():
    data = public_data("iot/data")
    others = [path for path in data.glob("*/*") if path.relative_to(data).as_posix() not in RECORDINGS]
    assert others
    texts = {path: unpack(path.read_bytes())[0].data.decode(errors="replace") for path in others}
    assert [path.name for path, text in texts.items() if fitting_preset(str(path), True, text)] == []

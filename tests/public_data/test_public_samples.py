"""Recorded responses and files of real services give the figures published with them."""

import json
from datetime import datetime
from pathlib import Path

import pytest
from kit.needs import public_data

from pipelines.pages.page import Page

SOURCES = Path(__file__).with_name("sources")
DISCHARGE = "iif(parameter = '00060', value, NULL)"
PM10 = "iif(title = 'PM10', value, NULL)"

# Sample, source file, and the SQL for the field whose count and sum are known.
CRAWLED = [
    ("thingspeak/channel_86945_feeds.json", "thingspeak", "field1"),
    ("sensorthings/bgs_observations_page.json", "sensorthings", "result"),
    ("sensor_community/live.json", "sensor_community", "P1"),
    ("usgs/iv_two_sites.json", "usgs", DISCHARGE),
    ("open_meteo/archive_hourly.json", "open_meteo", "value"),
    ("purpleair/sensors_fields_data.json", "purpleair", "value"),
    ("html/ioc_tide_gauge.html", "tide_gauge", "value"),
    ("html/usace_river_gauge.html", "river_gauge", "value"),
    ("series/AirQualityUCI.csv", "air_quality", "value"),
]
FED = [
    ("thingspeak/channel_204504_feeds.json", "thingspeak", "field2"),
    ("thingspeak/feed_export.csv", "thingspeak_csv", "field1"),
    ("sensorthings/observations_next_link.json", "sensorthings", None),
    ("sensorthings/data_array.json", "sensorthings_array", "result"),
    ("opensensemap/box.json", "opensensemap_box", PM10),
    ("opensensemap/boxes.json", "opensensemap", PM10),
    ("sensor_community/2022-01-01_dht22_sensor_3660.csv", "sensor_community_csv", "temperature"),
    ("sensor_community/2022-01-02_dht22_sensor_3660.csv.gz", "sensor_community_csv", "temperature"),
    ("usgs/iv_autumn_dst.json", "usgs", DISCHARGE),
    ("usgs/iv_flags_and_ice.json", "usgs", DISCHARGE),
    ("usgs/iv_03401385.rdb", "usgs_rdb", "value"),
    ("usgs/ogc_continuous.json", "usgs_ogc", "iif(parameter = '00010', value, NULL)"),
    ("ndbc/tplm2_realtime2.txt", "ndbc", "ATMP"),
    ("ndbc/tplm2_2022_07.txt", "ndbc", "ATMP"),
    ("ndbc/tplm2_2021.txt", "ndbc", "WDIR"),
    ("coops/water_level_9447130.json", "coops", "value"),
    ("things_stack/soil_uplinks.jsonl", "things_stack", "value"),
    ("things_stack/docs_example.jsonl", "things_stack", "f_cnt"),
    ("home_assistant/history_power.json.xz", "home_assistant", "value"),
    ("open_meteo/forecast.json", "open_meteo", "value"),
    ("openaq/sensor_3_measurements.json", "openaq", "value"),
    ("openaq/sensor_3_limit_5.json", "openaq", "value"),
    ("purpleair/one_sensor.json", "purpleair_sensor", "value"),
    ("influxdb/air_sensors.lp", "influx_lines", "value"),
    ("influxdb/annotated_two_tables.csv", "influx_csv", "iif(field = 'value', value, NULL)"),
    ("prometheus/range_simple.json", "prometheus", "value"),
    ("prometheus/range_nan.json", "prometheus", "value"),
    ("toa5/promice_slim_table.dat", "toa5_promice", "value"),
    ("toa5/cbay_met_1hr.dat", "toa5_cbay", "value"),
    ("hobo/20024354_fixed_offset.csv", "hobo_offset", "value"),
    ("hobo/20024338_no_zone.txt", "hobo", "value"),
    ("series/occupancy_datatraining.txt", "occupancy", "value"),
    ("series/occupancy_datatest.txt", "occupancy", "value"),
    ("series/machine_temperature_system_failure.csv", "machine", "value"),
    ("series/ai4i2020.csv", "ai4i", "value"),
]
METRO = "series/Metro_Interstate_Traffic_Volume.csv.xz"


def body_of(sample):
    return public_data(f"iot/data/{sample}").read_bytes()


def describe(harvest, source, url):
    harvest.source("t", f"url: {url}\n{(SOURCES / f'{source}.yml').read_text(encoding='utf-8')}")


def crawl(harvest, site, sample, source):
    site[f"/{sample}"] = body_of(sample)
    describe(harvest, source, f"{site.url}/{sample}")
    harvest.crawl("t")


def feed(harvest, sample, source):
    url = f"http://example.org/{sample}"
    describe(harvest, source, url)
    return harvest.feed("t", Page(url, body=body_of(sample)))


def assert_figures(harvest, sample, field):
    answer = json.loads(public_data("iot/answers.json").read_bytes())[f"data/{sample}"]
    assert harvest.counts() == (answer["rows"], answer["rows"], 0, 0, 0)
    assert harvest.column("SELECT DISTINCT _flags FROM t") == [None]
    has_device = "device" in harvest.column("SELECT name FROM pragma_table_info('t')")
    device = "device" if has_device else "1"
    assert harvest.column(f"SELECT count(DISTINCT {device}) FROM t") == [answer["devices"]]
    if answer["first_utc"]:
        times = harvest.rows(f"SELECT DISTINCT time, {device} FROM t WHERE time NOT NULL ORDER BY time")
        assert len(times) == answer["distinct_device_times"]
        for (time, _), end in ((times[0], "first_utc"), (times[-1], "last_utc")):
            assert datetime.fromisoformat(f"{time}Z") == datetime.fromisoformat(answer[end])
    if check := answer["check"]:
        figures = harvest.rows(f"SELECT count({field}), total({field}) FROM t")
        assert figures == [(check["count"], pytest.approx(check["sum"]))]


@pytest.mark.parametrize(("sample", "source", "field"), CRAWLED, ids=[case[0] for case in CRAWLED])
def test_a_crawled_sample_gives_its_figures(harvest, site, sample, source, field):
    crawl(harvest, site, sample, source)
    assert_figures(harvest, sample, field)


@pytest.mark.parametrize(("sample", "source", "field"), FED, ids=[case[0] for case in FED])
def test_a_sample_gives_its_figures(harvest, sample, source, field):
    assert feed(harvest, sample, source).problems == ()
    assert_figures(harvest, sample, field)


def test_metro_traffic_has_one_row_per_hour(harvest, site):
    crawl(harvest, site, METRO, "metro")
    assert harvest.rows("SELECT count(*), sum(volume), min(time), max(time) FROM t") == [
        (40_575, 133_518_143, "2012-10-02 14:00:00", "2018-10-01 04:00:00")
    ]
    seen, stored, duplicates, revised, rejected = harvest.counts()
    assert (seen, stored, duplicates + revised, rejected) == (48_204, 40_575, 7_629, 0)


def test_metro_traffic_with_only_time_and_volume(harvest):
    assert feed(harvest, METRO, "metro_volume").complete
    assert harvest.rows("SELECT count(*), sum(volume) FROM t") == [(40_575, 133_518_143)]
    assert harvest.counts() == (48_204, 40_575, 7_629, 0, 0)


@pytest.mark.parametrize(
    ("sample", "source", "message"),
    [
        ("coops/error_under_http_200.json", "coops", "No data was found"),
        ("purpleair/error_invalid_key.json", "purpleair", "The provided api_key was not valid"),
    ],
)
def test_an_error_body_is_reported_in_the_servers_words(harvest, sample, source, message):
    describe(harvest, source, "http://example.org/")
    report = harvest.feed("t", Page("http://example.org/", body=body_of(sample), content_type="text/html"))
    assert (report.status, report.seen) == ("incomplete", 0)
    assert message in report.problems[0]

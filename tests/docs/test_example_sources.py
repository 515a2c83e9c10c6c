"""The files in sources/ read recorded answers of their services."""

import re
from urllib.parse import urlsplit

import pytest
from kit import needs
from manual import ROOT

import gleanery

# The recording, and a question whose answer is known from it.
RECORDED = {
    "weather": (
        "open_meteo/forecast.json",
        "SELECT count(*), min(time), round(sum(temp_c), 1) FROM weather WHERE city = 'Lisbon'",
        (168, "2023-10-25 03:00:00", 4076.2),
    ),
    "river": (
        "usgs/iv_two_sites.json",
        "SELECT count(*), min(site), min(time), sum(value) FROM river WHERE parameter = '00060'",
        (10, "01491000", "2019-02-14 05:00:00", 7197.0),
    ),
    "buoy": (
        "ndbc/tplm2_realtime2.txt",
        "SELECT count(*), min(time), round(sum(air_c), 1) FROM buoy WHERE station = 'TPLM2'",
        (1094, "2022-06-29 00:00:00", 28258.4),
    ),
}


def test_the_repository_is_a_harvest_folder():
    assert set(gleanery.check(folder=ROOT)) >= set(RECORDED)


@pytest.mark.parametrize("name", RECORDED)
def test_an_example_reads_its_recording(name, harvest, site):
    recording, sql, answer = RECORDED[name]
    text = (ROOT / f"sources/{name}.yml").read_text()
    url = urlsplit(re.search(r"^url: (\S+)", text, re.MULTILINE)[1])
    site[url.path.format(station="TPLM2")] = needs.public_data(f"iot/data/{recording}").read_bytes()
    harvest.source(name, text.replace(f"https://{url.netloc}", site.url))
    harvest.crawl(name)
    assert harvest.rows(sql) == [answer]
    assert harvest.rows(f"SELECT * FROM {name} WHERE _flags IS NOT NULL") == []

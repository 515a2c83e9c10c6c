"""From a service's own address to the keys with which its preset asks the same. Nothing is fetched here."""

import json

import pytest
from kit.feed import NOW, iso

from pipelines.drafting.fitting.fit import fitting_preset

FEED = {"channel": {"id": 9}, "feeds": [{"entry_id": 1, "created_at": "2024-05-01T10:00:00Z"}]}
OBSERVATIONS = {"value": [{"@iot.id": 1, "phenomenonTime": "2024-05-01T10:00:00Z", "result": 1}]}
LEVELS = {"metadata": {"id": "1", "lat": "0"}, "data": [{"t": "2024-05-01 10:00", "v": "1"}]}
STATES = [[{"entity_id": "sensor.a", "state": "1", "last_changed": iso(NOW)}]]
HOST, DATASTREAM = "https://example.org", "/v1.1/Datastreams(7)/Observations"
TIDES = "/api/prod/datagetter?station=1&product=water_level&datum=MLLW&units=metric&format=json"


def fit(path, answer):
    return fitting_preset(HOST + path, False, json.dumps(answer))


@pytest.mark.parametrize(
    ("path", "answer", "params", "others"),
    [
        ("/channels/9/feeds.json?results=2", FEED, {"channel": "9"}, {}),
        (
            "/channels/9/feeds.json?days=3&status=true",
            FEED,
            {"channel": "9"},
            {"since": {"first": "3d"}, "query": {"status": "true"}},
        ),
        (
            "/channels/9/feeds.json?start=2024-05-01%2010:00:00&end=2024-06-01%2002:00:00&timezone=Europe/Berlin",
            FEED,
            {"channel": "9"},
            {"since": {"first": "2024-05-01T08:00:00Z", "until": "2024-06-01"}},
        ),
        *(
            (
                f"{DATASTREAM}?$filter=phenomenonTime+{after}+2024-01-01T00:00:00Z",
                OBSERVATIONS,
                {"datastream": "7"},
                {"since": {"first": "2024-01-01"}},
            )
            for after in ("gt", "ge")
        ),
        (
            f"{DATASTREAM}?$filter=result+gt+0",
            OBSERVATIONS,
            {"datastream": "7"},
            {"query": {"$filter": "result gt 0"}, "since": None},
        ),
        (f"{TIDES}&time_zone=gmt&range=48", LEVELS, {"station": "1"}, {"since": {"first": "2d"}}),
        ("/api/history/period?filter_entity_id=sensor.a", STATES, {"entity": "sensor.a", "token": None}, {}),
    ],
)
def test_an_address_becomes_params_and_a_span(path, answer, params, others):
    keys = fit(path, answer).keys
    assert keys["params"] == {"host": HOST, **params}
    assert {key: keys[key] for key in keys.keys() - {"params"}} == others


def test_a_copy_at_another_path_is_fetched_as_it_stands():
    assert fit("/saved.json", FEED).keys == {"url": f"{HOST}/saved.json", "next": None, "since": None}


def test_local_times_are_not_taken_for_utc():
    assert fit(f"{TIDES}&time_zone=lst_ldt&range=48", LEVELS).keys["columns"] == {"time": {"zone": None}}


@pytest.mark.parametrize(
    "answer",
    [
        [{"createdAt": "2024-05-01T10:00:00Z", "value": 1, "device": "a"}],
        [{"n": "pump", "v": 1, "when": "2024-05-01T10:00:00Z"}],
    ],
)
def test_a_look_alike_whose_other_fields_would_be_lost_fits_no_preset(answer):
    assert fit("/readings", answer) is None

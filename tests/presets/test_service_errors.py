"""A service's error is no data: it fits no preset, and a crawl reports it in the server's words."""

import json

import pytest
from kit.needs import public_data
from kit.site import Reply
from presets_kit import crawl, point_at

from pipelines.drafting.fitting.fit import fitting_preset
from pipelines.pages.page import Page

THINGSPEAK = ("thingspeak", {"channel": 9}, "/channels/9/feeds.json")
COOPS = ("coops", {"station": 1}, "/api/prod/datagetter")
PURPLEAIR = ("purpleair", {"sensors": 1}, "/v1/sensors")
# The preset, its params and its path; then the status, the body and what the user must be told.
ERRORS = [
    (*THINGSPEAK, 400, "-1", "400"),
    (
        *THINGSPEAK,
        401,
        '{"status": "401", "error": {"message": "Authorization Required"}}',
        "Authorization Req",
    ),
    (*PURPLEAIR, 403, '{"error": "ApiKeyInvalidError", "description": "Not valid."}', "Not valid."),
    (
        "open_meteo",
        {"latitude": 99, "longitude": 0},
        "/v1/archive",
        400,
        '{"error": true, "reason": "Latitude must be in range"}',
        "Latitude must be in range",
    ),
    (
        "prometheus",
        {"query": "up{"},
        "/api/v1/query_range",
        400,
        '{"status": "error", "errorType": "bad_data", "error": "parse error"}',
        "parse error",
    ),
]


@pytest.mark.parametrize(
    ("preset", "params", "path", "status", "body", "told"), ERRORS, ids=[e[0] for e in ERRORS]
)
def test_an_error_fails_the_run_under_any_status(harvest, site, preset, params, path, status, body, told):
    site[path] = Reply(body, status)
    point_at(harvest, site, preset, params)
    assert told in crawl(harvest, exits=1).stderr
    url = site.url + site.asked(path)[0].target
    assert fitting_preset(url, False, body) is None
    assert not harvest.feed("t", Page(url, site.asked(path)[0].query, body=body.encode())).complete
    assert harvest.rows("SELECT * FROM t") == []


@pytest.mark.parametrize(
    ("sample", "preset", "params", "path"),
    [("coops/error_under_http_200.json", *COOPS), ("purpleair/error_invalid_key.json", *PURPLEAIR)],
)
def test_a_recorded_error_under_status_200(harvest, site, sample, preset, params, path):
    file = public_data(f"iot/data/{sample}")
    text, error = file.read_text(), json.loads(file.read_text())
    assert fitting_preset(str(file), True, text) is None
    assert fitting_preset(site.url + path, False, text) is None
    site[path] = Reply(text, headers={"Content-Type": "text/html"})
    point_at(harvest, site, preset, params)
    assert (error.get("description") or error["error"]["message"]) in crawl(harvest, exits=1).stderr
    assert harvest.rows("SELECT * FROM t") == []

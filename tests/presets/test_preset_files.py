"""A preset is one file, and a source file is laid over it."""

import json
from pathlib import Path

import pytest
from presets_kit import write_source

from pipelines.drafting.fitting.fit import fitting_preset
from pipelines.errors import SourceError
from pipelines.pages.page import Page
from pipelines.presets import catalogue
from pipelines.presets.overlay import with_preset
from pipelines.source.folder import Folder

RAIN_GAUGE = """
about: A maker's rain gauges.
takes:
  gauge: {about: The gauge's number., list: each}
  host: {about: The server., default: 'https://rain.example.org'}
fits:
  signs: {has: [gauge_model, 'tips[0].at']}
source:
  url: '{host}/gauges/{gauge}/tips'
  rows: tips
  columns:
    gauge: {value: '{gauge}'}
    time: {from: at, type: time}
    mm: {type: float}
  key: [gauge, time]
"""


def test_a_new_preset_is_one_file(harvest, tmp_path, monkeypatch):
    (tmp_path / "rain_gauge.yml").write_text(RAIN_GAUGE)
    monkeypatch.setattr(catalogue, "FOLDER", tmp_path)
    answer = json.dumps({"gauge_model": "R2", "tips": [{"at": "2024-05-01T10:00:00Z", "mm": 0.2}]})
    fit = fitting_preset("https://rain.example.org/gauges/007/tips", False, answer)
    assert (fit.preset, fit.keys) == ("rain_gauge", {"params": {"gauge": "007"}})
    write_source(harvest, {"preset": fit.preset, **fit.keys})
    params = Folder(harvest.path).load("t").source.param_sets()[0]
    assert harvest.feed("t", Page("https://rain.example.org/", params, answer.encode())).complete
    assert harvest.rows("SELECT gauge, time, mm FROM t") == [("007", "2024-05-01 10:00:00", 0.2)]


@pytest.mark.parametrize("name", catalogue.preset_names())
def test_a_preset_loads_with_only_what_it_asks_for(harvest, name):
    preset = catalogue.preset_named(name)
    required = [
        param for param, about in preset.takes.items() if about.default is None and not about.optional
    ]
    keys = {"params": {param: "https://example.org" if param == "host" else "1" for param in required}}
    keys |= {} if preset.takes else {"files": "drop/*"}
    keys |= {"columns": {"time": {"zone": "UTC"}}} if preset.needs else {}
    write_source(harvest, {"preset": name, **keys})
    assert Folder(harvest.path).load("t").source.time_axis == "time"


def test_the_manual_names_every_preset():
    manual = (Path(__file__).parents[2] / "docs/presets.md").read_text()
    assert [name for name in catalogue.preset_names() if f"`{name}`" not in manual] == []


def test_maps_are_merged_and_null_takes_a_key_away():
    changes = {
        "since": {"first": "1y"},
        "next": None,
        "columns": {"unit": None, "value": {"range": [0, 999]}},
    }
    laid = with_preset({"preset": "openaq", "params": {"sensor": 3}, **changes})
    assert laid["since"] == {"first": "1y", "step": "1y", "lookback": "3d"}
    assert laid["columns"]["value"] == {"type": "float", "range": ["0", "999"]}
    assert "next" not in laid
    assert "unit" not in laid["columns"]
    assert "unit" in with_preset({"preset": "openaq", "params": {"sensor": 3}})["columns"]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("preset: thingspek", 't.yml:1: preset: unknown preset "thingspek". Did you mean "thingspeak"?'),
        ("preset: thingspeak", "the preset needs `channel`"),
        ("preset: thingspeak\nparams: {chanel: 9}", 't.yml:2: params.chanel: the preset takes no "chanel"'),
        ("preset: thingspeak\nparams: {channel: 9, api_key: abc}", "is a secret"),
        ("preset: thingspeak\nparams: {channel: 9, host: example.org}", "must start with http"),
        ("preset: thingspeak\nparams: {channel: 9}\ncolumns: {entry_id: null}", "is in the preset's key"),
        ("preset: prometheus\nparams: {query: [a, b]}", "takes one value here"),
        ("preset: prometheus\nparams: {query: up, step: often}", "t.yml:2: params.step: "),
        ("preset: influx_line\nfiles: a.lp\nkey: null", "merge: needs `key`"),
        ("preset: influx_line\nfiles: a.lp\nbalance: {by: measurement}", "does not go with `merge`"),
        ("preset: senml", "Add `files` or `url`"),
        ("preset: toa5\nfiles: a.dat", "how its logger's clock was set"),
        ("preset: toa5\nfiles: a.dat\ncolumns: {tme: {zone: UTC}}", 'Did you mean "time"?'),
        ("preset: coops\nparams: {station: 1}\nquery: {time_zone: lst}", "holds only for time_zone=gmt"),
    ],
)
def test_a_mistake_is_named(harvest, text, told):
    harvest.source("t", text)
    with pytest.raises(SourceError) as raised:
        Folder(harvest.path).load("t")
    assert told in str(raised.value)

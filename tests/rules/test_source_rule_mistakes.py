"""Rules that cannot run stop their own source before anything is fetched, and no other."""

import subprocess
import sys

import pytest

import gleanery

SOURCE = """url: http://example.org/data
columns:
  device: {}
  temp: {type: float, unit: degF}
  photo: {type: file}
key: device
rules: rules.yml
"""
CLASH = "- {id: a, set: {temp: 1}}\n- {id: b, set: {temp: 2}}"


def lookup(keys):
    return f"- {{id: a, lookup: {{{keys}, on: [device]}}}}"


@pytest.mark.parametrize(
    ("rules", "told"),
    [
        (CLASH, "The rules are not sound"),
        ("- {id: a, check: tmp > 0}", r'rules.yml:1.*"tmp".*"temp"'),
        (lookup("file: gone.csv"), "rules.yml:1: gone.csv: it cannot be read"),
        (lookup("table: gone"), 'rules.yml:1: .* has no table "gone"'),
        (lookup("table: s_good"), "cannot look in its own table"),
        ("- {id: a, set: {_run: 1}}", '"_run" cannot be added'),
        ("- {id: a, fix: {photo: lower}}", '"photo" is downloaded before rules run'),
        (
            "use: {pack: weather, columns: {temperature: temp}}",
            "s.yml:4: .*Convert it: {from: degF, to: degC}",
        ),
        ("use: {pack: air_quality, columns: {o3: temp}}", "in ppb or ug/m3. If that is the same unit"),
    ],
)
def test_check_names_the_place_and_the_cause(harvest, monkeypatch, rules, told):
    monkeypatch.delenv("GLEANERY_DB", raising=False)
    harvest.source("s", SOURCE)
    harvest.write("rules.yml", rules)
    with pytest.raises(gleanery.GleaneryError, match=told) as refusal:
        gleanery.check(folder=harvest.path)
    assert refusal.value.exit_code == 2
    assert not (harvest.path / "gleanery.db").exists()


def test_an_unsound_set_stops_only_its_own_crawl(harvest, site):
    site["/data"] = site["/other"] = '[{"device": "a"}]'
    harvest.source("s", SOURCE.replace("http://example.org", site.url))
    harvest.source("t", f"url: {site.url}/other\ncolumns: [device]")
    harvest.write("rules.yml", CLASH)
    assert "not sound" in harvest.crawl("s", exits=2).stderr
    assert not (harvest.path / "gleanery.db").exists()
    harvest.gleanery("run", exits=1)
    assert (site.asked("/data"), harvest.column("SELECT device FROM t")) == ([], ["a"])


def test_only_cleaning_under_rules_imports_their_libraries(harvest):
    harvest.source("s", SOURCE)
    harvest.source("t", "files: drop\ncolumns: [device]")
    script = """if True:
        import sys
        from pipelines.runs.run import Run
        from pipelines.source.folder import Folder
        folder = Folder.around()
        folder.load("s")
        Run(folder.path / "gleanery.db", "t", folder.load("t")).finish()
        print([name for name in ("sqlglot", "z3", "pipelines.rules.load") if name in sys.modules])
    """
    assert subprocess.check_output([sys.executable, "-c", script], cwd=harvest.path, text=True) == "[]\n"

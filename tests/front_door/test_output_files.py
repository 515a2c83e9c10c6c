import csv
import json
from pathlib import Path

import pytest


@pytest.fixture
def harvest(harvest):
    harvest.write(
        "in.csv",
        "time,v,note\n2025-01-01 01:00,1,old\n2025-01-01 01:00,-2.5,=1+1\n2025-01-01 02:00,,é\nnever,3,x\n",
    )
    columns = "{time: {type: time, zone: '+01:00'}, v: {type: float}, note: {}}"
    harvest.source("a", f"files: in.csv\ncolumns: {columns}\nkey: [time]")
    return harvest


def test_cleaned_rows_go_to_files_and_to_standard_output(harvest):
    process = harvest.crawl("a", "-o", "out/rows.csv", "-o", "rows.json", "-o", "-:jsonlines")
    assert list(csv.reader((harvest.path / "out/rows.csv").read_text().splitlines())) == [
        ["time", "v", "note"],
        ["2025-01-01T00:00:00Z", "-2.5", "'=1+1"],
        ["2025-01-01T01:00:00Z", "", "é"],
    ]
    rows = [
        {"time": "2025-01-01T00:00:00Z", "v": -2.5, "note": "=1+1"},
        {"time": "2025-01-01T01:00:00Z", "v": None, "note": "é"},
    ]
    assert json.loads((harvest.path / "rows.json").read_text()) == rows
    assert list(map(json.loads, process.stdout.splitlines())) == rows
    assert process.stderr.startswith("a: complete")

    harvest.crawl("a", "-O", "rows.json")
    assert json.loads((harvest.path / "rows.json").read_text()) == rows


def test_a_run_without_rows_leaves_a_valid_file(harvest):
    harvest.write("in.csv", "time,v,note\n")
    harvest.crawl("a", "-O", "rows.json")
    assert json.loads((harvest.path / "rows.json").read_text()) == []


@pytest.mark.parametrize(
    ("path", "cause"), [("in.csv/rows.csv", "in.csv is a file"), ("sources:csv", "is a folder")]
)
def test_a_path_that_cannot_be_written_is_refused_before_the_harvest(harvest, path, cause):
    [line] = harvest.crawl("a", "-o", path, exits=2).stderr.splitlines()
    assert cause in line
    assert not harvest.database.exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_makes_the_run_incomplete(harvest):
    [line] = harvest.crawl("a", "-o", "/dev/full:csv", exits=1).stderr.splitlines()
    assert "No space left on device" in line
    assert harvest.rows("SELECT status, stored FROM gleanery_runs") == [("incomplete", 2)]


def test_a_name_with_an_unknown_placeholder_is_refused(harvest):
    assert "%(site)s" in harvest.crawl("a", "-o", "%(site)s.csv", exits=2).stderr

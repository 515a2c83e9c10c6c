"""`gleanery clean`, from a file to a file."""

import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from kit.in_process import csv_rows, save

from pipelines.formats.readers.text import lines as text_lines

RULES = r"""
rules:
  - {id: kelvin, set: {kelvin: temp + 273.15}}
  - {id: plausible, check: temp >= -50 and temp <= 60}
  - {id: hot, when: temp > 30, set: {band: "'hot'"}, after: [plausible], conflicts: [cold]}
  - {id: cold, when: temp < 0, set: {band: "'cold'"}}
  - {id: tests, reject: device like 'test%'}
  - {id: site, lookup: {file: devices.csv, on: {device: id}, fill: [site]}}
  - {id: units, fix: {temp: [{pattern: '\s*°C$', to: ''}, decimal_comma]}}
"""
READINGS = 'device,temp,note\n007,"31,5 °C",NA\n008,-3.10,=1+1\ntest1,5,x\n009,99,\n'


@pytest.fixture
def readings(command):
    save("in.csv", READINGS)
    save("r.yml", RULES)
    save("devices.csv", "id,site\n007,roof\n008,yard\n")


def columns(name):
    header, *rows = csv_rows(name)
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


def test_rules_run_in_their_order_and_each_deed_is_listed(command, readings):
    said = command("clean in.csv --rules r.yml -o out.csv").out
    assert columns("out.csv") == {
        "device": ["007", "008", "009"],
        "temp": ["31.5", "-3.10", "99"],
        "note": ["NA", "=1+1", ""],
        "site": ["roof", "yard", ""],
        "kelvin": ["304.65", "270.05", "372.15"],
        "band": ["hot", "cold", "hot"],
        "_flags": ["", "", "temp:failed(plausible)"],
    }
    listed = csv_rows("out.changes.csv")
    assert listed[0] == ["line", "rule", "what", "column", "before", "after"]
    assert ["2", "units", "changed", "temp", "31,5 °C", "31.5"] in listed
    assert ["5", "plausible", "failed", "temp", "99", ""] in listed
    (rejected,) = (row for row in listed if row[2] == "rejected")
    assert (rejected[:2], json.loads(rejected[4])["device"]) == (["4", "tests"], "test1")
    assert "3 rows written to out.csv; 9 cells changed, 1 row flagged, 1 rejected" in said


def test_a_dry_run_counts_by_rule_and_writes_nothing(command, readings):
    lines = command("clean in.csv --rules r.yml -o out.csv --dry-run").out.splitlines()
    counts = {line.split()[0]: line.split()[1:] for line in lines[1:-1]}
    assert (counts["kelvin"], counts["plausible"]) == (["3", "0", "0"], ["0", "1", "0"])
    assert sorted(path.name for path in Path().iterdir()) == ["devices.csv", "in.csv", "r.yml"]
    command("clean in.csv --rules r.yml --dry-run --strict", exits=1)


def test_flags_can_be_left_out_and_are_not_doubled(command, readings):
    save("c.yml", "- {id: low, check: temp < 50}")
    command("clean in.csv --rules r.yml -o a.csv --no-flags")
    assert "_flags" not in columns("a.csv")
    command("clean in.csv --rules r.yml -o a.csv")
    command("clean a.csv --rules c.yml -o b.csv")
    command("clean b.csv --rules c.yml -o c.csv")
    assert columns("c.csv")["_flags"] == ["", "", "temp:failed(plausible), temp:failed(low)"]


def test_untouched_cells_stay_exact_however_the_file_is_cut(command, monkeypatch):
    chance = random.Random(7)
    spellings = ["1.50", "007", "1e2", "+3", " 4", "-0.0", "12345678901234567890", "", "n/a", "-9"]
    cells = [chance.choice(spellings) for _ in range(3000)]
    save("in.csv", "n,v\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells)))
    save("r.yml", "- {id: mirror, when: v < 0, set: {v: -v}}\n- {id: thin, reject: n % 100 = 0}")
    monkeypatch.setattr(text_lines, "BLOCK", 4096)
    command("clean in.csv --rules r.yml -o out.csv --no-flags")
    expected = [[str(n), "9" if cell == "-9" else cell] for n, cell in enumerate(cells) if n % 100]
    assert csv_rows("out.csv")[1:] == expected
    changed = [int(row[0]) - 2 for row in csv_rows("out.changes.csv") if row[2] == "changed"]
    assert [n for n in changed if n % 100] == [n for n, c in enumerate(cells) if c == "-9" and n % 100]


def test_typed_files_keep_their_types(command):
    save("r.yml", "- {id: cap, when: v > 10, set: {v: 10}}\n- {id: name, fix: {id: upper}}")
    save("in.jsonl", '{"id":"a","v":1.50,"deep":[1]}\n{"id":"7","v":12,"deep":null}\n')
    command("clean in.jsonl --rules r.yml -o out.jsonl")
    assert Path("out.jsonl").read_text() == '{"id":"A","v":1.50,"deep":[1]}\n{"id":"7","v":10,"deep":null}\n'
    rows = pl.DataFrame({"id": ["a", "b"], "v": pl.Series([1, 12], dtype=pl.Int16), "deep": [[1], []]})
    rows.write_parquet("in.parquet")
    command("clean in.parquet --rules r.yml -o out.parquet")
    cleaned = pl.read_parquet("out.parquet")
    assert (cleaned.schema, cleaned.rows()) == (rows.schema, [("A", 1, [1]), ("B", 10, [])])


def test_a_table_of_a_database_is_looked_up_and_the_rows_are_piped(command, readings):
    command("files convert devices.csv -o plant.db")
    save("r.yml", "- {id: site, lookup: {table: devices, on: {device: id}, fill: site}}")
    done = command("clean in.csv --rules r.yml -o - --db plant.db")
    assert done.out.splitlines()[2] == "008,-3.10,=1+1,yard"
    assert "2 cells changed" in done.err
    command("clean in.csv --rules r.yml -o out.db --db plant.db --into cleaned")
    with closing(sqlite3.connect("out.db")) as database:
        assert database.execute("SELECT count(site) FROM cleaned").fetchone() == (2,)


def test_a_formula_in_the_list_of_changes_stays_text(command, readings):
    save("r.yml", "- {id: up, fix: {note: [{pattern: '1$', to: '2'}]}}")
    command("clean in.csv --rules r.yml -o out.csv")
    assert csv_rows("out.changes.csv")[1][4:] == ["'=1+1", "'=1+2"]


def test_a_file_without_rows_keeps_its_columns(command, readings):
    save("in.csv", "device,temp\n")
    command("clean in.csv --rules r.yml -o out.csv")
    assert sorted(*csv_rows("out.csv")) == ["_flags", "band", "device", "kelvin", "site", "temp"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--rules r.yml", "Give -o OUT, or --dry-run"),
        ("--rules none.yml -o out.csv", "There is no rule file none.yml"),
        ("--rules r.yml -o devices.csv", "the same file"),
        ("--rules r.yml -o out.csv --changes in.csv", "the same file"),
        ("--rules r.yml -o out.csv --changes out.csv", "the same file"),
        ("--rules weather -o out.csv", "{pack: weather, columns: {temperature: YOUR_COLUMN}}"),
        ("--rules typo.yml -o out.csv", 'Did you mean "temp"?'),
        ("--rules clash.yml -o out.csv", "The rules are not sound, so none was run."),
    ],
)
def test_a_mistake_writes_nothing(command, readings, arguments, message):
    save("typo.yml", "- {id: a, check: tmep > 0}")
    save("clash.yml", "- {id: a, when: temp > 0, set: {x: 1}}\n- {id: b, when: temp < 9, set: {x: 2}}")
    assert message in command(f"clean in.csv {arguments}", exits=2).err

"""`gleanery export`, read back by other programs."""

import csv
import gzip
import io
import json
import tracemalloc
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from openpyxl.utils.escape import unescape
from operating_kit import ROOF, page, readings

from gleanery.stored.export import Filters, export
from gleanery.stored.reading_table import reading_table
from pipelines.errors import GleaneryError
from pipelines.formats.writers import workbook
from pipelines.formats.writers.files import write_frames
from pipelines.store.rows import stored_table

NOON = datetime(2025, 3, 1, 12)
ODD = """
files: drop/*.json
columns:
  id: {}
  time: {type: time}
  '=note': {}
  value: {type: float}
  count: {type: int}
  good: {type: bool}
key: [id, time]
"""
ODD_ROWS = [
    ("007", "2025-03-01T13:00:00+01:00", "=1+1", 0.1 + 0.2, -5, True),
    ("12345678901234567890", "2025-03-01T12:00:00.250Z", "-12.5", -1.5e-300, 2**63 - 1, False),
    ("Z", "2025-03-01T12:00:00.000001Z", 'a,"b"\r\n\x1b é', None, None, None),
    ("a", "1850-03-01T12:00:00Z", "<r><t>x</t></r>", 1e22, 10**15 - 1, None),
]
NAMES = ["id", "time", "=note", "value", "count", "good"]
NO_FILTERS = Filters([], [], None, None)


def odd_table(harvest):
    harvest.source("odd", ODD)
    harvest.feed("odd", json.dumps([dict(zip(NAMES, row, strict=True)) for row in reversed(ODD_ROWS)]))


def roof_table(harvest, count=3):
    harvest.source("roof", ROOF)
    harvest.feed("roof", page(*(readings(device, NOON, count) for device in ("b", "A", "a", "o'?%s"))))


def exported(harvest, *arguments):
    out = harvest.gleanery("export", "roof", "-o", "-", *arguments).stdout
    return [(device, time[11:16]) for device, time, _ in list(csv.reader(io.StringIO(out)))[1:]]


def workbook_of(rows):
    file = io.BytesIO()
    write_frames(rows.schema, [rows], "xlsx", Path("rows.xlsx"), file)
    return openpyxl.load_workbook(file).active


def test_parquet_and_json_lines_hold_the_table_exactly(any_harvest):
    odd_table(any_harvest)
    assert (
        any_harvest.gleanery("export", "odd", "-o", "o.parquet").stdout
        == "odd: 4 rows written to o.parquet\n"
    )
    any_harvest.gleanery("export", "odd", "-o", "o.jsonl.gz")
    expected = [(id, datetime.fromisoformat(time).astimezone(UTC), *rest) for id, time, *rest in ODD_ROWS]
    frame = pl.read_parquet(any_harvest.path / "o.parquet")
    assert frame.rows() == expected
    assert frame.dtypes == [pl.String, pl.Datetime("us", "UTC"), pl.String, pl.Float64, pl.Int64, pl.Boolean]
    lines = [
        json.loads(line)
        for line in gzip.decompress((any_harvest.path / "o.jsonl.gz").read_bytes()).splitlines()
    ]
    assert [list(line) for line in lines] == [NAMES] * 4
    assert [(i, datetime.fromisoformat(t), *rest) for i, t, *rest in map(dict.values, lines)] == expected


def test_csv_has_no_formula_and_keeps_every_digit(harvest):
    odd_table(harvest)
    harvest.gleanery("export", "odd", "-o", "o.csv")
    with (harvest.path / "o.csv").open(newline="", encoding="utf-8") as file:
        assert list(csv.reader(file))[:4] == [
            ["id", "time", "'=note", "value", "count", "good"],
            ["007", "2025-03-01T12:00:00Z", "'=1+1", "0.30000000000000004", "-5", "true"],
            [ODD_ROWS[1][0], "2025-03-01T12:00:00.250000Z", "-12.5", "-1.5e-300", str(2**63 - 1), "false"],
            ["Z", "2025-03-01T12:00:00.000001Z", ODD_ROWS[2][2], "", "", ""],
        ]


@pytest.mark.parametrize(
    "text", ["=A1", "+A1", "-A1", "@A1", " =A1", "\tA1", "\rA1", "\n=A1", "＝A1", "-1+1"]
)
def test_no_formula_survives(text):
    rows, file = pl.DataFrame({text: [text]}), io.BytesIO()
    write_frames(rows.schema, [rows], "csv", Path("rows.csv"), file)
    assert list(csv.reader(io.StringIO(file.getvalue().decode(), newline=""))) == [[f"'{text}"]] * 2
    assert [(cell.data_type, cell.quotePrefix) for cell in workbook_of(rows)["A"]] == [("s", True)] * 2


def test_a_workbook_rounds_nothing_and_says_what_became_text(harvest):
    odd_table(harvest)
    warnings = harvest.gleanery("export", "odd", "-o", "o.xlsx").stderr
    rows = list(openpyxl.load_workbook(harvest.path / "o.xlsx").active.values)
    assert [tuple(unescape(c) if isinstance(c, str) else c for c in row) for row in rows] == [
        tuple(NAMES),
        ("007", NOON, *ODD_ROWS[0][2:]),
        (ODD_ROWS[1][0], NOON.replace(microsecond=250_000), "-12.5", -1.5e-300, str(2**63 - 1), False),
        *ODD_ROWS[2:],
    ]
    assert [word in warnings for word in ("15 digits", "millisecond", "calendar")] == [True] * 3


@pytest.mark.parametrize(
    "text", ["_x0041_", "<r>\x01&_x0041_</r>", "<r> a ", " a ", "\uffff", "{=A1}", "x" * 32_767]
)
def test_a_workbook_keeps_odd_text(text):
    assert unescape(workbook_of(pl.DataFrame({"a": [text]}))["A2"].value) == text


@pytest.mark.parametrize(
    "text", ["x" * 32_768, "😀" * 16_384, "<r>" + "x" * 32_765], ids=["plain", "wide", "markup"]
)
def test_a_cell_too_long_for_a_workbook_is_refused(text):
    with pytest.raises(GleaneryError, match='Row 2 has more than 32,767 characters in "a"'):
        workbook_of(pl.DataFrame({"a": ["fits", text]}))


def test_too_many_rows_for_a_workbook_leave_the_old_file(harvest, monkeypatch):
    roof_table(harvest)
    old = harvest.write("o.xlsx", "old")
    monkeypatch.chdir(harvest.path)
    monkeypatch.setattr(workbook, "MOST_ROWS", 11)
    with pytest.raises(GleaneryError, match="at most 11 rows"):
        export("roof", old, NO_FILTERS, db=None, format=None, bookkeeping=False)
    assert old.read_text() == "old"


def test_rows_are_chosen_by_device_and_span_in_key_order(any_harvest):
    roof_table(any_harvest)
    span = ("--from", "2025-03-01 12:59+01:00", "--to", "2025-03-01T12:00")
    assert exported(any_harvest, *span) == [(device, "11:59") for device in ("A", "a", "b", "o'?%s")]
    chosen = ("--device", "o'?%s", "--device", "a", "--where", "value=0", "--where", "value=2")
    assert exported(any_harvest, *chosen) == [(d, t) for d in ("a", "o'?%s") for t in ("11:58", "12:00")]


def test_no_rows_still_make_a_file_with_columns(harvest):
    roof_table(harvest)
    for name in ("o.csv", "o.parquet", "o.xlsx", "o.jsonl"):
        assert '"c" as its device' in harvest.gleanery("export", "roof", "-o", name, "--device", "c").stderr
    names = ["device", "time", "value"]
    assert (harvest.path / "o.csv").read_text() == "device,time,value\n"
    assert pl.read_parquet(harvest.path / "o.parquet").shape == (0, 3)
    assert list(openpyxl.load_workbook(harvest.path / "o.xlsx").active.values) == [tuple(names)]
    assert (harvest.path / "o.jsonl").read_text() == ""


def test_the_database_alone_is_enough(harvest):
    roof_table(harvest)
    (harvest.path / "scrapy.cfg").unlink()
    (harvest.path / "sources/roof.yml").unlink()
    done = harvest.gleanery(
        "export", "roof", "-o", "-", "--format", "jsonl", "--bookkeeping", "--db", "gleanery.db"
    )
    assert list(json.loads(done.stdout.splitlines()[0]))[3:] == ["_flags", "_run", "_fetch", "_place"]


def test_the_database_is_found_where_the_settings_put_it(harvest):
    roof_table(harvest)
    harvest.database.rename(harvest.path / "other.db")
    harvest.write("settings.py", "from gleanery.settings import *\nGLEANERY_DB = 'other.db'\n")
    harvest.write("scrapy.cfg", "[settings]\ndefault = settings\n")
    assert len(exported(harvest)) == 12
    (harvest.path / "other.db").rename(harvest.path / "own.db")
    harvest.source("roof", ROOF + "settings: {GLEANERY_DB: own.db}")
    assert len(exported(harvest)) == 12


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rof -o o.csv", 'Did you mean "roof"?'),
        ("roof -o o.xls", "end the name in .csv"),
        ("roof -o o.parquet.gz", "compressed already"),
        ("roof -o nowhere/o.csv", "there is no folder nowhere"),
        ("roof -o gleanery.db --format csv", "the same file"),
        ("roof -o gleanery.db-wal --format csv", "the same file"),
        ("roof -o link.csv", "the same file"),
        ("roof -o o.csv --from 1/3/2025", '--from: "1/3/2025" is not a time'),
        ("roof -o o.csv --from 2025-03-01 --to 2025-03-01", "must be later"),
        ("roof -o o.csv --where devise=a", 'Did you mean "device"?'),
        ("roof -o o.csv --where value=warm", "is not a number"),
        ("roof -o o.csv --db typo.db", 'typo.db has no table "roof"'),
    ],
)
def test_a_mistake_changes_nothing(harvest, arguments, message):
    roof_table(harvest)
    (harvest.path / "link.csv").symlink_to("gleanery.db")
    before = sorted(harvest.path.iterdir()), harvest.database.read_bytes()
    assert message in harvest.gleanery("export", *arguments.split(), exits=2).stderr
    assert (sorted(harvest.path.iterdir()), harvest.database.read_bytes()) == before


def test_a_run_during_an_export_is_neither_held_up_nor_seen(any_harvest, monkeypatch):
    roof_table(any_harvest, 500)
    monkeypatch.chdir(any_harvest.path)
    monkeypatch.setattr(stored_table, "_FRAME_CELLS", 300)
    with reading_table("roof", any_harvest.url) as reading:
        frames = reading.table.stream(reading.table.declared, stored_table.Choice())
        first = next(frames)
        assert any_harvest.feed("roof", page(readings("z", NOON, 5))).stored == 5
        assert (first.height, pl.concat([first, *frames]).height) == (100, 2000)


def test_python_holds_one_frame_of_rows_at_a_time(any_harvest, monkeypatch):
    roof_table(any_harvest, 5_000)
    monkeypatch.chdir(any_harvest.path)
    monkeypatch.setattr(stored_table, "_FRAME_CELLS", 600)
    tracemalloc.start()
    try:
        export("roof", Path("o.csv"), NO_FILTERS, db=any_harvest.url, format=None, bookkeeping=False)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(Path("o.csv").read_text().splitlines()) == 20_001
    # All rows together take 4 MB.
    assert peak < 1_500_000

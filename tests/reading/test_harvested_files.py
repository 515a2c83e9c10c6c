import gzip
import io
import json
import lzma
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import bson
import openpyxl
import polars as pl
import pytest
from kit.made_files import parquet, zipped
from kit.needs import public_data
from reading_kit import load, preview, read

from gleanery.adding.command import add_source
from gleanery.adding.samples import Origin
from pipelines.errors import PageError, SourceError
from pipelines.formats.expansion import Growth
from pipelines.formats.pages.hiding import without_secrets
from pipelines.formats.unpack import measure, unpack
from pipelines.source.recipe import page_recipe
from pipelines.source.secrets import Secrets

NOON, ONE = datetime(2024, 3, 1, 12), datetime(2024, 3, 1, 13)
READINGS = "columns: {time: {type: time, zone: UTC}, temp: {type: float}}\n"
TWO = [(NOON.replace(tzinfo=UTC), 1.234), (ONE.replace(tzinfo=UTC), 20.0)]
CSV = "time,temp\n2024-03-01 12:00,1.234\n2024-03-01 13:00,20\n"
SQL = """CREATE TABLE log (time datetime, temp real);
INSERT INTO log VALUES ('2024-03-01 12:00:00',1.234),('2024-03-01 13:00:00',20);
"""
ALIGNED = (
    "time              state     temp\n2024-03-01 12:00  all well  1.234\n2024-03-01 13:00            20\n"
)
SECRET = "k3y-0123456789abcdef"


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


SHEET = [["Roof logger"], [], ["time", "temp"], [NOON, 1.234], [ONE, 20]]
TYPED = {
    "xlsx": workbook(Log=SHEET),
    "parquet": parquet(time=[NOON, ONE], temp=[Decimal("1.234"), Decimal("20.000")]),
    "bson": bson.encode({"time": NOON, "temp": 1.234})
    + bson.encode({"time": ONE, "temp": bson.Decimal128("20")}),
}
BODIES = TYPED | {"sql": SQL.encode(), "zip": zipped({"a.csv": CSV, "__MACOSX/._a.csv": "\0"})}


@pytest.mark.parametrize("kind", BODIES)
def test_each_format_is_known_by_its_content_packed_or_not(harvest, kind):
    for body in (BODIES[kind], lzma.compress(BODIES[kind]), zipped({"x": gzip.compress(BODIES[kind])})):
        assert read(harvest, READINGS, body) == TWO


@pytest.mark.parametrize("kind", TYPED)
def test_typed_cells_are_not_read_in_the_notation_of_text(harvest, kind):
    keys = """
        columns:
          time: {type: time, zone: UTC, format: '%d.%m.%Y %H:%M'}
          temp: {type: float, fix: [thousands, decimal_comma]}
    """
    assert read(harvest, keys, TYPED[kind]) == TWO
    if kind == "xlsx":
        assert read(harvest, keys, workbook(Log=[*SHEET[:4], ["01.03.2024 13:00", "20,0"]])) == TWO


def test_paths_reach_into_nested_values_and_old_dates(harvest):
    keys = "columns: {day: {type: time, zone: UTC}, city: {from: place.city}}"
    expected = [(datetime(1960, 1, 2, tzinfo=UTC), "Oslo")]
    assert read(harvest, keys, parquet(day=[date(1960, 1, 2)], place=[{"city": "Oslo"}])) == expected
    assert (
        read(harvest, keys, bson.encode({"day": datetime(1960, 1, 2), "place": {"city": "Oslo"}})) == expected
    )


@pytest.mark.parametrize(
    "name", ["dmp/hr_oracle_datapump12.dmp", "dmp/scott_oracle_exp11.dmp", "dmp/northwind_pg_custom.dmp",
             "dmp/scott_pg_plain.dmp", "sql/survey_sqlite_dump.sql", "excel/deaths_titles_merged.xls",
             "word/licence_table.doc", "word/licence_table.docx"],
)  # fmt: skip
def test_public_files_are_harvested(harvest, name):
    folder = public_data("files/formats")
    answer = json.loads((folder / "answers.json").read_text())[name]["tables"][0]
    found = preview(harvest, "table: 1\ncolumns: {first: {from: column_1}}", (folder / name).read_bytes())
    assert (found.problem, found.rows.height, found.rows["first"][0]) == (
        None,
        answer["rows"],
        answer["first_row"][0],
    )


def test_several_tables_need_a_choice(harvest):
    body = workbook(Notes=[["about"], ["x"]], Log=SHEET)
    assert "with `table`, by name or number: 1 Notes, 2 Log." in preview(harvest, READINGS, body).problem
    assert 'Did you mean "Log"?' in preview(harvest, f"table: Logs\n{READINGS}", body).problem
    assert (
        read(harvest, f"table: 2\n{READINGS}", body) == read(harvest, f"table: log\n{READINGS}", body) == TWO
    )
    assert read(harvest, f"table: b.xlsx/Log\n{READINGS}", zipped({"a.csv": "x\n1", "b.xlsx": body})) == TWO


def test_the_wanted_fields_win_over_the_guessed_header(harvest):
    settings = [["setting", "value"], *([f"gain {n}", n] for n in range(12))]
    found = preview(harvest, READINGS, workbook(Log=[*settings, *SHEET[2:]]))
    assert (found.problem, found.rows.drop("_flags").rows()) == (None, TWO)
    assert found.rejected["place"].to_list() == list(range(1, 14))
    assert "no header names any of time, temp" in preview(harvest, READINGS, workbook(Log=settings)).problem


def test_aligned_and_fixed_width_text(harvest):
    assert read(harvest, f"format: aligned\n{READINGS}", ALIGNED) == read(harvest, READINGS, ALIGNED) == TWO
    fixed = "2024-03-01 12:001.234\n2024-03-01 13:00   20\n"
    assert read(harvest, f"layout: {{time: 1-16, temp: 17-21}}\n{READINGS}", fixed) == TWO
    harvest.write("layout.csv", "name,start,length\ntime,1,16\ntemp,17,5\n")
    assert read(harvest, f"layout: layout.csv\n{READINGS}", fixed) == TWO
    before = page_recipe(load(harvest, f"layout: layout.csv\n{READINGS}"))
    harvest.write("layout.csv", "name,start,length\ntime,1,16\ntemp,17,4\n")
    assert page_recipe(load(harvest, f"layout: layout.csv\n{READINGS}")) != before
    with pytest.raises(SourceError, match=r"t.yml:2: layout: .*gone.csv"):
        load(harvest, f"layout: gone.csv\n{READINGS}")


def test_what_fits_no_row_is_rejected_with_its_text(harvest):
    found = preview(harvest, READINGS, SQL + "INSERT INTO log VALUES (1,2,3);\n")
    assert found.rows.height == 2
    assert "1,2,3" in found.rejected["raw"].item()
    assert (
        preview(harvest, READINGS, TYPED["bson"][:-2]).rejected["detail"].item() == "the document is cut off"
    )


def test_messages_name_source_keys_and_the_extra(harvest, monkeypatch):
    found = preview(harvest, f"format: aligned\nencoding: utf-8\n{READINGS}", ALIGNED.encode() + b"\xff\n")
    assert found.problem == "line 4: this cannot be read as text in utf-8. Give its `encoding`."

    monkeypatch.setitem(sys.modules, "bson", None)
    assert "pip install 'gleanery[files]'" in preview(harvest, READINGS, TYPED["bson"]).problem


def test_broken_records_are_joined_and_short_readings_are_not(harvest):
    body = "id,fault,hours\n1,fan stuck,2\n2,pump leaks\nat the seal,1\n3,belt worn,4\n4,door jams,3\n"
    assert read(harvest, "columns: [id, fault, hours]", body)[1] == ("2", "pump leaks\nat the seal", "1")
    narrower = "id,fault\n5,fan stuck\n6,belt worn\n"
    found = preview(harvest, "columns: {id: {}, fault: {}, hours: {optional: true}}", body + narrower)
    assert (found.rows["id"].to_list(), found.rejected.height) == (list("123456"), 0)
    days = "".join(f"2024-01-0{day},ok\n" for day in range(1, 7))
    assert len(read(harvest, "columns: [day, state]", f"day,state,note\n{days}")) == 6
    for whole in ("", "1,20.1,50\n2,20.2,51\n3,20.1,50\n"):
        found = preview(
            harvest, "columns: {n: {}, t: {}, h: {optional: true}}", f"n,t,h\n{whole}4,20.3\n5,20.4\n"
        )
        assert found.rows.select("n", "t", "h").rows()[-2:] == [("4", "20.3", None), ("5", "20.4", None)]


@pytest.mark.parametrize(
    "body",
    [
        zipped({"a.csv": "1\n" * 400_000}),
        zipped({"[Content_Types].xml": "", "xl/.sheet": "<c/>" * 1_000_000}),
        gzip.compress(zipped({"in.zip": zipped({"a.csv": "1\n" * 400_000})})),
        parquet(n=pl.repeat(1, 400_000, eager=True)),
    ],
    ids=["zip", "workbook", "nested", "parquet"],
)
def test_the_ratio_holds_for_all_that_a_download_unpacks_to(body):
    with pytest.raises(PageError, match="for each compressed byte"):
        measure(body, Growth(0, len(body)))


def test_a_secret_is_hidden_in_archives_and_workbooks_or_the_page_is_not_kept(harvest):
    secrets = Secrets({"KEY": SECRET})
    body = zipped({"a.csv": f"key\n{SECRET}\n", "b.xlsx": workbook(S=[["key", "n"], [SECRET, 1]])})
    assert read(harvest, "table: '*'\ncolumns: [key]", without_secrets(body, secrets)) == [("${KEY}",)] * 2
    assert unpack(without_secrets(gzip.compress(SECRET.encode()), secrets))[0].data == b"${KEY}"
    assert all(without_secrets(body, secrets) == body for body in BODIES.values())
    for binary in (
        bson.encode({"key": SECRET}),
        parquet(key=[f"{n} {SECRET} z" for n in "abc" * 9] + ["", "z"]),
    ):
        with pytest.raises(PageError, match="cannot be hidden"):
            without_secrets(binary, secrets)


def test_translate_inline_and_its_mistakes(harvest):
    keys = "columns: {s: {fix: {translate: {'01': open, 2: shut}}}, n: {}}"
    found = preview(harvest, keys, "s,n\n01,a\n 2,b\n1,c\n,d\n")
    assert found.rows.select("s", "_flags").rows() == [
        ("open", None),
        ("shut", None),
        ("1", "s:unknown_code"),
        (None, None),
    ]
    assert found.changes.select("before", "after", "rule").row(0) == ("01", "open", "translate")
    assert found.notes == ("s: 1 unknown code left untranslated (1)",)
    harvest.write("codes.csv", "column,code,label\nother,1,x\n")
    for fix, problem in (("translate", "a step of its own"), ("{translate: codes.csv}", 'no codes for "s"')):
        with pytest.raises(SourceError, match=problem):
            load(harvest, f"columns: {{s: {{fix: {fix}}}}}")


def test_a_zip_of_like_files_from_a_url_through_crawl_explain_and_reclean(harvest, site):
    def log(state):
        return f"time,state\n2024-03-01 12:00,1\n2024-03-01 13:00,{state}\n"

    files = {"README": "hello", "logs/north.csv": log(2), "logs/south.csv": log(9)}
    site["/logs.zip"] = zipped(files)
    harvest.write("codes.csv", "code,label\n1,open\n2,shut\n")
    harvest.source(
        "gates",
        f"""
        url: {site.url}/logs.zip
        table: '*.csv'
        capture: {{file: '(?P<gate>\\w+)\\.csv'}}
        columns:
          gate: {{value: '{{gate}}'}}
          time: {{type: time, zone: UTC}}
          state: {{fix: {{translate: codes.csv}}}}
        key: [gate, time]
        """,
    )
    states = "SELECT gate, state FROM gates ORDER BY gate, time"
    assert "state: 1 unknown code left untranslated (9)" in harvest.crawl("gates").stdout
    assert harvest.rows(states) == [("north", "open"), ("north", "shut"), ("south", "open"), ("south", "9")]
    harvest.write("codes.csv", "code,label\n1,open\n2,shut\n9,stuck\n")
    harvest.gleanery("reclean", "gates")
    assert harvest.rows(states)[-1] == ("south", "stuck")
    story = harvest.gleanery("explain", "gates", "south", "2024-03-01T13:00Z").stdout
    assert "translate" in story and '"state": "9"' in story


def test_a_folder_of_mixed_files_with_one_damaged(harvest):
    for kind, body in BODIES.items():
        harvest.write(f"drop/{kind}", body)
    harvest.write("drop/cut.xlsx", TYPED["xlsx"][:500])
    harvest.source("t", f"files: drop\n{READINGS}key: [time]")
    assert "drop/cut.xlsx: " in harvest.crawl("t", exits=1).stderr
    assert harvest.counts() == (10, 2, 8, 0, 0)


def test_a_downloaded_secret_and_bomb_leave_no_body(harvest, site):
    site["/key"] = bson.encode({"temp": 1, "key": SECRET})
    site["/bomb"] = zipped({"a.csv": "temp\n" + "1\n" * 400_000})
    harvest.source("t", f"url: ['{site.url}/key?k=${{KEY}}', '{site.url}/bomb']\ncolumns: [temp]")
    said = harvest.crawl("t", exits=1, env={"KEY": SECRET}).stderr
    assert "cannot be hidden" in said and "for each compressed byte" in said
    assert harvest.rows("SELECT * FROM gleanery_pages") == []


@pytest.mark.parametrize(
    ("body", "place", "line"),
    [
        (workbook(Notes=[["about"], ["x"]], Log=SHEET), None, "table: Log"),
        (workbook(A=SHEET[:4], Log=SHEET), "2", "table: Log"),
        (zipped({"README": "hello", "a.csv": CSV, "b.csv": CSV}), None, "table: '*.csv'"),
        (ALIGNED.encode(), None, "format: aligned"),
        *((BODIES[kind], None, "key: [time]") for kind in ("bson", "parquet", "sql")),
    ],
    ids=["sheets", "chosen", "zip", "aligned", "bson", "parquet", "sql"],
)
def test_add_drafts_a_source_that_reads_the_file(harvest, monkeypatch, body, place, line):
    monkeypatch.chdir(harvest.path)
    harvest.write("sample", body)
    assert add_source("t", Origin("sample", [], []), {"--zone": "UTC"}, place, force=False) == 0
    assert f"\n{line}" in (harvest.path / "sources/t.yml").read_text()
    harvest.feed("t", body)
    assert harvest.column("SELECT temp FROM t ORDER BY time") == [1.234, 20]


def test_add_writes_a_layout_into_the_source(harvest, monkeypatch):
    monkeypatch.chdir(harvest.path)
    harvest.write("sample", "2024-03-01 12:001.234\n2024-03-01 13:00 20.5\n")
    layout = harvest.write("layout.csv", "name,start,length\ntime,1,16\ntemp,17,5\n")
    assert add_source("t", Origin("sample", [], [], layout), {"--zone": "UTC"}, None, force=False) == 0
    assert "layout: {time: 1-16, temp: 17-21}" in (harvest.path / "sources/t.yml").read_text()


def test_a_very_long_cell_is_kept_whole(harvest):
    assert read(harvest, "columns: [id, trace]", f"id,trace\n1,{'x' * 200_000}\n") == [("1", "x" * 200_000)]

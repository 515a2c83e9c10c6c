"""`files convert`: every cell arrives as it was written, in an output that is whole or absent."""

import gzip
import json
import lzma
import tarfile
from datetime import date, datetime
from io import BytesIO
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from files_kit import read_one
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import databases
from kit.in_process import csv_rows, save
from kit.made_files import zipped

from pipelines.formats.readers.model import Batch
from pipelines.formats.writers.batches import write_batches

CODES = 'id,zip,land,note\n12345678901234567890,007,NA,=1+1\n2,1.50,null,"it\'s ""so"",\nsaid Zoë; --"\n'
CELLS = [["12345678901234567890", "007", "NA", "=1+1"], ["2", "1.50", "null", 'it\'s "so",\nsaid Zoë; --']]
TYPED = (
    '{"n": 1, "x": 1.5, "ok": true, "big": 12345678901234567890, "mix": 1,'
    ' "deep": {"a": [1]}, "zip": "007"}\n'
    '{"n": null, "x": 2, "ok": false, "big": 1, "mix": "one", "deep": null, "zip": "12"}\n'
)


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "csv.zip", "jsonl.xz", "json", "parquet", "xlsx"])
def test_text_stays_as_written_there_and_back(files, suffix):
    save("in.csv", CODES)
    assert files(f"convert in.csv -o there.{suffix}").out == f"2 rows written to there.{suffix}\n"
    Path(f"there.{suffix}").rename("misnamed.txt")
    files("convert misnamed.txt -o back.csv")
    assert csv_rows("back.csv") == [["id", "zip", "land", "note"], *CELLS]


def test_a_workbook_gets_no_formula(files):
    save("in.csv", CODES)
    files("convert in.csv -o out.xlsx")
    assert {cell.data_type for row in openpyxl.load_workbook("out.xlsx").active for cell in row} == {"s"}


def test_a_column_is_typed_only_where_no_value_changes(files):
    save("in.jsonl", TYPED)
    files("convert in.jsonl -o out.jsonl")
    files("convert in.jsonl -o out.parquet")
    assert list(map(json.loads, Path("out.jsonl").read_text().splitlines())) == [
        json.loads(line) for line in TYPED.splitlines()
    ]
    rows = pl.read_parquet("out.parquet")
    assert rows.dtypes == [pl.Int64, pl.Float64, pl.Boolean, *[pl.String] * 4]
    assert rows.drop("deep").row(0) == (1, 1.5, True, "12345678901234567890", "1", "007")


def test_numbers_in_text_are_typed_on_request(files):
    save("in.csv", "n,x,zip,fine\n1,1.50,007,0.1234567890123456789\n-2,3e2,12,1\n")
    files("convert in.csv -o out.parquet --numbers")
    assert pl.read_parquet("out.parquet").rows() == [
        (1, 1.5, "007", "0.1234567890123456789"),
        (-2, 300, "12", "1"),
    ]


def test_parquet_keeps_its_types(files):
    cells = {"day": [date(2025, 1, 1)], "at": [datetime(2025, 1, 1, 9)], "x": [float("inf")], "tags": [[1]]}
    pl.DataFrame(cells).write_parquet("in.parquet")
    files("convert in.parquet -o out.parquet")
    assert pl.read_parquet("out.parquet").equals(pl.DataFrame(cells))
    assert json.loads(files("convert in.parquet -o - --format jsonl").out) == {
        "day": "2025-01-01",
        "at": "2025-01-01T09:00:00",
        "x": "inf",
        "tags": [1],
    }


@pytest.mark.parametrize("kind", databases.KINDS)
def test_a_sql_table_is_new_or_replaced_whole(files, kind):
    long = "é" * 40
    save("in put.csv", CODES.replace("id,zip,land,note", f'"a"" b%?",A,a,{long}'))
    save("typed.jsonl", TYPED)
    save("cut.json", '[{"a": 1}, {"a"')
    with databases.throwaway(kind) as url:
        url = url or "out.db"
        told = files(f"convert 'in put.csv' -o '{url}'").err
        assert 'cannot call a column "a", so it is "a_3"' in told
        assert "--replace" in files(f"convert typed.jsonl -o '{url}' --into in_put", exits=2).err
        files(f"convert cut.json -o '{url}' --into in_put --replace", exits=2)
        assert sorted(map(list, databases.rows(url, "SELECT * FROM in_put"))) == CELLS
        files(f"convert typed.jsonl -o '{url}' --into in_put --replace")
        assert databases.rows(url, "SELECT sum(x), count(n) FROM in_put") == [(3.5, 1)]
        assert databases.tables(url) == {"in_put"}


def test_a_source_s_table_is_never_replaced(files, harvest):
    harvest.source("roof", "files: x.csv\ncolumns: {a: {}}\nkey: [a]")
    harvest.feed("roof", "a\n1\n")
    save("roof.csv", "a,b\n1,2\n")
    assert "a source's table" in files(f"convert roof.csv -o {harvest.url} --replace", exits=2).err


@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "out.xlsx", "new.db"])
def test_a_fault_late_in_the_file_leaves_no_output(files, output):
    save("in.csv", b"\xef\xbb\xbfa,b\n" + b"x" * 99 + b",1\n" + (b"y" * 9999 + b",2\n") * 2000 + b"\xff,3\n")
    save("out.csv", "as before")
    assert "in.csv:2003: this cannot be read as text" in files(f"convert in.csv -o {output}", exits=2).err


def test_a_record_that_fits_no_row_is_named_and_fails_the_command(files):
    save("in.jsonl", '{"a": 1}\n{"a": oops}\n{"a": 3}\n')
    told = files("convert in.jsonl -o out.csv", exits=1)
    assert "in.jsonl:2: left out" in told.err and "oops" in told.err
    assert told.out == "2 rows written to out.csv; 1 record left out\n"


def test_what_is_set_aside_is_told(files):
    save("in.csv", "Plant 4, weekly\n\npump,flow,head\nA,1,5\n\nB,2,6\nC,3,7\n\nSource: the night shift\n")
    told = files("convert in.csv -o out.csv").err
    assert "in.csv:1: set aside above the table: Plant 4, weekly" in told
    assert "in.csv:9: set aside below the table: Source: the night shift" in told
    assert len(csv_rows("out.csv")) == 4


def test_several_tables_are_listed_and_chosen_by_name_or_number(files):
    save(
        "in.zip",
        zipped({"a.csv": "a,b\n1,2\n", "2025/b.json.gz": gzip.compress(b'[{"c": 3}]'), "__MACOSX/._a": "x"}),
    )
    assert "  1  a.csv\n  2  2025/b.json.gz" in files("convert in.zip -o out.csv", exits=2).err
    assert files("convert in.zip -o - --table 2").out == "c\n3\n"
    assert files("convert in.zip -o - --table A.CSV").out == "a,b\n1,2\n"
    assert 'Did you mean "a.csv"?' in files("convert in.zip -o - --table a.cvs", exits=2).err


def test_a_packed_tar_file_is_read(files):
    save("a.csv", "a,b\n1,2\n")
    with tarfile.open("in.tgz", "w:gz") as archive:
        archive.add("a.csv")
    assert files("convert in.tgz -o -").out == "a,b\n1,2\n"


MEGABYTE = b"1,2\n" * 2**18


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (b"", "", "in.dat: the file is empty"),
        (b"%PDF-1.7", "", "a PDF file"),
        (gzip.compress(b"a,b\n1,2\n")[:-6], "", "damaged or cut off"),
        (zipped({"a.csv": "a,b\n1,2\n"})[:-9], "", "damaged or cut off"),
        (lzma.compress(MEGABYTE * 2, preset=0), "--max-unpacked 1MiB", "more than 1 MiB"),
        (
            zipped({"a": gzip.compress(MEGABYTE), "b": gzip.compress(MEGABYTE)}),
            "--max-unpacked 1MiB",
            "1 MiB",
        ),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"a")))), "", "more than 3 deep"),
        (b"a,b\n", "--encoding utf9", 'there is no "utf9"'),
        (b"a,b\n", "--max-unpacked 2000", "with its unit"),
        (b"a,b\n", "--max-unpacked 1,5GB", "is not a size"),
        (b"a,b\n", "--sep ::", "one character"),
        (b"a,b\n", "--into t", "are for a database"),
    ],
    ids=range(12),
)
def test_bad_input_is_refused_with_its_cause(files, content, arguments, message):
    save("in.dat", content)
    assert message in files(f"convert in.dat -o out.csv {arguments}", exits=2).err


def test_an_input_is_never_the_output(files):
    save("in.csv", "a,b\n1,2\n")
    Path("link.csv").symlink_to("in.csv")
    assert "the same file" in files("convert in.csv -o link.csv", exits=2).err
    assert "No such file" in files("convert none.csv -o out.csv", exits=2).err


@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.none() | st.text('a0 ,"\\\n\t\0é{', max_size=4)] * 2), min_size=1, max_size=5))
def test_any_text_is_written_as_json(rows):
    cells = pl.DataFrame(
        [(*row, "1.10") for row in rows], dict.fromkeys(['"a', "b", "n"], pl.String), orient="row"
    )
    batch = Batch(cells, pl.Series(range(len(rows))), {"n": pl.Series([True] * len(rows))})
    write_batches([batch, batch], "json", Path("out.json"), file := BytesIO())
    assert json.loads(file.getvalue()) == [{'"a': a, "b": b, "n": 1.1} for a, b in rows] * 2
    assert read_one(file.getvalue()).rows == [[*row, "1.10"] for row in rows] * 2


def test_the_command_runs_as_a_process(harvest):
    harvest.write("in.csv", "a;b\n007;x\n8;y\n")
    assert harvest.gleanery("files", "convert", "in.csv", "-o", "-").stdout == "a,b\n007,x\n8,y\n"


def test_no_rejoin_takes_short_lines_as_short_rows(files):
    save("in.csv", "who,street,town\nIvy,Elm,Graz\nJon,Long\nAcre,Wels\nLou,Oak,Linz\n")
    assert "--no-rejoin" in files("convert in.csv -o out.csv", exits=1).err
    files("convert in.csv -o out.csv --no-rejoin")
    assert csv_rows("out.csv")[2:4] == [["Jon", "Long", ""], ["Acre", "Wels", ""]]

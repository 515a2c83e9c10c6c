"""A page that is too large or too deep fails with a sentence, and reads nothing outside itself."""

import gzip

import pytest
from reading_kit import load, preview, read

from pipelines.formats import unpack
from pipelines.formats.expansion import measured
from pipelines.formats.pages import html_tables
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader

ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
PAGES = {
    "deep JSON": ("[" * 100_000 + "]" * 100_000, "nested too deeply"),
    "deep JSON cell": ('{"v": ' + "[" * 900 + "]" * 900 + "}", "nested too deeply"),
    "deep JSON cell in a later row": (
        '[{"v": 1}, {"v": ' + "[" * 900 + "]" * 900 + "}]",
        "nested too deeply",
    ),
    "deep XML": ("<?xml version='1.0'?>" + "<v>" * 5000 + "</v>" * 5000, "levels deep"),
    "deep HTML": ("<html>" + "<div>" * 5000 + "<table><tr><td>v<tr><td>1", "levels deep"),
    "growing entities": (
        f'<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e0 "x">{ENTITIES}]><r v="&e10;"/>',
        "XML",
    ),
    "wide table": ("<html><table><tr><td>v<tr>" + "<td colspan=1000>1" * 11, "10,000 columns"),
    "long text in a span": (
        "<html><table><tr><td>v<tr><td rowspan=0>" + "x" * 10**5 + "<tr><td>1" * 500,
        "its rows repeat",
    ),
    "tables in tables": ("<html>" + "<table><tr><td>" * 300 + "x" * 10**5, "its rows repeat"),
    "long XML namespace": (f'<?xml version="1.0"?><r xmlns="{"x" * 2000}"><v>1</v></r>', "1,000 characters"),
    "workbook": (b"PK\x03\x04....", "damaged or cut off"),
    "PDF": (b"%PDF-1.7", "PDF"),
}


@pytest.mark.parametrize("kind", PAGES)
def test_the_cause_is_named(harvest, kind):
    body, cause = PAGES[kind]
    assert cause in preview(harvest, "columns: [v]", body).problem


def test_xml_does_not_read_local_files(harvest):
    private = harvest.write("private.txt", "private words")
    body = f'<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e SYSTEM "{private.as_uri()}">]><r><v>&e;</v></r>'
    found = preview(harvest, "columns: [v]", body)
    assert found.rows.is_empty()
    assert "private words" not in found.problem


def test_unpacking_stops_at_the_limit(harvest, monkeypatch):
    monkeypatch.setattr(unpack, "MAX_UNPACKED_BYTES", 2**20)
    assert "more than 1 MiB" in preview(harvest, "columns: [v]", gzip.compress(b"1 " * 2**20)).problem


@pytest.mark.parametrize(
    "row",
    [
        "{},0\n",
        "{}" + ",0" * 200 + "\n",
        "{}" + " 99.00 999 9999.0" * 20 + "\n",
        '{{"time": {}' + "".join(f', "channel_{n}": null' for n in range(40)) + "}},",
    ],
    ids=["narrow", "wide", "markers", "JSON"],
)
def test_constant_readings_in_gzip_stay_below_the_ratio_however_many(row):
    plain = "".join(row.format(1_700_000_000 + second) for second in range(5000)).encode()
    times = 50
    pieces = measured([plain] * times, 0, len(gzip.compress(plain)) * times)
    assert sum(map(len, pieces)) == len(plain) * times


def test_a_column_of_single_digits_is_read_however_well_it_packs(harvest):
    source = load(harvest, "columns: [v]")
    page = Reader(source).read(Page("zeros.csv.gz", body=gzip.compress(b"v\n" + b"0\n" * 350_000)))
    assert (page.problem, len(page.rows)) == (None, 350_000)


def test_spans_stop_at_the_limit(harvest, monkeypatch):
    monkeypatch.setattr(html_tables, "MAX_CELLS", 5000)
    body = "<table><tr><td>v" + "<tr><td colspan=99999 rowspan=99999>1" * 50
    assert "more than 5,000 cells" in preview(harvest, "columns: [v]", body).problem


def test_text_that_no_database_can_hold_is_made_storable(harvest):
    assert read(harvest, "columns: [v]", r'[{"v": "a\ud800"}, {"v": "b\u0000c"}]') == [(r"a\ud800",), ("bc",)]

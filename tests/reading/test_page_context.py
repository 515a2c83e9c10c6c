"""What comes from around the rows: the address, the file name, the first lines, the encoding."""

import bz2
import gzip
import lzma
from datetime import UTC, datetime

import pytest
from reading_kit import preview, read

BODY = "# Station: 007\n# Height: 12 m\nv\n1\n"
URL = "http://example.org/stations/007/log_12.csv?x=1"


@pytest.mark.parametrize(
    "capture",
    [
        r"{url: 'stations/(?P<id>\d+)/log_(?P<height>\d+)'}",
        r"{url: 'stations/(?<id>\d+)', file: '^log_(?<height>\d+)'}",
        r"{head: ['(?i)height: (?P<height>\d+)', '^# Station: (?P<id>\d+)$']}",
        r"{id: {head: '[(#] (?:Station): (\d+)'}, height: {head: 'Height: (\d+)'}}",
        r"{id: {url: '(?<=stations/)\d+'}, height: {file: '\d+'}}",
    ],
)
def test_captured_text_fills_a_constant(harvest, capture):
    columns = "columns: {v: , id: {value: 'S{id}'}, h: {value: '{height}', type: int}}"
    assert read(harvest, f"capture: {capture}\n{columns}", BODY, url=URL) == [("1", "S007", 12)]


def test_a_capture_that_does_not_match_is_a_problem(harvest):
    keys = "capture: {head: 'Site: (?P<id>.+)'}\ncolumns: {v: , id: {value: '{id}'}}"
    assert "`capture.head` does not match" in preview(harvest, keys, BODY).problem


@pytest.mark.parametrize("zone", ["tz", "{from: tz}", "{field: tz}"])
def test_a_time_is_joined_from_fields_and_zoned_by_its_row(harvest, zone):
    keys = f"columns: {{time: {{from: [date, clock], type: time, zone: {zone}}}}}\nkey: time"
    body = "date,clock,tz\n2024-03-10,01:00,EST\n2024-03-10,03:00,EDT\n2024-03-11,,EDT\n"
    found = preview(harvest, keys, body)
    assert found.rows["time"].to_list() == [datetime(2024, 3, 10, hour, tzinfo=UTC) for hour in (6, 7)]
    assert found.rejected["place"].to_list() == [4]


@pytest.mark.parametrize(
    "pack", [gzip.compress, lzma.compress, bz2.compress, lambda data: bz2.compress(data, 1)]
)
def test_compressed_files(harvest, pack):
    packed = pack(BODY.encode())
    assert read(harvest, "columns: [v]", packed) == [("1",)]
    assert "cut off" in preview(harvest, "columns: [v]", packed[:-9]).problem


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("latin-1", "Zürich"), ("gb18030", "北京"), ("cp1250", "Łódź"), ("utf-16-le", "°C"), ("utf-8-sig", "é")],
)
def test_a_declared_encoding_beats_the_servers(harvest, encoding, text):
    body, said = f"v\n{text}\n".encode(encoding), "text/csv; charset=utf-8"
    assert read(harvest, f"encoding: {encoding}\ncolumns: [v]", body, content_type=said) == [(text,)]


@pytest.mark.parametrize(
    ("keys", "encoding", "said", "is_noted"),
    [
        ("", "cp1252", "text/csv", True),
        ("", "cp1252", "text/csv; charset=latin-1", False),
        ("encoding: cp1252", "cp1252", "", False),
        ("", "utf-8", "", False),
        ("", "utf-16", "", False),
    ],
)
def test_a_guessed_encoding_is_noted(harvest, keys, encoding, said, is_noted):
    found = preview(harvest, f"{keys}\ncolumns: [v]", "v\nZürich\n".encode(encoding), content_type=said)
    assert found.rows["v"].to_list() == ["Zürich"]
    assert found.notes == ("the encoding was taken to be cp1252: if it is not, set `encoding`",) * is_noted


def test_bytes_that_do_not_fit_the_encoding_are_noted(harvest):
    assert "check `encoding`" in preview(harvest, "encoding: utf-8\ncolumns: [v]", b"v\nZ\xfcrich\n").notes[0]


@pytest.mark.parametrize("name", ["a.json", "a.xml", "a.html"])
def test_an_empty_document_is_a_problem(harvest, name):
    assert preview(harvest, "columns: [v]", "", url=name, kind="file").problem == "the page is empty."

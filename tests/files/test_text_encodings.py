"""Text is decoded right, or refused with the line of the first byte that cannot be."""

import random
from contextlib import ExitStack

import pytest
from files_kit import read_one

from pipelines.formats.readers.content import Content
from pipelines.formats.readers.decoding import utf8_blocks
from pipelines.formats.readers.model import BadFile, Hints

ASCII_ROWS = b"name,n\n" + b"plain text that fills the start,1\n" * 9000


def content(data, **hints):
    return Content("", data, Hints(**hints), ExitStack())


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("item,price\ntea,£3\n", "cp1252"),
        ("site,PM µg/m³\na,12\n", "cp1252"),
        ("город,т\nМосква,1\nКазань,2\n", "cp1251"),
        ("名前,値\n東京の温度,1\n", "shift_jis"),
        ("名称|资本\n東方贸易有限公司|3\n", "gbk"),
        ("名称|资本\n東方贸易有限公司𠮷|3\n", "gb18030"),
        ("town,n\r\nŁódź 🌡,1\r\n", "utf-16"),
        ("town,n\nŁódź,1\n", "utf-8-sig"),
        ("html,n\n<meta charset=latin1>café,1\n", "utf-8"),
    ],
)
def test_an_encoding_is_found_whatever_the_size_of_a_block(text, encoding):
    for size in (5, 8, 4096):
        assert b"".join(utf8_blocks(content(text.encode(encoding)), size=size)).decode() == text
    notes = read_one(text.encode(encoding)).remarks.examples.get("note", [])
    assert ["--encoding" in note for _, note in notes] == [True] * (not encoding.startswith("utf"))


@pytest.mark.parametrize("encoding", ["cp1250", "cp850", "utf-16-be", "utf-32", "utf-8-sig", "cp500"])
def test_a_given_encoding_is_used(encoding):
    table = read_one("town,n\nMünster,1\n".encode(encoding), encoding=encoding)
    assert (table.header, table.rows, table.remarks.counts) == (["town", "n"], [["Münster", "1"]], {})


def test_a_declared_encoding_gives_way_to_the_user():
    assert list(utf8_blocks(content("ł\r\n".encode("cp1250")), "windows-1250")) == ["ł\r\n".encode()]
    assert list(utf8_blocks(content("ł".encode(), encoding="utf-8"), "windows-1250")) == ["ł".encode()]


@pytest.mark.parametrize("indent", ["", " "])
def test_a_guess_is_not_made_from_half_a_character(indent):
    text = indent + "名称北京建筑材料公司" * 50 + ",\r"
    assert b"".join(utf8_blocks(content(text.encode("gbk") * 300))).decode() == text * 300


def test_the_first_accent_may_come_late():
    table = read_one(ASCII_ROWS + "Zürich,2\n".encode("cp1252"))
    assert (table.rows[-1], table.remarks.counts["note"]) == (["Zürich", "2"], 1)


@pytest.mark.parametrize(
    ("data", "hints", "line"),
    [
        (b"\xef\xbb\xbfa,b\r\n1,caf\xe9\r\n", {}, 2),
        (b"a,b\r1,2\r3,\xff\r", {"encoding": "utf-8"}, 3),
        ("a,b\n1,2\n".encode("utf-16")[:-3], {}, 2),
        ("é,1\n".encode() + ASCII_ROWS + b"caf\xe9,2\n", {}, 9003),
        ("名称,北京建筑材料公司\n".encode("gbk") * 15_000 + b"\xff,1\n", {}, 15_001),
        ("a,b\n1,2\n".encode("utf-16-le"), {}, None),
        ("a,b\n1,2\n".encode("utf-32"), {}, None),
        (random.Random(1).randbytes(5000), {}, None),
    ],
    ids=range(8),
)
def test_what_cannot_be_decoded_is_refused(data, hints, line):
    with pytest.raises(BadFile, match="--encoding") as raised:
        read_one(data, **hints)
    assert raised.value.line == line or not line


@pytest.mark.parametrize("name", ["klingon", "base64", "rot13", "idna"])
def test_an_unknown_encoding_is_named(name):
    with pytest.raises(BadFile, match=f'there is no "{name}"'):
        read_one("a,b\n1,2\n", encoding=name)

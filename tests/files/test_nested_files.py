import io
import json
import lzma
import struct
from datetime import date, datetime
from decimal import Decimal

import bson
import polars as pl
import pytest
from files_kit import notes, read_all, read_one
from hypothesis import given, settings
from hypothesis import strategies as st
from kit.needs import public_data

from pipelines.formats.readers import parquet, spool
from pipelines.formats.readers.model import BadFile, Hints
from pipelines.formats.readers.nested import records
from pipelines.formats.readers.nested.json import cursor as json_cursor
from pipelines.formats.readers.nested.json import file as json_file
from pipelines.formats.readers.opening import open_file


def values(table):
    return [
        [json.loads(cell) if name in literal else cell for name, cell in zip(table.columns, row, strict=True)]
        for row, literal in zip(table.rows, table.literal, strict=True)
    ]


@pytest.mark.parametrize("family", ["json", "bson", "xml"])
def test_public_files_give_their_answers(family):
    folder = public_data("files/formats")
    answers = json.loads((folder / "answers.json").read_text())
    for path in (folder / family).iterdir():
        (answer,) = answers[f"{family}/{path.name}"]["tables"]
        data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path
        with open_file(data, Hints(), "misnamed.csv") as (table,):
            batches = list(table.batches())
        first = zip(table.columns, batches[0].cells.row(0), strict=True)
        marks = batches[0].literal
        assert [json.loads(c) if n in marks and marks[n][0] else c for n, c in first] == answer["first_row"]
        assert (table.columns, sum(len(b.lines) for b in batches)) == (answer["columns"], answer["rows"])
        assert not any(batch.unfit for batch in batches)


def test_a_key_first_seen_late_is_a_column():
    table = read_one(public_data("files/cases/key_first_seen_late.json"))
    expected = json.loads(public_data("files/cases/expected.json").read_text())["key_first_seen_late.json"]
    assert (table.columns, table.rows) == (expected["header"], expected["rows"])


def test_numbers_keep_their_digits_and_text_stays_text():
    table = read_one(
        '[{"id":12345678901234567890,"v":1.10,"e":1e5,"t":"007","n":{"z":-0.0,"a":NaN},"x":NaN}]'
    )
    assert table.rows == [["12345678901234567890", "1.10", "1e5", "007", '{"z":-0.0,"a":"NaN"}', "NaN"]]
    assert table.literal == [["id", "v", "e", "n"]]


AB = (["a", "b"], [[1, "x"], [2, "y"]])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"a":1,"b":"x"}{"a":2,"b":"y"}', AB),
        ('{"a":1,"b":"x"},\r{"a":2,"b":"y"}\r\x1a', AB),
        ('{\n "a":1,\n "b":"x"\n}\n{\n "a":2,\n "b":"y"\n}', AB),
        ('[{"a":1,"b":"x"}]\n[{"a":2,"b":"y"}]', AB),
        ('[\n{"a":1,"b":"x"},\n{"a":2,"b":"y"}\n]', AB),
        ('{"links":[{"rel":"next"}],"r":{"errors":[],"items":[{"a":1,"b":"x"},{"a":2,"b":"y"}]}}', AB),
        ('// exported\n```json\n[{"a":1,"b":"x"},\n{"a":2,"b":"y"}]\n```\n', AB),
        ('# exported\n{"a":1,"b":"x"}\n/* restart */\n{"a":2,"b":"y"}', AB),
        ('[["a","b"],[1,"x"],[2,"y"]]', AB),
        ('["a","b"]\n[1,"x"]\n[2,"y"]', AB),
        ('{"columns":["a","b"],"index":[0,1],"data":[[1,"x"],[2,"y"]]}', AB),
        ('{"rows":[[1,"x"],[2,"y"]],"fields":[{"name":"a"},{"name":"b"}]}', AB),
        ('{"lat":5,"hourly":{"a":[1,2],"b":["x","y"]}}', AB),
        ('{"a":{"0":1,"1":2},"b":{"0":"x","1":"y"}}', AB),
        ('{"k1":{"a":1},"k2":{"a":2}}', (["key", "a"], [["k1", 1], ["k2", 2]])),
        ("[[1,2],[3]]", (["column_1", "column_2"], [[1, 2], [3, None]])),
        ('["x",null,2]', (["value"], [["x"], [None], [2]])),
        ('{"id":1,"tags":["p","q"],"xy":[1,2]}', (["id", "tags", "xy"], [[1, ["p", "q"], [1, 2]]])),
        ('{"a":{"$numberLong":"5"},"b":{"$date":0}}', (["a", "b"], [[5, {"$date": "1970-01-01T00:00:00Z"}]])),
        ('{"":1,"*":"\\ud800"}', (["column_1", "[*]"], [[1, "\\ud800"]])),
        ('{"data":[]}', ([], [])),
    ],
)
def test_shapes_of_json(text, expected):
    table = read_one(text)
    assert (table.columns, values(table), table.unfit) == (*expected, [])


def test_several_lists_are_several_tables_and_the_rest_is_said():
    found = read_all('{"site":"roof","pumps":[{"id":1}],"log":{"faults":[{"code":7},{"code":8}]}}')
    assert [(table.name, len(table.rows)) for table in found] == [("pumps", 1), ("log.faults", 2)]
    assert all('site = "roof"' in notes(table) for table in found)


@pytest.mark.parametrize("bad", ['{"a":', '{"a":"x', '{"a":[1,', '{"x":1},"a":2}', "restarted", "7", '":5}'])
@pytest.mark.parametrize("at", [0, 1, 3])
def test_a_bad_line_is_unfit_and_costs_no_other(bad, at):
    lines = [f'{{"a":{n}}}' for n in range(3)]
    table = read_one("\r\n".join([*lines[:at], bad, *lines[at:]]))
    assert table.rows == [["0"], ["1"], ["2"]]
    assert [(unfit.line, unfit.raw) for unfit in table.unfit] == [(at + 1, bad)]


def test_a_repeated_key_loses_nothing():
    table = read_one('[{"a":1,"a":[2],"n":{"b":1,"b":2}}]')
    assert values(table) == [[[1, [2]], {"b": [1, 2]}]]
    assert '"a" is in one object several times' in notes(table, "mended")


@pytest.mark.parametrize(
    "text", ["[2024-01-01],a\n[2024-01-02],b\n", "[1],a\n[2],b\n", "<DAY>,<N>\n1,2\n3,4\n"]
)
def test_text_that_only_starts_like_json_or_xml_is_text(text):
    assert len(read_one(text).columns) == 2


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        ('[\n{"a":1},\n{"a":2},\n{"a"', "4: this is not valid JSON: it is cut off"),
        ('{"rows":[\n{"a":1}\n{"a":2}]}', "3: this is not valid JSON: expecting ','"),
        ('[{"a":' + "[" * 257 + "]" * 257 + "}]", "more than 256 levels"),
        ("[" * 100_000, "more than 256 levels"),
        (json.dumps([{f"k{n}": 1 for n in range(5_001)}]), "more than 5,000 different fields"),
        ("<r>\n<a>1</b></r>", "2: not valid XML"),
        ('<r x="1">' + "<a>" * 300, "more than 256 levels"),
        (f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]><r><a>&e9;</a></r>', "entities expand too far"),
        (b"PAR1\x15\0\0", "cut off"),
        (b"PAR1\0\0\0\0\0\0\0\0PAR1", "Parquet file is damaged"),
    ],
    ids=range(10),
)
def test_bad_files_are_refused_with_the_cause(data, problem):
    with pytest.raises(BadFile) as refusal:
        read_all(data)
    assert problem in refusal.value.at("f")


def test_prose_above_json_is_refused_and_not_taken_for_a_header():
    with pytest.raises(BadFile, match="not valid JSON"):
        read_all('Here it is\n[{"a": 1, "b": 2},\n{"a": 3, "b": 4}]', "a.json")


def test_an_external_entity_is_not_read(tmp_path):
    (tmp_path / "private").write_text("hidden")
    with pytest.raises(BadFile, match="not valid XML"):
        read_all(f'<!DOCTYPE r [<!ENTITY x SYSTEM "{tmp_path.as_uri()}/private">]><r><a>&x;</a></r>')


SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from("xy"), inner), max_leaves=4
)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(
    st.lists(st.dictionaries(st.sampled_from("abcd"), VALUES, min_size=1), min_size=2, max_size=6),
    st.booleans(),
)
def test_records_come_back_wherever_pieces_and_batches_end(rows, as_lines):
    text = "\n".join(map(json.dumps, rows)) if as_lines else json.dumps({"data": rows}, indent=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_file, "_BLOCK", 3)
        patch.setattr(json_cursor, "_STEP", 8)
        patch.setattr(records, "_BATCH_ROWS", 2)
        patch.setattr(spool, "_HELD_BATCHES", 1)
        table = read_one(text)
        with open_file(text.encode(), Hints(as_written=True)) as (again,):
            written = [json.loads(row) for batch in again.batches() for row in batch.written]
    assert table.columns == list(dict.fromkeys(key for row in rows for key in row))
    assert values(table) == [[row.get(name) for name in table.columns] for row in rows]
    assert written == rows
    starts = [n for n, line in enumerate(text.split("\n"), 1) if as_lines or line == "  {"]
    assert table.lines == starts


def test_bson_keeps_its_types_and_a_cut_document_is_unfit():
    first = {"n": 2**62, "f": 0.1, "at": datetime(2024, 5, 1, 8, 0, 0, 5000), "d": bson.Decimal128("1.10")}
    twice = b"\x10n\0" + struct.pack("<i", 1) + b"\x10n\0" + struct.pack("<i", 2) + b"\0"
    table = read_one(bson.encode(first) + struct.pack("<i", len(twice) + 4) + twice + bson.encode(first)[:-3])
    assert values(table) == [
        [2**62, 0.1, {"$date": "2024-05-01T08:00:00.005Z"}, {"$numberDecimal": "1.10"}],
        [[1, 2], None, None, None],
    ]
    assert [(unfit.line, unfit.reason) for unfit in table.unfit] == [(3, "the document is cut off")]


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        (
            "<r><x><a>1</a><a>2</a><b/></x><x><b> 007</b></x></r>",
            ["a", "b"],
            [[["1", "2"], ""], [None, " 007"]],
        ),
        (
            '<r><x id="1"><id>2</id><p><q u="m">3</q></p></x></r>',
            ["@id", "id", "p"],
            [["1", "2", {"q": {"@u": "m", "#text": "3"}}]],
        ),
        (
            '<r><s id="a"><v id="1">5</v><v id="2">6</v></s><s id="b"/></r>',
            ["s.id", "id", "v"],
            [["a", "1", "5"], ["a", "2", "6"], ["b", None, None]],
        ),
        ('<r><x><t u="C">1</t></x><x><t u="F">2</t></x></r>', ["t", "t.u"], [["1", "C"], ["2", "F"]]),
        ("<r>" + '<x><f name="a">1</f><f name="b">2</f></x>' * 2 + "</r>", ["a", "b"], [["1", "2"]] * 2),
        ("<r><n>1</n><n>2</n></r>", ["n"], [["1"], ["2"]]),
        ("<r><x><p>a <b>b</b></p></x></r>", ["b", "#text"], [["b", "a <b>b</b>"]]),
        (
            "<r>" + f"<s><name>n</name>{'<v><t>1</t></v>' * 4}</s>" * 2 + "</r>",
            ["name", "t"],
            [["n", "1"]] * 8,
        ),
    ],
)
def test_shapes_of_xml(text, columns, rows):
    table = read_one(text)
    assert (table.columns, values(table)) == (columns, rows)


@pytest.mark.parametrize(
    ("declared", "saved"), [("koi8-r", "koi8-r"), ("utf-16", "utf-8"), ("utf-8", "utf-16")]
)
def test_xml_in_its_encoding_and_what_lies_outside(declared, saved):
    text = (
        f'<?xml version="1.0" encoding="{declared}"?>\n<r by="me"><t>Title</t>\n<x a="да"/>\n<x a="нет"/></r>'
    )
    table = read_one(text.encode(saved))
    assert (table.rows, table.lines) == ([["да"], ["нет"]], [3, 4])
    assert "by = me" in notes(table) and "t = Title" in notes(table)


def test_parquet_keeps_its_types_in_batches(monkeypatch):
    monkeypatch.setattr(parquet, "_BATCH_CELLS", 6)
    frame = pl.DataFrame({"n": range(5), "day": [date(2024, 1, 1)] * 5, "d": [Decimal("1.10")] * 5})
    frame.write_parquet(file := io.BytesIO())
    table = read_one(file.getvalue())
    assert (table.rows, table.lines) == (list(map(list, frame.rows())), [1, 2, 3, 4, 5])

"""Polars and Python read delimited text alike, in blocks of any size, and it can be written back."""

import csv
import random
from io import StringIO

import pytest
from files_kit import read_one
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.formats.readers.model import BadFile, Hints
from pipelines.formats.readers.opening import open_file
from pipelines.formats.readers.text import lines as text_lines
from pipelines.formats.readers.text.delimited import regular

ODD_LINES = [
    *(
        "",
        ",,",
        " , ,",
        '"","",""',
        "id,note,v",
        '\ufeff"id",note,v',
        "# a,b,c",
        "# note",
        "7,a",
        "7",
        "b,1.5",
    ),
    *("7,a,1.5,", "7,a,1.5,x", "7,,a,1.5", '7,"a,1.5', '7,a",1.5', '7,"a"b,1.5', '7,"a" ,1.5', '7,a,"1.5'),
    *(
        "7,a\rb,1.5",
        '7,"a\rb",1.5',
        "7,a\nb,1.5",
        '7,"a\n8,b",1.5',
        '7,"",',
        ",a,1.5",
        "7,é\0,1.5",
        "7, a ,1.5",
    ),
    *('7,"a\\"b",1.5', "7,a\n8,b,1.5,x", "\ufeff7,a,1.5", "x^7,a,1.5"),
]


def everything(text, **hints):
    with open_file(text.encode(), Hints(as_written=True, **hints)) as (table,):
        batches = list(table.batches())
    rows = [row for b in batches for row in zip(b.lines, b.written, b.cells.rows(), strict=True)]
    return table.head, rows, [unfit for b in batches for unfit in b.unfit], table.remarks.counts


@pytest.mark.parametrize("seed", range(36))
def test_neither_the_path_nor_the_block_size_changes_the_result(seed, monkeypatch):
    chance = random.Random(seed)
    notes = [["a", "b"], ["a", '"b,c"', '"d ""e"""', '""', ""], ["a", '"two\nlines"']][seed % 3]
    lines = [f"{n},{chance.choice(notes)},{n % 9}.5" for n in range(500)]
    for odd in chance.sample(ODD_LINES, chance.choice([0, 1, 1, 2, 4])):
        lines.insert(chance.randrange(40, len(lines)), odd)
    text = "\n".join(["id,note,v", *lines, *chance.choice([[], [""], ["Source: us,,", *[",,"] * 150]])])
    text = text.replace("\n", chance.choice(["\n", "\r\n", "\r"])).replace(
        ",", chance.choice([",", "\t", ", "])
    )
    monkeypatch.setattr(text_lines, "FIRST_LINES", 30)
    monkeypatch.setattr(regular, "FEWEST_RECORDS", 10**9)
    expected = everything(text)
    monkeypatch.setattr(regular, "FEWEST_RECORDS", 2)
    for size in (chance.randrange(5, 90), chance.randrange(1200, 3000), 2**20):
        monkeypatch.setattr(text_lines, "BLOCK", size)
        assert everything(text) == expected


@pytest.mark.parametrize("row", ["{},plain", '{},"a ""b"", c"', '{},"two\r\nlines"', "{}"])
def test_a_clean_file_goes_through_polars_with_its_lines(row, monkeypatch):
    read, taken = regular.Regular.read, []
    monkeypatch.setattr(regular.Regular, "read", lambda *given: taken.append(read(*given)) or taken[-1])
    text = "".join(f"{line}\r\n" for line in ["n,note" if "," in row else "n", *map(row.format, range(3000))])
    head, rows, _, _ = everything(text)
    assert sum(part.cells.height for part in taken) > 2900
    assert [line for line, _, _ in rows] == [2 + n * (1 + row.count("\n")) for n in range(3000)]
    assert head + "".join(written for _, written, _ in rows) == text


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.text("a1é", min_size=1), *[st.text('a1 ,;"\n\r#é\\', max_size=4)] * 2), max_size=5)
)
def test_what_the_csv_module_writes_is_read_and_written_back(rows):
    rows = [("x", "y", "z"), *rows, ("x", "y", "z")]
    csv.writer(text := StringIO()).writerows([("one", "two", "three"), *rows])
    head, found, unfit, _ = everything(text.getvalue(), header=1)
    assert ([tuple(cell or "" for cell in row) for _, _, row in found], unfit) == (rows, [])
    assert head + "".join(written for _, written, _ in found) == text.getvalue()


def test_a_rejoined_record_is_written_in_quotes():
    head, rows, _, _ = everything('sep=;\r\nid;note;n\r\n1;"ok";5\r\n\r\n2;one\r\n3" wide;6\r\n3;no;7')
    text = head + "".join(written for _, written, _ in rows)
    assert text == 'sep=;\r\nid;note;n\r\n1;"ok";5\r\n2;"one\r\n3"" wide";6\r\n3;no;7\r\n'


@settings(max_examples=120)
@given(st.lists(st.sampled_from([*"a1,,;\t\"' #\\\n\n\r", "2.5", "word"]), max_size=40).map("".join))
def test_any_text_is_read_or_refused_and_no_line_is_lost(text):
    try:
        table = read_one(text, "in.csv")
    except BadFile:
        assert not text.strip(" \t\r\n,;\"'")
        return
    kept = [table.header, table.rows, [unfit.raw for unfit in table.unfit], table.remarks.examples]
    assert repr(kept).count("word") >= min(1, text.count("word"))

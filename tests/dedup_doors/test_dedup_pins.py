"""Pins, and the review file that collects them."""

import re
from pathlib import Path

import polars as pl
import pytest
from doors_kit import clusters, lines, people

from pipelines.errors import GleaneryError
from pipelines.local_files.pair_files import read_pins, write_review


def test_pins_beat_the_scores_and_an_unknown_row_is_reported(dedup):
    Path("pins.csv").write_text("a,b,pin\n1,101,different\n40,41,same\n2,102,\n7,999,same\n")
    told = dedup("people.csv -o out.csv --pins pins.csv --clusters c.csv")
    found = clusters("c.csv")
    assert (found["101"], found["102"], found["40"]) == ("101", "2", found["41"])
    assert told.err == 'pins.csv:5: the pin is not used, as no row has "999" in the column "id".\n'


def test_pins_in_the_review_outlast_reruns_in_another_order_without_an_id(dedup):
    rows = people().drop("id")
    rows.with_row_index("row").write_csv("in.csv")
    command = "in.csv -o out.csv --review review.csv --cut 1"
    dedup(command)
    before, review = len(lines("out.csv")), pl.read_csv("review.csv", infer_schema=False)
    assert review.columns[:10] == [
        "a",
        "b",
        "pin",
        "chance",
        "merged",
        "row.a",
        "row.b",
        "name.a",
        "name.b",
        "name.score",
    ]
    pair = review.filter(merged="false").head(1)
    assert re.fullmatch("h[0-9a-f]{12}", pair["a"].item())
    pair.with_columns(pin=pl.lit("Same"), note=pl.lit("I rang")).write_csv(
        "review.csv", separator=";", include_bom=True
    )
    rows.reverse().with_row_index("row").write_csv("in.csv")
    for _ in range(2):
        assert dedup(command).err == ""
        assert len(lines("out.csv")) == before - 1
        pinned = [
            (line["a"], line["pin"], line["note"])
            for line in lines("review.csv")
            if line["a"] == pair["a"].item()
        ]
        assert pinned == [(pair["a"].item(), "Same", "I rang")]


def test_a_pin_outlasts_a_spreadsheet_that_reads_ids_as_numbers(dedup):
    people().with_columns(pl.col("id").str.zfill(4)).write_csv("in.csv")
    Path("pins.csv").write_text("a,b,pin\n1,101.0,different\n")
    assert dedup("in.csv -o out.csv --pins pins.csv --clusters c.csv").err == ""
    assert clusters("c.csv")["0101"] == "0101"


def test_a_row_number_is_no_name_for_a_pin(dedup):
    people().drop("id").write_csv("in.csv")
    Path("pins.csv").write_text("a,b,pin\n40,41,same\n")
    told = dedup("in.csv -o out.csv --pins pins.csv")
    assert ("use the names in the review" in told.err, "60 kept" in told.out) == (True, True)


def test_a_pin_on_a_shared_id_must_say_which_row(refused):
    people().with_columns(pl.col("id").replace({"20": "21"})).write_csv("in.csv")
    Path("pins.csv").write_text("a,b,pin\n21,3,same\n")
    assert 'pins.csv:2: several rows have the id "21": 21#h' in refused(
        "in.csv -o out.csv --id id --pins pins.csv"
    )


def test_pins_must_agree_across_both_files(refused):
    Path("pins.csv").write_text("a,b,pin\n1,2,same\n5,6,same\n3,2,same\n")
    Path("review.csv").write_text("a,b,pin\n1,3,different\n")
    message = refused("people.csv -o out.csv --pins pins.csv --review review.csv")
    assert message.startswith(
        "review.csv:2: 1 and 3 are pinned as different, but are the same by pins.csv:2, pins.csv:4"
    )


def test_another_file_is_not_overwritten_as_the_review(refused):
    Path("notes.csv").write_text("x,y\n1,2\n")
    assert "columns a, b and pin" in refused("people.csv -o out.csv --review notes.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,pin\n1,2,smae\n", 'pins.csv:2: "smae" is not a pin. Did you mean "same"'),
        ("a,b,pin\n\n1,,same\n", "pins.csv:3: a pin needs a row in both"),
        ("a,b,pin\n1,1,different\n", "different from itself"),
        ('a,b,pin\n"1,2,same\n', "pins.csv:2: a quote"),
    ],
)
def test_a_wrong_pin_names_its_line(tmp_path, text, message):
    (tmp_path / "pins.csv").write_text(text)
    with pytest.raises(GleaneryError, match=re.escape(message)):
        read_pins(tmp_path / "pins.csv")


@pytest.mark.parametrize(
    ("keep_unpinned", "listed"), [(False, ["'=1", "4", "'@5"]), (True, ["'=1", "3", "'@5"])]
)
def test_a_review_keeps_old_lines_and_repeats_no_pair(tmp_path, keep_unpinned, listed):
    path = tmp_path / "review.csv"
    path.write_text("a,b,pin\n'=1,2,same\n3,4,\n")
    pairs = pl.DataFrame({"a": ["2", "4", "@5"], "b": ["=1", "3", "6"], "chance": 0.5, "merged": False})
    write_review(path, pairs, keep_unpinned=keep_unpinned)
    assert [line["a"] for line in lines(path)] == listed
    assert [(pin.a, pin.b, pin.same) for pin in read_pins(path)] == [("=1", "2", True)]

"""`gleanery dedup` on a table: its results, flags and refusals."""

import gzip
import re
from pathlib import Path

import polars as pl
import pytest
from doors_kit import COPIES, PEOPLE, clusters, lines, people

TRUTH = {id: str(int(id) % 100) for id in people()["id"]}


def test_the_real_command_removes_copies_and_loads_nothing_heavy(harvest):
    given = harvest.write("people.csv", people().write_csv()).read_text()
    done = harvest.gleanery(
        "dedup", "people.csv", "-o", "out.csv", "--clusters", "c.csv", env={"PYTHONPROFILEIMPORTTIME": "1"}
    )
    assert (harvest.path / "out.csv").read_text().splitlines() == given.splitlines()[: PEOPLE + 1]
    assert list(clusters(harvest.path / "c.csv").items()) == list(TRUTH.items())
    assert "72 rows: 60 kept, 12 removed." in done.stdout
    assert "Not compared: id (only numbers the rows" in done.stdout
    imported = set(re.findall(r"\| +([\w.]+)", done.stderr))
    assert imported & {"polars", "scrapy", "sqlalchemy", "pandas"} == {"polars"}


def test_the_summary_is_printed_whatever_the_terminal_can_show(harvest):
    harvest.write("in.csv", "时间,temp\n2025-01-01 00:00,1.5\n")
    done = harvest.gleanery("dedup", "in.csv", "-o", "out.csv", env={"PYTHONIOENCODING": "ascii"})
    assert 'a time in "\\u65f6\\u95f4"' in done.stdout


def test_the_real_command_tells_a_mistake_on_stderr(harvest):
    harvest.write("people.csv", people().write_csv())
    done = harvest.gleanery("dedup", "people.csv", "-o", "out.csv", "--match", "nmae", exits=2)
    assert (done.stdout, done.stderr) == ("", '--match: there is no column "nmae". Did you mean "name"?\n')


def test_clusters_do_not_depend_on_the_order_of_rows(dedup):
    people().sample(fraction=1, shuffle=True, seed=3).write_csv("mixed.csv")
    dedup("mixed.csv -o out.csv --id id --clusters c.csv")
    assert clusters("c.csv") == TRUTH
    assert [row["id"] for row in lines("out.csv")] == [id for id in clusters("c.csv") if int(id) < 100]


def test_without_an_id_rows_are_numbered_from_one(dedup):
    people().drop("id").write_csv("bare.csv")
    dedup("bare.csv -o out.csv --clusters c.csv")
    assert clusters("c.csv") == {str(n + 1): str(n % PEOPLE + 1) for n in range(PEOPLE + COPIES)}


def test_each_removed_row_is_explained_and_a_stale_list_is_emptied(dedup):
    dedup("people.csv -o out.csv.gz")
    first = lines("out.removed.csv")[0]
    assert (first["_id"], first["_kept"], first["_score_city"], first["_score_phone"]) == (
        "101",
        "1",
        "1.0",
        "",
    )
    assert 0.5 < float(first["_score_name"]) < 1
    assert 0 <= float(first["_variance"]) < 0.5
    assert first["name"] == people()["name"][PEOPLE]
    people().head(PEOPLE).write_csv("people.csv")
    dedup("people.csv -o out.csv.gz")
    dedup("people.csv -o other.csv")
    assert (lines("out.removed.csv"), Path("other.removed.csv").exists()) == ([], False)


def test_formulas_are_defused_in_the_removed_rows_only(dedup):
    Path("in.csv").write_text("=what,n\n=1+1,-5\n=1+1,-5\n")
    dedup("in.csv -o out.csv")
    assert Path("out.csv").read_text() == "=what,n\n=1+1,-5\n"
    assert [(line["'=what"], line["n"]) for line in lines("out.removed.csv")] == [("'=1+1", "-5")]


def test_removed_rows_are_marked_as_utf8_for_a_spreadsheet(dedup):
    Path("in.csv").write_text("town\n和合乡\n和合乡\n", "utf-8")
    dedup("in.csv -o out.csv")
    assert Path("out.removed.csv").read_text("utf-8").startswith("\ufeff_id,")
    assert Path("out.csv").read_text("utf-8") == "town\n和合乡\n"


def test_the_printed_flags_can_be_given_back(dedup):
    people().rename({"name": "name, full", "city": "town's name"}).write_csv("odd.csv")
    chosen = dedup("odd.csv -o out.csv").out
    flags = " ".join(line for line in chosen.splitlines() if line.startswith("  --"))
    assert dedup(f"odd.csv -o out.csv {flags}").out == chosen


def test_each_choice_can_be_overridden(dedup):
    flags = "--compare name=exact  --weight name=2|--sort-by city|--window 2:5 --cut 0.9 --max-variance 0.2"
    told = dedup(f"people.csv -o out.csv --match name,city {flags.replace('|', ' ')}").out
    assert [flag for flag in flags.split("|") if flag not in told] == []
    assert "street, phone (not in --match)" in told


def test_a_column_that_keeps_rows_apart_is_named(dedup):
    rows = people().with_columns(id=pl.int_range(pl.len())).rename({"id": "ticket"})
    rows.write_csv("in.csv")
    assert "give --id ticket" in dedup("in.csv -o out.csv").out
    assert "12 removed" in dedup("in.csv -o out.csv --id ticket").out


def test_repeated_and_blank_ids_merge_nothing_and_keep_clusters_apart(dedup):
    people().with_columns(pl.col("id").replace({"20": "21", "30": None, "31": None})).write_csv("in.csv")
    told = dedup("in.csv -o out.csv --id id --clusters c.csv")
    assert "in 4 of the rows, first in row 20" in told.err
    assert len(lines("out.csv")) == len({line["cluster"] for line in lines("c.csv")}) == PEOPLE


READINGS = """n,time,temp
3,2025-01-01 00:00,1.5
2,2025-01-01 00:00,1.5
4,2025-01-01 00:00,1.50
1,2025-01-01 00:01,1.5
"""


@pytest.mark.parametrize(("flags", "kept"), [("", "3241"), ("--id n", "241"), ("--id time", "3241")])
def test_readings_lose_exact_repeats_only(dedup, flags, kept):
    Path("in.csv").write_text(READINGS + READINGS.splitlines()[-1])
    assert "only exact repeats" in dedup(f"in.csv -o out.csv {flags}").out
    assert "".join(row["n"] for row in lines("out.csv")) == kept


def test_a_device_given_as_the_id_of_readings_is_still_compared(dedup):
    Path("in.csv").write_text(
        "device,time,temp\n" + "".join(f"{d},2025-01-01 00:0{m},1\n" for d in "ab" for m in "12")
    )
    assert "4 kept" in dedup("in.csv -o out.csv --id device").out


def test_match_overrides_the_care_for_readings(dedup):
    Path("in.csv").write_text(READINGS)
    told = dedup("in.csv -o out.csv --match time").out
    assert "readings" not in told
    assert "readings" in dedup("in.csv -o auto.csv --match auto").out
    assert len(lines("out.csv")) < 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nobody.csv -o out.csv", "no file or folder nobody.csv"),
        ("people.csv", "-o OUT"),
        ("people.csv -o ./people.csv", "OUT and IN are the same file"),
        ("people.csv -o out.csv --clusters out.csv", "--clusters and OUT are the same file"),
        ("people.csv -o out.csv --clusters out.removed.csv", "are the same file"),
        ("people.csv -o out.csv --review people.csv", "--review and IN are the same file"),
        ("people.csv -o no/out.csv", "there is no folder no"),
        ("people.csv -o .", "it is a folder"),
        ("people.csv -o out", "end the name in .csv"),
        ("people.csv -o out.parquet.gz", "compressed already"),
        ("people.csv -o out.txt --clusters c.csv", "holds one column"),
        ("people.csv -o out.csv --clusters c.parquet", "--clusters writes CSV"),
        ("people.csv -o out.csv --id ID", 'Did you mean "id"?'),
        ("people.csv -o out.csv --id id --match id,name", '"id" is the id'),
        ("people.csv -o out.csv --match ''", "at least one column"),
        ("people.csv -o out.csv --match name --sort-by city", "not among the columns to match"),
        ("people.csv -o out.csv --compare name", "--compare COL=HOW"),
        ("people.csv -o out.csv --compare name=frase", "phrase"),
        ("people.csv -o out.csv --weight name=much", "a number above 0"),
        ("people.csv -o out.csv --weight name=nan", "a number above 0"),
        ("people.csv -o out.csv --window 5", "LEAST:MOST"),
        ("people.csv -o out.csv --window 9:2", "--window: give the least"),
        ("people.csv -o out.csv --cut 85", "--cut is a chance"),
        ("people.csv -o out.csv --encoding utf-9", 'no "utf-9"'),
        ("people.csv -o out.csv --pins none.csv", "none.csv cannot be read"),
        (". --id id --max-variance 0", "only a table takes --id, --max-variance"),
    ],
)
def test_a_mistake_changes_nothing(refused, arguments, message):
    assert message in refused(arguments)


def test_a_link_to_the_input_is_not_written_to(refused):
    Path("link.csv").symlink_to("people.csv")
    assert "the same file" in refused("people.csv -o link.csv")


def test_no_rejoin_settles_short_lines(dedup, refused):
    text = "who,street,town\nIvy,Elm,Graz\nJon,Long\nAcre,Wels\nLou,Oak,Linz\n"
    Path("short.csv").write_text(text)
    assert "--no-rejoin" in refused("short.csv -o out.csv")
    dedup("short.csv -o out.csv --no-rejoin")
    assert Path("out.csv").read_text() == text


def test_the_limit_on_unpacking_can_be_moved(dedup, refused):
    Path("in.csv.gz").write_bytes(gzip.compress(b"who,town\n" + b"Ivy,Graz\n" * 200_000))
    assert "give --max-unpacked" in refused("in.csv.gz -o out.csv --max-unpacked 1MiB")
    dedup("in.csv.gz -o out.csv --max-unpacked 2MiB")
    assert Path("out.csv").read_text() == "who,town\nIvy,Graz\n"

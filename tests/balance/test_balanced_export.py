"""`export --balance` draws real rows, as many of each class, with weights that restore the true rates."""

import json
from collections import Counter
from dataclasses import replace

import polars as pl
import pytest
from balance_kit import describe, readings
from hypothesis import given
from hypothesis import strategies as st
from kit import databases
from kit.harvest import Harvest
from typer.testing import CliRunner

from gleanery.cli import app
from gleanery.stored.balanced_sample import Urn
from pipelines.errors import GleaneryError
from pipelines.pages.page import Page
from pipelines.store.rows.classes import ClassCount


def page(rows, **changes):
    return replace(Page("http://example.org/", body=json.dumps({"items": rows}).encode()), **changes)


def export(harvest, *arguments, to="out.csv"):
    """Return the rows, and what was said."""
    path = harvest.path / to
    words = ["export", "t", "--db", harvest.url, "-o", str(path), *arguments]
    done = CliRunner().invoke(app, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    read = {".csv": pl.read_csv, ".parquet": pl.read_parquet, ".jsonl": pl.read_ndjson}.get(path.suffix)
    return read and read(path), done.output


def weights(rows):
    return dict(rows.group_by("status").agg(pl.col("weight").sum().round(6)).rows())


@pytest.fixture
def filled(harvest):
    """2,000 ordinary rows with 20 faults and 40 alarms, and 30 faults more from a top-up."""
    describe(harvest, "http://example.org/", "balance: {by: status}")
    ordinary = [row for device in "ab" for row in readings(1_000, {"fault": 100, "alarm": 50}, device=device)]
    faults = [row | {"status": "fault"} for row in readings(30, device="c")]
    harvest.feed("t", page(ordinary), page(faults, is_top_up=True))
    return harvest


def test_each_class_gives_as_many_rows_as_the_rarest_has(filled):
    rows, said = export(filled, "--balance", "status", "--bookkeeping")
    assert Counter(rows["status"]) == {"ok": 40, "fault": 40, "alarm": 40}
    assert weights(rows) == {"ok": 1_940, "fault": 20, "alarm": 40}
    assert rows["_top_up"].any()
    drawn = {(device, time.replace("T", " ")[:-1], status) for device, time, status in rows[:, :3].rows()}
    assert len(drawn) == 120
    assert drawn <= set(filled.rows("SELECT device, time, status FROM t"))
    assert "120 rows written" in said


def test_the_seed_alone_decides_the_sample(filled):
    first, _ = export(filled, "--balance", "status")
    assert export(filled, "--balance", "status", "--seed", "0", "--bookkeeping")[0][first.columns].equals(
        first
    )
    assert not export(filled, "--balance", "status", "--seed", "1")[0].equals(first)
    assert export(filled, "--balance", "status", to="out.jsonl")[0].equals(first)
    parquet, _ = export(filled, "--balance", "status", to="out.parquet")
    assert parquet.drop("time").equals(first.drop("time"))
    assert "120 rows written" in export(filled, "--balance", "status", to="out.xlsx")[1]


def test_a_class_with_too_few_rows_gives_them_all_and_none_twice(filled):
    rows, said = export(filled, "--balance", "status", "--per-class", "45")
    assert Counter(rows.unique()["status"]) == {"ok": 45, "fault": 45, "alarm": 40}
    assert weights(rows) == {"ok": 1_940, "fault": 20, "alarm": 40}
    assert "all were taken: alarm (40)" in said


def test_the_filters_come_first(filled):
    rows, _ = export(filled, "--balance", "status", "--device", "a")
    assert (set(rows["device"]), weights(rows)) == ({"a"}, {"ok": 970, "fault": 10, "alarm": 20})
    rows, said = export(filled, "--balance", "status", "--device", "c")
    assert (weights(rows), "their weight is 0: fault" in said) == ({"fault": 0}, True)
    rows, _ = export(filled, "--balance", "status", "--to", "2000-01-01")
    assert (rows.height, rows.columns) == (0, ["device", "time", "status", "weight"])


def test_all_databases_give_the_same_sample(tmp_path):
    """The table has no key, some rows have no time or no class, and a column is called like the weight."""
    names = ["ok", "OK", "ok ", "ök", "x" * 2_000 + "a", "x" * 2_000 + "b"]
    rows = [
        {
            "time": None if at % 5 == 0 else row["time"],
            "status": names[at % 6] if at > 1 else None,
            "Weight": at,
        }
        for at, row in enumerate(readings(302))
    ]
    columns = "columns: {time: {type: time}, status: {}, Weight: {type: int}}"
    samples = []
    for kind in databases.KINDS:
        with databases.throwaway(kind) as url:
            harvest = Harvest(tmp_path / kind, url)
            harvest.source("t", f"url: http://example.org/\nrows: items\n{columns}")
            harvest.feed("t", page(rows))
            assert export(harvest, "--balance", "status")[0].height == 302
            sample, said = export(harvest, "--balance", "status", "--per-class", "10")
            samples.append(sample.rows())
    assert samples == [samples[0]] * len(databases.KINDS)
    assert Counter(sample["status"]) == dict.fromkeys(names, 10) | {None: 2}
    assert sample["_weight"].sum() == 302
    assert "status is NULL in 2 rows" in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--balance", "staus"], 'Did you mean "status"'), (["--seed", "0"], "--seed needs --balance")],
)
def test_a_mistake_writes_nothing(filled, arguments, message):
    with pytest.raises(GleaneryError, match=message):
        export(filled, *arguments)
    assert not (filled.path / "out.csv").exists()


def urn_for(values, size, seed):
    return Urn([ClassCount(value, rows, rows) for value, rows in Counter(values).items()], size, seed)


@given(st.lists(st.sampled_from(["a", "b", None])), st.integers(1, 9), st.integers(0, 99), st.integers(0, 20))
def test_the_urn_draws_exact_numbers_however_the_rows_are_split(values, size, seed, cut):
    whole, urn = urn_for(values, size, seed).draw(values), urn_for(values, size, seed)
    assert urn.draw(values[:cut]) + urn.draw(values[cut:]) == whole
    for value, rows in Counter(values).items():
        drawn = [weight for own, weight in zip(values, whole, strict=True) if own == value and weight]
        assert (len(drawn), sum(drawn)) == (min(rows, size), pytest.approx(rows))


def test_every_row_is_as_likely_to_be_drawn():
    draws = [urn_for("a" * 10, 3, seed).draw("a" * 10) for seed in range(4_000)]
    shares = [sum(map(bool, place)) / len(draws) for place in zip(*draws, strict=True)]
    assert shares == pytest.approx([0.3] * 10, abs=0.025)

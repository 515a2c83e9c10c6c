"""`gleanery sample` and `gleanery rank`, against real forms."""

import json
from pathlib import Path

import polars as pl
import pytest
from kit.site import Reply
from search.degraded import QUICK, serve_copy, stations
from search.form_site import FormSite

from gleanery.deep_web.ranking.factors import FACTORS


def test_sample_keeps_its_budget_writes_clean_rows_and_stores_nothing(harvest, site):
    frame = stations(3000)
    form = FormSite(site, frame, limit=50, ranges=["value"], page_size=30)
    form.fault = lambda sent: Reply("busy", 503) if len(form.queries) % 9 == 0 else None
    harvest.source("weirs", form.source(more=QUICK))
    done = harvest.gleanery("sample", "weirs", "--queries", 45, "--seed", 1, "--json", "-o", "out.parquet")
    figures, rows = json.loads(done.stdout), pl.read_parquet(harvest.path / "out.parquet")
    assert 40 <= figures["queries"] == len(form.queries) <= 45
    assert figures["low"] <= 3000 <= figures["high"]
    assert figures["failed"] >= 4
    assert rows.columns == [*frame.columns, "_flags"]
    assert (
        rows.join(frame, on=["id", "name", "value"]).height == rows["id"].n_unique() == figures["rows"] > 50
    )
    assert not (harvest.path / "gleanery.db").exists()


def test_a_forgotten_next_is_noticed_by_sample_and_rank(harvest, site):
    form = FormSite(site, stations(300), ranges=["value"], keyword=None, page_size=20)
    harvest.source("weirs", form.source(more=QUICK).replace("next: a.next", ""))
    figures = json.loads(harvest.gleanery("sample", "weirs", "--json", "--seed", 1).stdout)
    assert (figures["size"], figures["basis"]) == (300, "at least")
    done = harvest.gleanery("rank", "weirs", "--json")
    factors = json.loads(done.stdout)[0]["factors"]
    assert (factors["size"]["value"], factors["limit"]["value"]) == (300, 20)
    assert "seems to stop at 20 rows" in done.stderr and "expect.total" in done.stderr


def test_sample_obeys_robots_txt(harvest, site):
    form = FormSite(site, stations(50))
    site["/robots.txt"] = "User-agent: *\nDisallow: /results"
    harvest.source("weirs", form.source(more=QUICK))
    assert "robots.txt" in harvest.gleanery("sample", "weirs", exits=1).stderr
    assert not form.queries


def test_rank_orders_degraded_copies_and_names_a_source_that_is_down(harvest, new_site):
    frame, faults = stations(200), ("missing", "typos", "duplicates", "stale", "rows")
    for step in (0, 2):
        harvest.source(f"copy{step}", serve_copy(new_site(), frame, faults, step))
    down = FormSite(new_site(), frame, fault=lambda _: Reply("broken", 500))
    harvest.source("down", down.source(more=QUICK))
    done = harvest.gleanery("rank", "down", "copy2", "copy0", "--json", exits=1)
    best, worse, unranked = json.loads(done.stdout)
    assert (best["source"], best["rank"], worse["rank"], unranked["rank"]) == ("copy0", 1, 2, None)
    assert "500" in unranked["problem"]
    for name in ("size", "completeness", "accuracy", "uniqueness", "freshness"):
        assert best["factors"][name]["value"] > worse["factors"][name]["value"], name
    assert best["factors"]["trust"]["value"] is None


def test_an_empty_source_is_not_ranked(harvest, site):
    harvest.source(
        "empty", FormSite(site, stations(5).head(0), keyword=None, ranges=["value"]).source(more=QUICK)
    )
    assert "no query found a row" in harvest.gleanery("rank", "empty", exits=1).stderr


def test_rank_reuses_a_sample_while_the_site_answers_alike(harvest, site):
    form = FormSite(site, stations(300).drop("updated"), ranges=["value"])
    harvest.source("weirs", form.source(more=QUICK))
    assert "exactly 300 rows" in harvest.gleanery("sample", "weirs").stdout
    asked = len(form.queries)
    harvest.source("weirs", form.source(more=f"{QUICK}\nratings: {{trust: [4, 5]}}"))
    lines = [" ".join(line.split()) for line in harvest.gleanery("rank", "weirs").stdout.splitlines()]
    assert {"ratings trust 0% 4.5", "data freshness 0% not measured", "data size 0% 300"} <= set(lines)
    assert len(form.queries) == asked + 1
    form.frame = form.frame.tail(80)
    assert json.loads(harvest.gleanery("rank", "weirs", "--json").stdout)[0]["factors"]["size"]["value"] == 80


@pytest.mark.parametrize(
    ("more", "arguments", "message"),
    [
        ("", ["sample", "plain"], "no `search` key"),
        ("search: {limit: 5}", ["rank", "plain", "--weight", "sise=2"], 'Did you mean "size"'),
        ("search: {limit: 5}\nratings: {trust: 9}", ["rank", "plain"], "from 1 (worst) to 5"),
    ],
)
def test_mistakes_are_named_before_anything_is_asked(harvest, site, more, arguments, message):
    harvest.source("plain", f"url: {site.url}/search\ncolumns: {{id: {{}}}}\n{more}")
    assert message in harvest.gleanery(*arguments, exits=2).stderr
    assert not site.log


def test_the_manual_has_all_sixteen_factors():
    manual = (Path(__file__).parents[2] / "docs" / "search.md").read_text()
    assert sum(f"| `{factor.name}` |" in manual for factor in FACTORS) == 16

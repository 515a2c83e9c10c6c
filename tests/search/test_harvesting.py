"""Whole harvests through `scrapy crawl`, against a form on loopback."""

import re

import polars as pl
import pytest
from form_site import FormSite
from harvest_kit import PROVED, QUICK, crawl, holds_all, stations
from kit import needs
from kit.site import Reply

from crawler.search.model import Query

SPLIT = {"limit": 25, "categories": ["region"], "ranges": ["height"]}
BY_REGION = {"limit": 50, "categories": ["region"], "keyword": None}


def test_a_form_among_others_is_split_until_the_harvest_is_proved(harvest, site):
    form = FormSite(site, stations(), **SPLIT, neighbours=True, coded=True, token="session")
    assert crawl(harvest, form).stdout.strip().endswith(PROVED)
    assert holds_all(harvest, form)
    assert not site.asked("/login") and not site.asked("/site-search")
    assert {query["do"] for query in form.queries} == {"find"}
    seen = sum(harvest.column("SELECT seen FROM gleanery_queries"))
    assert harvest.counts() == (seen, 160, seen - 160, 0, 0)
    assert PROVED in harvest.gleanery("status").stdout

    form.frame = pl.concat([form.frame, form.frame.tail(1).with_columns(pl.col("id") + 1)])
    assert harvest.crawl("stations").stdout.strip().endswith(PROVED)
    assert holds_all(harvest, form)
    first = "SELECT url FROM gleanery_fetches WHERE run = ? ORDER BY id LIMIT 1"
    assert harvest.rows(first, 1) == harvest.rows(first, 2)


@pytest.mark.parametrize(
    "how",
    [
        {"method": "POST", "multipart": True, "token": "once", "widget": "radio", "page_size": 10},
        {"method": "POST", "token": 4, "widget": "checkbox", "nothing": "row", "ranges": ["opened"]},
        {"answer": "json", "page_size": 10, "has_all": False},
    ],
    ids=str,
)
def test_ways_to_send_a_form_and_to_answer_it(harvest, site, how):
    form = FormSite(site, stations(90), **SPLIT | how)
    assert crawl(harvest, form).stdout.strip().endswith(PROVED)
    assert holds_all(harvest, form)
    assert harvest.counts()[-1] == 0


def test_numbered_pages_are_sent_as_a_field(harvest, site):
    form = FormSite(site, stations(), **BY_REGION, page_size=20, shows_total=True, token="once")
    text = form.source(more="expect: {total: p.total}").replace("next: a.next", "next: {param: page}")
    harvest.source("stations", text)
    assert harvest.crawl("stations").stdout.strip().endswith(PROVED)
    assert holds_all(harvest, form)


def test_a_gbk_site_is_asked_in_gbk_and_its_graph_seeds_another(harvest, site, new_site):
    frame = stations(200, "东南西北中山河湖海镇乡村街道新安平庆阳城𠮷", ["华北", "华南"])
    form = FormSite(site, frame, limit=30, encoding="gbk", needs_query=True)
    line = crawl(harvest, form, "seeds: [山, 𠮷], coverage: 90%").stdout
    assert re.search(r"estimated coverage \d\d(\.\d)?%$", line.strip())
    assert harvest.column("SELECT count(*) FROM stations")[0] >= 150
    assert not any("&#" in query["q"] or "\ufffd" in query["q"] for query in form.queries)

    other = FormSite(new_site(), frame.reverse(), limit=30, needs_query=True)
    harvest.source("other", other.source("graph: stations, coverage: 90%"))
    harvest.crawl("other")
    assert harvest.column("SELECT count(*) FROM other")[0] >= 150
    assert not other.queries[1]["q"].isascii()


def test_runs_of_a_few_pages_add_up_to_one_harvest(any_harvest, site):
    harvest, form = any_harvest, FormSite(site, stations(), **BY_REGION, page_size=20)
    first = crawl(harvest, form, more="max_pages: 8").stdout
    assert "reached `max_pages`" in first and "estimated coverage" in first
    assert len(site.asked("/results")) == 8
    harvest.gleanery("prune", "stations", "--older-than", "0s")
    assert harvest.crawl("stations").stdout.strip().endswith(PROVED)
    assert holds_all(harvest, form)
    assert len(form.queries) <= 7


def test_a_killed_run_is_taken_up(harvest, site):
    form = FormSite(site, stations(), **BY_REGION)
    harvest.source("stations", form.source())

    def kill_once_stored(sent):
        if len(form.queries) == 4:
            while harvest.column("SELECT count(*) FROM gleanery_queries") < [3]:
                site.closed.wait(0.05)
            process.kill()

    form.fault = kill_once_stored
    with harvest.start("scrapy", "crawl", "stations") as process:
        process.communicate(timeout=60)
    assert harvest.crawl("stations").stdout.strip().endswith(PROVED)
    assert holds_all(harvest, form)
    assert len(form.queries) == 7


def test_a_pass_starts_over_once_its_rows_have_left_the_table(harvest, site):
    form = FormSite(site, stations(), **BY_REGION)
    crawl(harvest, form, more="max_pages: 3")
    harvest.gleanery("prune", "stations", "--older-than", "0s")
    harvest.gleanery("reclean", "stations", "--drop-pruned")
    assert crawl(harvest, form).stdout.strip().endswith(PROVED)
    assert holds_all(harvest, form)


LOGIN = '<form><input name="user"><input type="password" name="pass"></form>'
FAULTS = {
    "status": lambda form: Reply("<p>No results</p>", 500),
    "error": lambda form: form.page("<p>Database error: no results could be fetched.</p>"),
    "unknown words": lambda form: form.page("<p>Palvelu on poissa käytöstä</p>"),
    "login": lambda form: form.page(LOGIN),
    "cards": lambda form: form.page("<div class=card>12 Oslo</div>" * 30 + "<p>No more results</p>"),
    "other table": lambda form: form.page("<table class=results><tr><th>a<th>b<tr><td>1<td>2</table>"),
    "other types": lambda form: form.page(
        "<table class=results><tr><th>id<th>name<th>region<th>height<th>opened"
        + "".join(f"<tr><td>{n}<td>x<td>East<td>high<td>2020-01-01" for n in range(900, 906))
    ),
}


def test_bad_pages_are_no_empty_answers_and_are_asked_for_again(harvest, site):
    regions = [region for fault in FAULTS for region in (fault, f"{fault} mended")]
    form = FormSite(site, stations(regions=["A", *regions]), **BY_REGION)
    form.fault = lambda sent: FAULTS[sent["region"]](form) if sent["region"] in FAULTS else None
    assert "proved" not in crawl(harvest, form, more=QUICK, exits=1).stdout
    failed = harvest.column("SELECT query FROM gleanery_queries WHERE status = 'failed'")
    assert {Query.from_json(text).categories[0][1] for text in failed} == FAULTS.keys()

    form.fault, form.queries = None, []
    assert harvest.crawl("stations").stdout.strip().endswith(PROVED)
    assert holds_all(harvest, form)
    assert sorted(query["region"] for query in form.queries) == sorted(FAULTS)


def test_a_skipped_query_ends_the_pass_without_a_proof(harvest, site):
    form = FormSite(site, stations(), **BY_REGION)
    form.fault = lambda sent: Reply("down", 500) if sent["region"] == "East" else None
    harvest.source("stations", form.source(more=QUICK))
    line = harvest.gleanery("run", "--skip-failed").stdout
    assert "1 failed request skipped" in line and "proved" not in line
    assert harvest.column("SELECT count(*) FROM gleanery_queries WHERE status = 'skipped'") == [1]


@pytest.mark.parametrize("status", [200, 404])
def test_unknown_words_for_nothing_found_are_learnt_by_a_test(harvest, site, status):
    form = FormSite(site, stations(), limit=50, categories=["region"])
    form.extra = '<select name="kind"><option>fixed</option><option>adrift</option></select>'

    def nothing(sent):
        if sent["kind"] == "adrift" or not form.frame["name"].str.contains(sent["q"], literal=True).any():
            return form.page(f"<p>Haulla {sent['q']} ei löytynyt mitään</p>", status)
        return None

    form.fault = nothing
    harvest.source("stations", form.source())
    assert harvest.crawl("stations").stdout.strip().endswith(PROVED)
    assert holds_all(harvest, form)


def test_preview_and_reclean(harvest, site):
    form = FormSite(site, stations(60), **SPLIT, nothing="row")
    harvest.source("stations", form.source())
    assert form.frame["name"][0] in harvest.gleanery("preview", "stations").stdout
    assert len(form.queries) == 1
    harvest.crawl("stations")
    harvest.source("stations", form.source().replace("name: {}", "name: {fix: upper}"))
    harvest.gleanery("reclean", "stations")
    form.frame = form.frame.with_columns(pl.col("name").str.to_uppercase())
    assert holds_all(harvest, form)


def test_robots_txt_can_forbid_the_results(harvest, site):
    form = FormSite(site, stations(), **BY_REGION)
    site["/robots.txt"] = "User-agent: *\nDisallow: /results"
    assert "robots.txt forbids it" in crawl(harvest, form, exits=1).stderr
    assert not form.queries


@pytest.mark.parametrize("scripted", [True, False])
def test_a_form_is_filled_in_and_sent_in_a_browser(harvest, site, scripted):
    needs.chromium()
    frame = stations(30, regions=["North", "East"])
    form = FormSite(
        site, frame, **BY_REGION | {"limit": 25}, scripted=scripted, neighbours=True, widget="radio"
    )
    assert crawl(harvest, form, more="render: true" * (not scripted)).stdout.strip().endswith(PROVED)
    assert holds_all(harvest, form)


def test_a_low_limit_is_raised_and_a_proof_says_what_it_assumes(harvest, site):
    form = FormSite(site, stations(), **BY_REGION)
    harvest.source("stations", form.source().replace("limit: 50", "limit: 2"))
    line = harvest.crawl("stations").stdout.strip()
    assert holds_all(harvest, form)
    assert "the form showed 50 rows at once" in line
    assert "no row has an empty region, which `expect.total` would check" in line
    assert line.endswith(PROVED)

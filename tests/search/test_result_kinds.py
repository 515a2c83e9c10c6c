import json

import pytest

from crawler.search.discovery.results import repeated_in, results_among
from pipelines.pages.page import Page

NAMES = ("Upper Mill", "Low Ford", "Kings Weir", "Ash Lock")
MENU = "<table><tr><th>Day<th>Opens<tr><td>Mon<td>9:00<tr><td>Sat<td>10:00</table>"


def repeated(text, kind="text/html"):
    return repeated_in(Page("https://example.org/r", body=text.encode(), content_type=kind))


def kind_of(around, one):
    rows = "".join(one.format(name=name, n=17 * at + 3) for at, name in enumerate(NAMES))
    usual = {records.content for records in repeated(MENU)}
    results = results_among(repeated(MENU + around.format(rows)), usual)
    return results and (results.kind, results.records.count)


@pytest.mark.parametrize(
    ("around", "one", "kind"),
    [
        (
            "<table><tr><th>Gauge<th>Level<th>{}</table>",
            "<tr><td><a href=/{n}>{name}</a><td>{n}<td>",
            "database",
        ),
        ("{}", "<div class=c><h3>{name}</h3><dl><dt>Code<dd>{n}<dt>Depth<dd>1{n} m</dl></div>", "database"),
        ("<ul>{}</ul>", "<li><a href=/{n}>{name}</a><p>编号：{n} 海拔：1{n}米</p>", "database"),
        (
            "<ol>{}</ol>",
            "<li><a href=/{n}>{name}</a><p>… the <b>river</b> rose at {name} by {n} cm …",
            "search",
        ),
        ("<ul>{}</ul>", "<li><a href=/{n}>News of {name}</a> <span>[20{n:02}-03-04]</span>", "search"),
    ],
)
def test_records_are_told_from_links(around, one, kind):
    assert kind_of(around, one) == (kind, len(NAMES))


def test_what_the_site_shows_anyway_is_no_result():
    assert kind_of("<p>Nothing was found.</p>", "") is None


def test_json_is_judged_by_its_fields():
    records = [{"name": name, "level": at} for at, name in enumerate(NAMES)]
    hits = [{"title": name, "url": f"/{at}", "score": at} for at, name in enumerate(NAMES)]
    kinds = [
        results_among(repeated(json.dumps({"hits": each}), "application/json")) for each in (records, hits)
    ]
    assert [results.kind for results in kinds] == ["database", "search"]


@pytest.mark.parametrize("text", ["", "{", "\0" * 50, "<div>" * 5000, "[" * 5000, "<table><tr><tr></table>"])
def test_a_broken_page_has_no_results(text):
    assert results_among(repeated(text)) is None

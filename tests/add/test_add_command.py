"""`gleanery add` and then `scrapy crawl`, as real processes."""

import json
import os
import pty
import subprocess
import sys

import pytest
from kit import needs
from kit.site import Reply

from pipelines.drafting.survey import Survey
from pipelines.pages.page import Page

ROWS = [{"device": "a", "time": f"2024-01-01T00:{at:02}Z", "v": at} for at in range(7)]
SECRET = "s3cr3t-0123456789abcdef"


def part(start):
    return ROWS[start : start + 3]


def following(asked, name="at"):
    start = int(asked.query.get(name, 0))
    return part(start), start + 3 if start + 3 < len(ROWS) else None


def by_link(asked):
    rows, more = following(asked)
    return {"data": rows, "links": {"next": more and f"/data?at={more}"}}


def by_header(asked):
    rows, more = following(asked)
    return Reply(rows, headers={"Link": f'</data?at={more}>; rel="next"'} if more else {})


def by_token(asked):
    rows, more = following(asked, "pageToken")
    return {"items": rows, "nextPageToken": more and str(more)}


def by_page(asked):
    page = int(asked.query.get("page", 1))
    return {"meta": {"page": page, "total_pages": 3, "total": 7}, "data": part(3 * page - 3)}


def by_offset(asked):
    return {"offset": asked.query.get("offset", 0), "limit": 3, "data": following(asked, "offset")[0]}


def table(rows):
    cells = "".join("<tr><td>{device}<td>{time}<td>{v}".format(**row) for row in rows)
    return f"<table><tr><th>Device<th>Time<th>V{cells}</table>"


def by_anchor(asked):
    rows, more = following(asked)
    back = "<a href='?at=0'>Previous page</a>" * ("at" in asked.query)
    return f"<html><a href='/'>More</a>{table(rows)}{back}" + (
        f"<a href='?at={more}'>Next page</a>" if more else ""
    )


@pytest.mark.parametrize("server", [by_link, by_header, by_token, by_page, by_offset, by_anchor])
def test_paging_is_found_from_one_answer(harvest, site, server):
    site["/data"] = server
    said = harvest.gleanery("add", "roof", f"{site.url}/data").stdout
    assert len(site.asked("/data")) == 1
    assert "2024-01-01 00:02:00" in said
    assert not (harvest.path / "gleanery.db").exists()
    harvest.crawl("roof")
    assert harvest.column("SELECT v FROM roof ORDER BY time") == list(range(7))


@pytest.mark.parametrize(
    ("body", "headers", "paging"),
    [
        (
            ROWS,
            {"x-total-count": "20", "x-total-pages": "3"},
            {"next": {"param": "page"}, "expect": {"total": "x-total-count"}},
        ),
        ({"data": ROWS, "has_more": True}, {}, {"next": {"param": "page"}}),
        ({"data": ROWS, "has_more": False}, {}, {}),
        (
            {"data": ROWS, "exceededTransferLimit": True},
            {},
            {"next": {"param": "resultOffset", "step": "rows"}},
        ),
        ({"data": ROWS, "nextToken": "x"}, {}, {"next": {"param": "nextToken", "from": "nextToken"}}),
        (f"<html>{table(ROWS)}<b>1</b><a href='?p=2'>2</a>", {}, {"next": {"param": "p"}}),
    ],
    ids=range(6),
)
def test_other_signs_of_more_pages(body, headers, paging):
    page = Page("http://127.0.0.1/data", body=Reply(body).encoded()[0])
    assert Survey(page, headers).paging(len(ROWS)) == paging


def test_a_total_without_paging_makes_the_crawl_incomplete(harvest, site):
    site["/data"] = {"totalCount": 7, "data": part(0)}
    assert "no paging was found" in harvest.gleanery("add", "roof", f"{site.url}/data").stdout
    harvest.crawl("roof", exits=1)


def test_a_page_that_scripts_build_is_rendered(harvest, site):
    needs.chromium()
    site["/rows"] = table(ROWS)
    site["/data"] = """<html><p id=here>Loading</p><script>
        fetch('/rows').then(r => r.text()).then(t => here.innerHTML = t)</script></html>"""
    harvest.gleanery("add", "roof", f"{site.url}/data")
    assert "render: true" in (harvest.path / "sources/roof.yml").read_text()
    harvest.crawl("roof")
    assert harvest.counts()[:2] == (7, 7)


def test_a_button_for_more_rows_is_clicked(harvest, site):
    needs.chromium()
    site["/data"] = f"""<html><div id=here>{table(ROWS[:4])}</div>
        <button onclick="here.innerHTML = '{table(ROWS[4:])}'; this.remove()">Load more</button></html>"""
    harvest.gleanery("add", "roof", f"{site.url}/data")
    harvest.crawl("roof")
    assert harvest.counts()[:2] == (7, 7)


def test_a_secret_is_sent_and_not_written(harvest, site):
    site["/data"] = lambda asked: (
        {"echo": SECRET, "data": ROWS} if asked.headers["X-Key"] == SECRET else Reply("Who are you?", 401)
    )
    url, env = f"{site.url}/data?token=${{KEY}}", {"KEY": SECRET}
    refused = harvest.gleanery("add", "roof", url, env=env, exits=1).stderr
    assert "401 Unauthorized: Who are you?" in refused
    assert "--header" in refused
    assert "KEY is not set" in harvest.gleanery("add", "roof", url, exits=2).stderr
    added = harvest.gleanery("add", "roof", url, "-H", "X-Key: ${KEY}", env=env)
    assert (
        SECRET not in refused + added.stdout + added.stderr + (harvest.path / "sources/roof.yml").read_text()
    )
    harvest.crawl("roof", env=env)


def test_mistakes_exit_2_and_change_nothing(harvest):
    harvest.write("a.json", json.dumps(ROWS))
    harvest.write("local.csv", "time,v\n2024-01-01 10:00,1\n")
    harvest.source("mine", "# by hand")
    for arguments, cause in {
        ("mine", "a.json"): "--force",
        ("roof", "b.json"): "There is no file b.json.",
        ("roof", "example.org/data"): "starts with http",
        ("http://example.org/", "roof"): "The name goes first",
        ("roof", "local.csv"): "Pass --zone",
        ("roof", "local.csv", "--zone", "Europe/Berln"): 'Did you mean "Europe/Berlin"?',
        ("roof", "a.json", "--rows", "data"): "--rows",
    }.items():
        assert cause in harvest.gleanery("add", *arguments, exits=2).stderr
    assert [path.read_text() for path in harvest.path.glob("sources/*.yml")] == ["# by hand"]


def test_on_a_terminal_it_asks_until_it_has_an_answer(harvest):
    harvest.write("drop/log.csv", "time,v\n03/04/2021 09:00,1\n")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"mdy\nBerlin\nEurope/Berlin\n")
    command = [sys.executable, "-m", "gleanery", "add", "roof", "log.csv"]
    done = subprocess.run(
        command,
        cwd=harvest.path / "drop",
        stdin=terminal,
        capture_output=True,
        text=True,
        timeout=60,
        check=True,
    )
    os.close(keyboard)
    os.close(terminal)
    assert "day first or month first" in done.stderr
    harvest.crawl("roof")
    assert harvest.rows("SELECT time, v FROM roof") == [("2021-03-04 08:00:00", 1)]

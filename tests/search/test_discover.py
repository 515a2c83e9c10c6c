import gzip
import json
import quopri

import polars as pl
import pytest
from form_site import FormSite
from kit import needs
from kit.in_process import save
from kit.site import Reply

from crawler.search.discovery.links import links_in
from pipelines.formats.pages.html_tree import parse

STATIONS = pl.DataFrame(
    {
        "id": range(1, 61),
        "name": [f"{'青东西南'[at % 4]}山{at}号站" for at in range(60)],
        "province": ["云南", "四川", "浙江"] * 20,
        "code": range(1000, 1420, 7),
    }
)
HEADER = '<header><form action="/find"><input name="s"><button>Search</button></form></header>'
LOGIN = '<form action="/session" method="post"><input name="u"><input type="password" name="p"></form>'
REGISTRY = (
    '<form action="/list">省份 <select name="sf"><option>全部<option>云南</select> 海拔 <input name="hb_min">'
    ' 至 <input name="hb_max"><input type="submit" value="查询"></form>'
)


def articles(asked):
    hit = "<li><a href=/{0}>Report {0}</a><p>… how the <b>water</b> stood on day {0} of the year …</p>"
    found = "".join(map(hit.format, range(5))) if asked.query["s"] else ""
    return f"<html>{HEADER}<ol>{found}</ol>"


def test_a_site_is_walked_and_only_its_own_search_forms_are_sent(harvest, site, new_site):
    other = new_site()
    form = FormSite(site, STATIONS, limit=20, categories=["province"], needs_query=True, token="once")
    links = ("/search", "/about", "/logout", "/private", "/away", "/bye", "/gone", f"{other.url}/")
    site["/robots.txt"] = "User-agent: *\nDisallow: /private"
    site["/"] = f"<html>{HEADER}{LOGIN}" + "".join(f'<a href="{link}">more</a>' for link in links)
    site["/about"] = (
        f'<html>{HEADER}<a href="/deep">on</a>'
        f'<form action="{other.url}/search" method="post"><input name="q"><button>Search</button></form>'
        '<form action="/private/search"><input name="q"><button>Search</button></form>'
        '<form action="/search-on" method="post"><input name="q"><button>Search</button></form>'
    )
    site["/find"], site["/deep"] = articles, f"<html>{REGISTRY}"
    site["/away"] = site["/search-on"] = Reply("", 307, {"Location": f"{other.url}/"})
    site["/bye"] = Reply("", 302, {"Location": "/logout"})

    done = harvest.gleanery("discover", site.url, "--json", "--depth", "1")

    forms = json.loads(done.stdout)
    assert [(each["kind"], each["probed"], each["basis"], each["pages"]) for each in forms] == [
        ("search", True, "results", 2),
        ("other", False, "form", 1),
        ("database", True, "results", 1),
        ("search", False, "form", 1),
        ("search", False, "form", 1),
        ("search", True, "form", 1),
    ]
    assert "another origin" in forms[3]["reason"] and "robots.txt" in forms[4]["reason"]
    assert [field["name"] for field in forms[2]["fields"]] == ["q", "province"]
    paths = [asked.path for asked in site.log]
    assert paths.count("/find") == 2 and len(form.queries) <= 3
    assert {"/session", "/logout", "/private", "/private/search", "/deep"}.isdisjoint(paths)
    assert other.log == []
    assert "/gone: the server answered 404" in done.stderr


def test_the_draft_of_a_paged_gbk_form_harvests_every_row(harvest, site):
    options = {"method": "POST", "encoding": "gbk", "token": "session", "neighbours": True}
    form = FormSite(site, STATIONS, limit=25, ranges=["code"], page_size=10, **options)

    done = harvest.gleanery("discover", form.url, "--add", "stations", "--max-pages", "1")

    assert "3. database" in done.stdout and "`limit` is a guess" in done.stdout
    assert "Stopped at --max-pages" in done.stderr
    assert "limit: 25" in (harvest.path / "sources/stations.yml").read_text("utf-8")
    harvest.crawl("stations")
    assert sorted(harvest.column("SELECT name FROM stations")) == sorted(STATIONS["name"])


def test_probes_that_find_one_record_draft_no_limit_of_one(harvest, site):
    names = ["Registry Edmund", *(f"w{at}" for at in range(59))]
    form = FormSite(site, STATIONS.with_columns(name=pl.Series(names)), 50, match="word", needs_query=True)
    done = harvest.gleanery("discover", form.url, "--add", "stations", "--depth", "0")
    draft = (harvest.path / "sources/stations.yml").read_text("utf-8")
    assert "showed 1 row, and no sign of a cap" in done.stdout and len(form.queries) > 4
    assert "1 rows" not in done.stdout and "limit: 100" in draft and "key: [id]" in draft


def test_a_date_that_happens_to_differ_in_the_probe_is_no_key(harvest, site):
    days = [f"2020-01-{1 + at % 20:02}" for at in range(60)]
    frame = STATIONS.select(opened=pl.Series(days), height="code")
    form = FormSite(site, frame, limit=20, keyword=None, ranges=["height"])
    harvest.gleanery("discover", form.url, "--add", "stations", "--depth", "0", "--zone", "UTC")
    harvest.crawl("stations")
    assert harvest.column("SELECT count(*) FROM stations") == [60]


def test_a_form_that_a_script_sends_is_probed_in_the_browser(harvest, site):
    needs.chromium()
    form = FormSite(site, STATIONS, limit=20, scripted=True)
    done = harvest.gleanery("discover", form.url, "--json", "--render", "--depth", "0")
    assert [each["kind"] for each in json.loads(done.stdout)] == ["database"]


def test_a_first_page_that_fails_is_an_error(harvest, site):
    done = harvest.gleanery("discover", f"{site.url}/nothing", "--json", exits=1)
    assert done.stdout == "" and "404" in done.stderr


@pytest.mark.parametrize(
    "link",
    [
        '<a href="/account/signOut">x</a>',
        '<a href="/s?action=delete&id=3">x</a>',
        '<a href="/s/3">删除</a>',
        '<a href="/s/3"><img alt="Remove"></a>',
        '<a href="/s/3" data-method="post">x</a>',
        '<a href="/s/3" onclick="return confirm(1)">x</a>',
        '<a href="/relay/1/toggle">x</a>',
        '<a href="/all.zip">x</a>',
        '<a href="http://example.org:81/">x</a>',
        '<a href="http://[">x</a>',
    ],
)
def test_a_link_that_may_act_or_leave_is_not_followed(link):
    page = parse(f'{link}<a href="/login#top">Log in</a><iframe src="query.jsp"></iframe>')
    found = list(links_in(page, "http://example.org/", "http://example.org/"))
    assert found == [("http://example.org/login", False), ("http://example.org/query.jsp", True)]


PAGE = f'<html><meta charset="gbk">{HEADER}{LOGIN}{REGISTRY}{HEADER}'
MHTML = (
    b'From: <Saved by Blink>\r\nContent-Type: multipart/related;\r\n\tboundary="b"\r\n\r\n'
    b"--b\r\nContent-Type: text/html\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n%s\r\n--b--\r\n"
)
SAVED = {
    "gbk": PAGE.encode("gbk"),
    "utf-8 under the old declaration": PAGE.encode(),
    "utf-16": PAGE.encode("utf-16"),
    "gzip": gzip.compress(PAGE.encode("gbk")),
    "mhtml": MHTML % quopri.encodestring(PAGE.encode("gbk")),
    "cut short": PAGE.encode("gbk").removesuffix(b"</button></form></header>"),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_saved_page_is_judged_by_its_forms_alone(command, how):
    save("page [1].html", SAVED[how])
    forms = json.loads(command("discover 'page [1].html' --json").out)
    assert [each["kind"] for each in forms] == ["search", "other", "database", "search"]
    assert forms[2]["fields"][0] == {"name": "sf", "type": "select", "label": "省份", "options": 2}
    assert {(each["probed"], each["basis"]) for each in forms} == {(False, "form")}


def test_a_saved_page_asks_nothing_of_its_site_and_cannot_command_the_terminal(command, site):
    save("p.html", f"<!-- saved from url=(0022){site.url}/a -->{HEADER}".replace('"s"', '"s\x1b[2J"'))
    out = command("discover p.html").out
    assert f"GET {site.url}/find" in out and "saved one; judged by the form alone" in out
    assert "\x1b" not in out and site.log == []


def test_what_cannot_be_discovered_is_said(command):
    save("p.pdf", b"%PDF-1.4")
    assert "no web page" in command("discover p.pdf", exits=1).err
    save("empty.html", "\n")
    assert "it is empty" in command("discover empty.html", exits=1).err
    assert "need an address" in command("discover p.pdf --add x", exits=2).err
    assert "starts with http" in command("discover www.example.org", exits=2).err

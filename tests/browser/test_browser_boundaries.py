"""Where the browser may go, and what it takes along."""

import asyncio
import base64
import json
from collections import defaultdict
from urllib.parse import urlsplit

import pytest
from browser_kit import Reply, Site, options, page, pages, read, redirect
from kit.certificates import self_signed
from kit.waiting import until

from crawler.browser import BrowserPool
from pipelines.errors import PageError

KEY = {"X-Api-Key": "secret", "Authorization": "Bearer secret"}


def keys_at(site, path):
    return [{name: headers[name] for name in KEY if name in headers} for headers in site.headers_at(path)]


@pytest.mark.parametrize("host", ["127.0.0.1", "other.test"], ids=["another port", "another host"])
def test_headers_go_only_to_the_origin_of_the_visit(pool, site, host):
    with Site(host) as other:
        other.routes = dict.fromkeys(["/fetched", "/bounced", "/image", "/frame"], Reply("ok"))
        other.routes["/landing"] = page("add([0])")
        site.routes["/bounce"] = redirect(f"{other.url}/bounced")
        site.routes["/leave"] = redirect(f"{other.url}/landing")
        script = f"""await get(0, 1);
            for (const url of ["{other.url}/fetched", "/bounce"]) await fetch(url, {{mode: "no-cors"}});
            while (document.readyState != "complete") await sleep(20);
            location = "/leave";"""
        home = page(script, f'<img src="{other.url}/image"><iframe src="{other.url}/frame"></iframe>')
        visit = site.visit(home, headers=KEY, cookies={"login": "abc"}, hosts=frozenset({host}), wait=".row")
        assert pages(pool, visit) == [[0]]
    assert {headers["Cookie"] for _, headers in site.requests} == {"login=abc"}
    assert {headers["Cookie"] for _, headers in other.requests} == {None}
    for path in ("/", "/rows", "/bounce", "/leave"):
        assert keys_at(site, path) == [KEY]
    for path in other.routes:
        assert keys_at(other, path) == [{}]


def test_header_that_the_browser_refuses_is_an_error(pool, site):
    with pytest.raises(PageError, match="refuses to send one of the source's headers"):
        read(pool, site.visit(page("add([0])"), headers={"X Key": "secret"}))


@pytest.mark.parametrize("way", ["redirect", "script", "click"])
def test_page_may_not_leave_its_hosts(pool, site, other_site, way):
    away = f"{other_site.url}/away"
    home = {
        "redirect": redirect(f"{away}?key=secret"),
        "script": page(f"add([0]); location = '{away}'"),
        "click": page("add([0])", f'<div id="list"></div><a href="{away}" target="_blank">Next</a>'),
    }[way]
    with pytest.raises(PageError, match=f"The page went to {away}, which is not on a host of this source"):
        read(pool, site.visit(home, click="a"))
    assert other_site.requests == []


def test_click_opens_no_popup(pool, site, other_site):
    script = f"""add([0]);
        $("button").onclick = (e) => {{ show([open("{other_site.url}") ? 9 : 1]); e.target.remove(); }}"""
    home = page(script, '<div id="list"></div><button>Next</button>')
    assert pages(pool, site.visit(home, click="button")) == [[0], [1]]
    assert other_site.requests == []


def test_local_file_is_not_opened(pool, site, tmp_path):
    (file := tmp_path / "local.html").write_text("<p>local</p>")
    with pytest.raises(PageError, match="only http and https"):
        read(pool, site.visit(url=file.as_uri()))


def test_visit_leaves_nothing_for_the_next(pool, site):
    script = """add([localStorage.length + sessionStorage.length + name.length]);
        localStorage.page = sessionStorage.page = window.name = document.cookie = "page=2";"""
    assert pages(pool, site.visit(page(script), cookies={"login": "abc"}, headers=KEY)) == [[0]]
    assert pages(pool, site.visit()) == [[0]]
    sent = [(each["Cookie"], each["X-Api-Key"], each["User-Agent"]) for each in site.headers_at("/")]
    assert sent == [("login=abc", "secret", "gleanery-test"), (None, None, "gleanery-test")]


def test_proxy_is_used_with_its_password_and_size_is_limited(chromium, site):
    with Site() as proxy:
        password = "Basic " + base64.b64encode(b"me:p@ss").decode()

        def home(_query):
            if proxy.requests[-1][1]["Proxy-Authorization"] == password:
                return page("add([0])")
            return Reply("", 407, {"Proxy-Authenticate": 'Basic realm="proxy"'})

        proxy.routes = {"/": home, "/large": page("add(range(0, 500))")}
        address = proxy.url.replace("//", "//me:p%40ss@")
        pool = BrowserPool(options(chromium, proxy=address, max_bytes=5000))
        try:
            assert pages(pool, site.visit()) == [[0]]
            with pytest.raises(PageError, match="larger than the limit of 5000 bytes"):
                read(pool, site.visit(url=f"{site.url}/large"))
        finally:
            asyncio.run(pool.close())
    assert site.requests == []


def test_chromium_and_selenium_ask_for_nothing_of_their_own(chromium_with, site, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "selenium.webdriver.common.selenium_manager.SeleniumManager.binary_paths",
        lambda *_: pytest.fail("Selenium Manager may download a browser."),
    )
    log = tmp_path / "net.json"
    pool = BrowserPool(options(chromium_with(f"--log-net-log={log}")))
    # A form invites autofill look-ups, and the many requests push the log's buffer to disk.
    form = '<div id="list"></div><form><input name="email"><input name="city"><input type="password"></form>'
    script = "await sleep(1500); for (const n of range(0, 20)) add(await get(n, n + 1))"
    try:
        read(pool, site.visit(page(script, form)))
        until(lambda: f"{site.url}/rows" in log.read_text())
    finally:
        asyncio.run(pool.close())
    connections = defaultdict(dict)
    for line in log.read_text().splitlines()[2:-1]:  # an event a line, and the last may be cut off
        event = json.loads(line.rstrip(","))
        connections[event["source"]["id"]].update(event.get("params", {}))
    routes = {
        (urlsplit(c["url"]).hostname, c["proxy_info"]) for c in connections.values() if "proxy_info" in c
    }
    assert {route for route in routes if route[1] != "PROXY nowhere.invalid:80"} == {("127.0.0.1", "DIRECT")}


def test_certificate_is_checked_unless_that_is_turned_off(pool, chromium, tmp_path):
    trusting = BrowserPool(options(chromium, verify_certificates=False))
    with Site(certificate=self_signed(tmp_path)) as site:
        with pytest.raises(PageError, match="could not be loaded: the server's certificate"):
            read(pool, site.visit(page("add([0])")))
        try:
            assert pages(trusting, site.visit(cookies={"login": "abc"})) == [[0]]
            assert site.headers_at("/")[0]["Cookie"] == "login=abc"
        finally:
            asyncio.run(trusting.close())

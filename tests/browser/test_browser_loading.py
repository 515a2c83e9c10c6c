"""When a page counts as ready, and what a page that never gets there is reported as."""

import pytest
from browser_kit import Reply, numbers, page, pages, read, redirect

from crawler.browser import limits
from pipelines.errors import PageError

# One after the other, so that each is for a while the only sign of more. The first row missing names it.
WAYS_TO_LOAD = """
    alert("Welcome"); add(await get(0, 2));
    add(await get(2, 4, 0.7));
    for (const n of range(4, 8)) { add([n]); await sleep(100); }
    await new Promise((done) => {
        let n = 8;
        const id = setInterval(() => { add([n++]); if (n == 12) done(clearInterval(id)); }, 120);
    });
    await sleep(700); add(await get(12, 14));
    const url = `${location.origin}/rows?from=14&to=16&delay=0.7`;
    const code = `fetch("${url}").then((r) => r.json()).then(postMessage)`;
    new Worker(URL.createObjectURL(new Blob([code]))).onmessage = ({data}) => add(data);"""


def test_page_is_read_once_its_requests_timers_and_workers_have_brought_all_rows(pool, site):
    assert pages(pool, site.visit(page(WAYS_TO_LOAD))) == [list(range(16))]


def test_poll_that_never_ends_is_not_waited_for(pool, site):
    script = "show(await get(0, 6)); setInterval(async () => show(await get(0, 6)), 200)"
    assert pages(pool, site.visit(page(script))) == [list(range(6))]


def test_table_that_never_stands_still_is_read_in_the_end(pool, site, monkeypatch):
    monkeypatch.setattr(limits, "RESTLESS", 0.5)
    script = "add([0, 1]); (function tick(t) { $('.row').title = t; requestAnimationFrame(tick); })()"
    assert pages(pool, site.visit(page(script))) == [[0, 1]]


def test_loading_notice_is_waited_out(pool, site, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_TIMER", 0)
    monkeypatch.setattr(limits, "GRACE", 20)
    home = page(
        "add([0]); await sleep(700); add([1]); $('p').remove()", '<div id="list"></div><p>Loading…</p>'
    )
    assert pages(pool, site.visit(home)) == [[0, 1]]


def test_wait_selector_holds_the_page_back(pool, site, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_TIMER", 0)
    home = page("add([0]); await sleep(900); add([1]); document.body.id = 'done'")
    assert pages(pool, site.visit(home, wait="#done")) == [[0, 1]]


def test_wait_selector_excuses_a_long_poll(pool, site, monkeypatch, caplog):
    monkeypatch.setattr(limits, "PATIENCE", 0.3)
    site.routes["/poll"] = site.never
    assert pages(pool, site.visit(page("fetch('/poll'); add([0])"), wait=".row")) == [[0]]
    assert f"Not waiting any longer for {site.url}/poll" in caplog.text


def test_missing_wait_selector_is_an_error(pool, site):
    with pytest.raises(PageError, match='Nothing matched the `wait` selector "#done" within 4 s'):
        read(pool, site.visit(page("add([0])"), wait="#done", timeout=4))


def test_unanswered_request_is_an_error(pool, site):
    site.routes["/more"] = site.never
    with pytest.raises(PageError, match=f"still waiting for {site.url}/more after 4 s"):
        read(pool, site.visit(page("add([0]); fetch('/more')"), timeout=4))


def test_malformed_selector_is_an_error(pool, site):
    with pytest.raises(PageError, match='`rows` selector "td::text" is not CSS'):
        read(pool, site.visit(page(), rows="td::text"))


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (Reply("busy", 503), "was answered with status 503"),
        (Reply("gone", 404), "was answered with status 404"),
        (Reply("[1,", headers={"Content-Length": 99}), "failed with net::ERR_CONTENT_LENGTH_MISMATCH"),
    ],
    ids=["503", "404", "cut off"],
)
def test_failed_request_is_an_error_that_hides_the_query(pool, site, reply, problem):
    site.routes["/more"] = reply
    script = "add([0]); const x = new XMLHttpRequest(); x.open('GET', '/more?key=secret'); x.send()"
    with pytest.raises(PageError) as error:
        read(pool, site.visit(page(script)))
    assert (
        str(error.value) == f"The page's request to {site.url}/more {problem}, so rows are probably missing."
    )


def test_failed_request_that_the_page_repeats_is_forgiven(pool, site):
    replies = iter([Reply("busy", 503), Reply("[1]")])
    site.routes["/more"] = lambda _: next(replies)
    script = "add([0]); await fetch('/more'); await sleep(200); add(await (await fetch('/more')).json())"
    assert pages(pool, site.visit(page(script))) == [[0, 1]]


def test_refused_request_to_another_host_is_a_warning(pool, site, other_site, caplog):
    home = page(f"add([0]); fetch('{other_site.url}/count?key=secret')")
    assert pages(pool, site.visit(home)) == [[0]]
    assert f"{other_site.url}/count" in caplog.text
    assert "secret" not in caplog.text


@pytest.mark.parametrize(("status", "body"), [(404, "<p>Nothing here</p>"), (503, ""), (401, "Who?")])
def test_error_status_comes_back_as_a_snapshot(pool, site, status, body):
    site.routes["/moved"] = Reply(body, status, {"WWW-Authenticate": 'Basic realm="x"'})
    [snapshot] = read(pool, site.visit(redirect("/moved"), wait="#never", click="#next"))
    assert (snapshot.status, snapshot.url) == (status, f"{site.url}/moved")
    assert body in snapshot.html


def test_script_redirect_is_followed(pool, site):
    site.routes["/new"] = page("add(await get(1, 3))")
    [snapshot] = read(pool, site.visit(page("add([0]); await sleep(100); location = '/new'")))
    assert (snapshot.status, snapshot.url, numbers(snapshot)) == (200, f"{site.url}/new", [1, 2])


def test_dropped_connection_is_an_error(pool, site):
    with pytest.raises(PageError, match="could not be loaded: net::ERR_EMPTY_RESPONSE"):
        read(pool, site.visit(lambda _: None))


def test_download_is_an_error(pool, site):
    with pytest.raises(PageError, match="is a download or an empty answer, not a page"):
        read(pool, site.visit(Reply("a,b", headers={"Content-Disposition": "attachment"})))

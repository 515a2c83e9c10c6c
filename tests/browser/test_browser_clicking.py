"""Next buttons and load-more buttons."""

import asyncio

import pytest
from browser_kit import Reply, numbers, page, pages, read

from crawler.browser import limits
from pipelines.errors import PageError

BODY = '<div id="list"></div><button id="next">Next</button><p id="clock"></p>'
THREE_PAGES = [[0, 1], [2, 3], [4, 5]]


def pager(turn):
    """`turn` draws page `n`, at first and after each click."""
    script = f"""const next = $("#next"); let n = -1;
        (next.onclick = async () => {{ n++; {turn} }})();"""
    return page(script, BODY)


def test_clicking_ends_once_each_button_is_gone_hidden_or_disabled(pool, site):
    script = """const [a, b, c, d] = document.querySelectorAll("button"); let n = -1;
        (a.onclick = async () => {
            n++; show(await get(2 * n, 2 * n + 2));
            if (n == 2) { a.remove(); b.hidden = true; c.disabled = true; d.className = "page disabled"; }
        })();"""
    home = page(script, '<div id="list"></div>' + "<button>Next</button>" * 4)
    assert pages(pool, site.visit(home, click="button")) == THREE_PAGES


def test_button_disabled_for_a_request_or_a_timer_is_not_the_end(pool, site):
    loading = "if (n == 1) await get(0, 0, 0.7); if (n == 2) await sleep(700)"
    home = pager(f"next.disabled = true; show([n]); {loading}; next.disabled = n == 3")
    assert pages(pool, site.visit(home, click="#next")) == [[0], [1], [2], [3]]


def test_button_disabled_for_a_long_timer_is_not_the_end(pool, site, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_TIMER", 0.1)
    home = pager("next.disabled = true; show([n]); if (n == 1) await sleep(900); next.disabled = n == 2")
    assert pages(pool, site.visit(home, click="#next")) == [[0], [1], [2]]


def test_button_disabled_for_a_slow_third_party_is_not_the_end(pool, site, other_site, monkeypatch):
    monkeypatch.setattr(limits, "PATIENCE", 0.1)
    slow = f"fetch('{other_site.url}/rows?from=0&to=0&delay=1.2', {{mode: 'no-cors'}})"
    home = pager(f"next.disabled = true; if (n) await {slow}; show([n]); next.disabled = n == 1")
    assert pages(pool, site.visit(home, click="#next", hosts=frozenset({"other.test"}))) == [[0], [1]]


def test_button_disabled_until_a_stream_answers_is_not_the_end(pool, site):
    def events(_query):
        site.closing.wait(1.5)
        return Reply("data: go\n\n", headers={"Content-Type": "text/event-stream"})

    site.routes["/events"] = events
    answer = "new Promise((go) => { new EventSource('/events').onmessage = go; })"
    home = pager(f"next.disabled = true; if (n) await {answer}; show([n]); next.disabled = false")

    async def two_pages():
        async with pool.tab(site.visit(home, click="#next")) as tab:
            return [await tab.next_page(), await tab.next_page()]

    assert [numbers(snapshot) for snapshot in asyncio.run(two_pages())] == [[0], [1]]


def test_load_more_gives_all_rows_so_far(pool, site):
    home = pager("add(await get(2 * n, Math.min(2 * n + 2, 4))); next.hidden = n == 2")
    assert pages(pool, site.visit(home, click="#next")) == [[0, 1], [0, 1, 2, 3]]


def test_links_are_followed_up_to_an_error_status(pool, site):
    site.routes["/2"] = page("add([1])", '<div id="list"></div><a href="/3">Next</a>')
    site.routes["/3"] = Reply("broken", 500)
    home = page("add([0])", '<div id="list"></div><a href="/2" target="_blank">Next</a>')
    found = read(pool, site.visit(home, click="a"))
    assert [(each.status, numbers(each)) for each in found] == [(200, [0]), (200, [1]), (500, [])]


def test_table_is_not_read_while_it_shows_a_message(pool, site, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_TIMER", 0)
    script = """$("#next").onclick = async () => {
        $("tbody").innerHTML = "<tr><td colspan=2>One moment</td></tr>";
        await sleep(400);
        $("tbody").innerHTML = `<tr><td>r${1}</td><td>7</td></tr>`;
        $("#next").remove();
    }"""
    body = '<table><tbody><tr><td>r0</td><td>5</td></tr></tbody></table><button id="next">Next</button>'
    assert pages(pool, site.visit(page(script, body), rows="table", click="#next")) == [[0], [1]]


def test_click_that_changes_nothing_but_a_clock_is_an_error(pool, site):
    script = "add([0]); setInterval(() => { $('#clock').textContent = Date.now(); }, 200)"
    with pytest.raises(PageError, match='Clicking "#next" changed nothing within 4 s'):
        read(pool, site.visit(page(script, BODY), rows=None, click="#next", timeout=4))


def test_clicking_in_a_circle_is_an_error(pool, site):
    with pytest.raises(PageError, match='Clicking "#next" came round to an earlier page'):
        read(pool, site.visit(pager("show([n % 3])"), click="#next"))


def test_failed_request_behind_a_click_is_not_the_end(pool, site):
    site.routes["/more"] = Reply("busy", 500)
    home = pager("if (n) { next.remove(); fetch('/more'); } else show([0])")
    with pytest.raises(PageError, match="/more was answered with status 500"):
        read(pool, site.visit(home, click="#next"))


def test_clicking_without_end_is_an_error(pool, site, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CLICKS", 2)
    with pytest.raises(PageError, match="still there after the limit of 2 clicks"):
        read(pool, site.visit(pager("show([n])"), click="#next"))

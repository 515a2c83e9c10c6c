"""Lists that grow, or are redrawn, as they scroll."""

import pytest
from browser_kit import Reply, every_row, page, pages, read

from crawler.browser import limits
from pipelines.errors import PageError

LIST = '<div id="list"></div><div id="end">.</div>'
BOX = f'<div id="box" style="height: 300px; overflow: auto; position: relative">{LIST}</div>'
MORE = """let n = 0, busy = false;
    async function more() {
        if (busy || n >= 120) return;
        busy = true; add(await get(n, n += 40, 0.2)); busy = false;
    }
    await more();"""
# Only the rows in view are in the document.
VIRTUAL = """const box = $("#box"), list = $("#list"); let total = 45;
    const first = () => Math.floor(box.scrollTop / 30);
    const inView = () => range(first(), Math.min(first() + 11, total));
    function place() {
        list.style = `box-sizing: border-box; height: ${total * 30}px; padding-top: ${first() * 30}px`;
    }
    function draw() { place(); show(inView()); }
    box.style.overflowAnchor = "none"; $("#end").remove(); draw();"""


def test_infinite_scroll_gives_one_snapshot_with_every_row(pool, site):
    script = MORE + "new IntersectionObserver(([e]) => e.isIntersecting && more()).observe($('#end'))"
    home = page(script, LIST + '<footer style="height: 2000px"></footer>')
    assert pages(pool, site.visit(home, scroll=True)) == [list(range(120))]


def test_container_with_a_debounced_handler_is_scrolled(pool, site):
    script = """const box = $("#box"); let id;
        const check = () => box.scrollTop + 320 > box.scrollHeight && more();
        box.onscroll = () => { clearTimeout(id); id = setTimeout(check, 200); }"""
    assert pages(pool, site.visit(page(MORE + script, BOX), scroll=True)) == [list(range(120))]


@pytest.mark.parametrize("rows", [".row", None])
def test_virtualised_list_loses_no_row(pool, site, rows):
    home = page(VIRTUAL + "box.onscroll = draw", BOX)
    assert every_row(pool, site.visit(home, scroll=True, rows=rows)) == list(range(45))


def test_virtualised_list_that_fetches_each_screen_loses_no_row(pool, site):
    script = (
        "box.onscroll = async () => { place(); show([]); show(await get(first(), inView().at(-1) + 1, 0.1)) }"
    )
    assert every_row(pool, site.visit(page(VIRTUAL + script, BOX), scroll=True)) == list(range(45))


def test_virtualised_list_that_an_interval_recycles_loses_no_row(pool, site, monkeypatch):
    monkeypatch.setattr(limits, "END_GRACE", 1)
    script = """setInterval(() => {
        place();
        [...list.children].forEach((row, i) => { row.textContent = `r${Math.min(first() + i, total - 1)}`; });
        list.style.overflow = "hidden";
    }, 300)"""
    assert every_row(pool, site.visit(page(VIRTUAL + script, BOX), scroll=True)) == list(range(45))


def test_virtualised_list_that_grows_at_its_end_loses_no_row(pool, site):
    # It grows only when pushed against its end, and then no row changes until it moves again.
    script = """let last = -1;
        box.onscroll = () => {
            if (box.scrollTop == last && last > 0) { total = 60; place(); } else draw();
            last = box.scrollTop;
        }"""
    assert every_row(pool, site.visit(page(VIRTUAL + script, BOX), scroll=True)) == list(range(60))


def test_virtualised_table_that_scrolls_with_the_page_loses_no_row(pool, site):
    script = """(onscroll = () => {
        const first = Math.floor(scrollY / 30);
        $("table").style.top = `${first * 30}px`;
        const inView = range(first, Math.min(first + Math.ceil(innerHeight / 30) + 1, 150));
        $("table").innerHTML = inView.map((n) => `<tr class="row"><td>r${n}</td><td>7</td></tr>`).join("");
    })()"""
    body = '<div style="height: 4500px"><table cellspacing="0" style="position: relative"></table></div>'
    assert every_row(pool, site.visit(page(script, body), rows="table", scroll=True)) == list(range(150))


def test_each_clicked_page_is_scrolled(pool, site):
    script = """let base = 0; total = 25;
        (box.onscroll = () => { place(); show(inView().map((n) => n + base)); })();
        $("button").onclick = () => { base = 25; box.onscroll(); $("button").remove(); }"""
    home = page(VIRTUAL + script, BOX + "<button>Next</button>")
    assert every_row(pool, site.visit(home, scroll=True, click="button")) == list(range(50))


def test_failed_request_behind_a_scroll_is_not_the_end(pool, site):
    site.routes["/more"] = Reply("slow down", 429)
    home = page("add(range(0, 60)); onscroll = () => fetch('/more')")
    with pytest.raises(PageError, match="/more was answered with status 429"):
        read(pool, site.visit(home, scroll=True))


def test_list_may_end_with_a_404(pool, site):
    home = page("add(range(0, 60)); onscroll = () => fetch('/more')")
    assert pages(pool, site.visit(home, scroll=True)) == [list(range(60))]


def test_404_in_the_middle_of_a_list_is_an_error(pool, site):
    script = "box.onscroll = () => { if (first() > 0 && first() < 15) fetch('/more'); draw(); }"
    with pytest.raises(PageError, match="/more was answered with status 404"):
        read(pool, site.visit(page(VIRTUAL + script, BOX), scroll=True))


def test_scrolling_without_end_is_an_error(pool, site, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SCROLL_STEPS", 4)
    home = page("let n = 0; (onscroll = () => add(range(n, n += 60)))()")
    with pytest.raises(PageError, match="still growing after the limit of 4 scroll steps"):
        read(pool, site.visit(home, scroll=True))

"""Starting, sharing, replacing and ending browsers."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from browser_kit import numbers, options, page, pages, read, snapshots
from kit.waiting import until

from crawler.browser import BrowserPool, limits
from pipelines.errors import PageError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Processes are looked up in /proc.")

PAGER = page(
    """let n = 0; show([0]);
    $("button").onclick = async (e) => { show(await get(++n, n + 1)); e.target.hidden = n == 4; }""",
    '<div id="list"></div><button>Next</button>',
)
OWNER = """
import asyncio, sys
from browser_kit import *
from crawler.browser import BrowserPool, Executables
pool = BrowserPool(options(Executables(*sys.argv[1:])))
print(pages(pool, Site().visit(page("add([0])"))), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def scratch(monkeypatch):
    """The folder that this test's browsers work in. It is short, as Chromium puts sockets there."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        monkeypatch.chdir(folder)
        yield Path(folder)


def running(scratch):
    """Return the command lines, by process id, of what this test has started."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            command = (process / "cmdline").read_text(errors="replace").replace("\0", " ")
            if str(scratch) in command or (process / "cwd").readlink() == scratch:
                found[int(process.name)] = command
    found.pop(os.getpid(), None)
    return found


def kill(scratch, part):
    is_part = {
        "tab": lambda command: "--type=renderer" in command,
        "browser": lambda command: "--user-data-dir" in command and "--type=" not in command,
        "driver": lambda command: "--port=0" in command,
    }[part]
    victims = [pid for pid, command in running(scratch).items() if is_part(command)]
    assert victims
    for pid in victims:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def test_crashes_are_survived_with_each_page_given_once(scratch, own_pool, site, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CRASHES", 3)

    async def crawl():
        async with own_pool.tab(site.visit(PAGER, click="button")) as tab:
            found = [await tab.next_page(), await tab.next_page()]
            for part in ("tab", "browser", "driver"):
                kill(scratch, part)
                found.append(await tab.next_page())
            assert tab.finished
        await own_pool.close()
        return found

    assert [numbers(snapshot) for snapshot in asyncio.run(crawl())] == [[0], [1], [2], [3], [4]]
    assert len(site.headers_at("/")) == 4
    assert running(scratch) == {}
    assert list(scratch.iterdir()) == []


def test_driver_that_does_not_start_is_an_error(chromium, site):
    pool = BrowserPool(options(replace(chromium, driver="false")))
    with pytest.raises(PageError, match="failed 3 times on this page: chromedriver did not start"):
        read(pool, site.visit())
    asyncio.run(pool.close())


def test_close_ends_busy_browsers_and_those_in_line(scratch, chromium, site):
    pool = BrowserPool(options(chromium, size=2))

    async def crawl():
        urls = [f"{site.url}/?{n}" for n in range(4)]
        tasks = [asyncio.create_task(snapshots(pool, site.visit(site.never, url=url))) for url in urls]
        await asyncio.to_thread(until, lambda: len(site.headers_at("/")) == 2)
        assert sum("--port=0" in command for command in running(scratch).values()) == 2
        await pool.close()
        assert running(scratch) == {}
        return await asyncio.gather(*tasks, return_exceptions=True)

    assert [type(outcome) for outcome in asyncio.run(crawl())] == [PageError] * 4


def test_cancelled_visit_does_not_pass_for_complete_or_block_the_next(pool, site):
    async def crawl():
        async with pool.tab(site.visit(site.never)) as tab:
            loading = asyncio.create_task(tab.next_page())
            await asyncio.to_thread(until, lambda: site.requests)
            loading.cancel()
            await asyncio.wait([loading])
            with pytest.raises(PageError, match="closed"):
                await tab.next_page()
            assert not tab.finished

    asyncio.run(crawl())
    assert pages(pool, site.visit(page("add([0])"))) == [[0]]


def test_nothing_outlives_an_owner_whose_whole_group_is_killed(scratch, chromium):
    here = Path(__file__).parent
    with subprocess.Popen(
        [sys.executable, "-c", OWNER, chromium.browser, chromium.driver],
        env=os.environ | {"PYTHONPATH": f"{here}:{here.parents[1]}"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as owner:
        assert owner.stdout.readline() == "[[0]]\n"
        assert any("--type=renderer" in command for command in running(scratch).values())
        os.killpg(owner.pid, signal.SIGKILL)
    until(lambda: not running(scratch))
    assert list(scratch.iterdir()) == []

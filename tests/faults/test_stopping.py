import os
import signal
import threading
import time
from contextlib import contextmanager
from textwrap import dedent

import pytest
from kit import needs
from kit.processes import FRESH, Mark
from kit.site import SILENCE, Reply
from kit.waiting import until

PAGED = "rows: items\nnext: next\ncolumns: [n]\n"
STOPPED = "a: stopped by a signal. The next run goes on from here.\n"
# Every wait below would last far longer.
PROMPTLY = 15


@contextmanager
def held_at(harvest, site, path, answer, command="scrapy crawl a", env=None):
    """Yield the process once it has asked for `path`."""
    is_asked = threading.Event()
    site[path] = lambda _: is_asked.set() or answer
    with harvest.start(*command.split(), env=env) as process:
        try:
            while not is_asked.wait(0.1):
                assert process.poll() is None, process.communicate()
            yield process
        finally:
            process.kill()


def assert_interrupted(harvest, process, rows):
    out, error = process.communicate(timeout=PROMPTLY)
    assert (process.returncode, error) == (1, STOPPED)
    assert out.startswith("a: interrupted")
    assert harvest.column("SELECT n FROM a") == rows
    assert harvest.rows("SELECT source, status FROM gleanery_runs") == [("a", "interrupted")]


@pytest.fixture(autouse=True)
def two_pages(harvest, site):
    site["/first"] = {"items": [{"n": 1}], "next": "/second"}
    harvest.source("a", f"url: {site.url}/first\n{PAGED}")


@pytest.mark.parametrize(
    ("command", "send", "how"),
    [
        ("scrapy crawl a", os.killpg, signal.SIGINT),
        ("scrapy crawl a", os.kill, signal.SIGTERM),
        ("gleanery run", os.killpg, signal.SIGINT),
        ("gleanery run", os.kill, signal.SIGTERM),
    ],
)
def test_a_signal_keeps_what_was_fetched_and_does_not_wait_for_the_server(harvest, site, command, send, how):
    harvest.source("b", f"url: {site.url}/later\ncolumns: [n]")
    with held_at(harvest, site, "/second", SILENCE, command) as process:
        send(process.pid, how)
        assert_interrupted(harvest, process, ["1"])


def test_one_request_to_stop_may_reach_every_process(harvest, site):
    """As from systemd. The crawl then gets a second signal from its parent."""
    mark = Mark()
    with held_at(harvest, site, "/second", SILENCE, "gleanery run", mark.environment | FRESH) as process:
        pids = mark.processes()
        assert len(pids) == 2
        for pid in pids:
            os.kill(pid, signal.SIGTERM)
        assert_interrupted(harvest, process, ["1"])


def test_a_later_signal_ends_a_crawl_that_cannot_stop(harvest, site):
    stuck = f"""
        import time, scrapy
        class Stuck(scrapy.Spider):
            name, start_urls = "stuck", ["{site.url}/second"]
            def parse(self, response):
                open("is_stuck", "w").close()
                time.sleep(100)
    """
    harvest.write("spiders/stuck.py", dedent(stuck))
    with held_at(harvest, site, "/second", "ok", "scrapy crawl stuck") as process:
        while not (harvest.path / "is_stuck").exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.terminate()
        time.sleep(2.5)
        assert process.poll() is None
        process.terminate()
        _, error = process.communicate(timeout=PROMPTLY)
    assert (process.returncode, error) == (1, "Stopped by a signal. What was committed is stored.\n")


@pytest.mark.parametrize("refusal", [Reply("", 429, {"Retry-After": 100}), Reply("", 503)])
def test_a_signal_ends_a_wait(harvest, site, refusal):
    with held_at(harvest, site, "/second", refusal, "scrapy crawl a -s GLEANERY_BACKOFF=100") as process:
        time.sleep(0.3)
        process.terminate()
        assert_interrupted(harvest, process, ["1"])
    assert len(site.asked("/second")) == 1


@pytest.mark.parametrize(
    ("path", "keys"),
    [
        ("/robots.txt", PAGED),
        ("/login", PAGED + "login: {url: 'SITE/login', form: {user: ann}}"),
        ("/second", "columns: {n: {from: next, type: file}}"),
    ],
)
def test_a_signal_ends_any_other_download(harvest, site, path, keys):
    harvest.source(
        "a", f"url: [{site.url}/first, '{site.url}/first?again']\n{keys.replace('SITE', site.url)}"
    )
    with held_at(harvest, site, path, SILENCE) as process:
        process.terminate()
        assert_interrupted(harvest, process, [])


@pytest.mark.parametrize(
    ("command", "send", "how"),
    [
        ("scrapy crawl a", os.killpg, signal.SIGINT),
        ("gleanery run", os.kill, signal.SIGKILL),
    ],
)
def test_no_browser_is_left_behind(harvest, site, command, send, how):
    needs.chromium()
    mark = Mark()
    site["/first"] = "<table><tr><th>n<tr><td>1</table><a href=/second>next</a>"
    harvest.source("a", f"url: {site.url}/first\nrender: true\nnext: a\ncolumns: [n]")
    with held_at(harvest, site, "/second", SILENCE, command, mark.environment) as process:
        assert len(mark.processes()) >= 3
        send(process.pid, how)
        if how == signal.SIGINT:
            assert_interrupted(harvest, process, ["1"])
        assert mark.survivors() == []


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_any_other_command_with_a_word_and_exit_1(harvest, site, how):
    site["/1"] = SILENCE
    with harvest.start("gleanery", "add", "b", f"{site.url}/1") as process:
        until(lambda: site.asked("/1"))
        process.send_signal(how)
        _, err = process.communicate(timeout=30)
    assert (process.returncode, err) == (1, "Interrupted.\n")

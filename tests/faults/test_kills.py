"""kill -9 loses nothing, and the next run goes on where the last one was."""

import random
import time
from contextlib import suppress
from functools import partial
from subprocess import TimeoutExpired

import pytest
from kit import databases
from kit.feed import COLUMNS, DAY, HOUR, MIDNIGHT, NOW, Feed, describe, gaps, hourly, reading, stored
from kit.harvest import Harvest
from kit.site import SILENCE
from kit.waiting import until
from retry_kit import side_by_side

SINCE = "since: {param: start, lookback: 2h}\n"
WINDOWS = "?start={start}&end={end}"
DAYS = f"since: {{first: {MIDNIGHT - 10 * DAY:%Y-%m-%d}, step: 1d}}\n"
DEVICES = [f"d{number}" for number in range(10)]


def count(harvest):
    with suppress(Exception):  # there may be no table yet
        return (harvest.path / "gleanery.db").exists() and len(stored(harvest))
    return 0


def kill_at(harvest, rows):
    with harvest.start("scrapy", "crawl", "t") as process:
        try:
            until(lambda: count(harvest) >= rows or process.poll() is not None)
        finally:
            process.kill()
        assert process.wait() == -9, process.stderr.read()


def hang_after(feed, answers):
    left = iter(range(answers))
    feed.fault = lambda asked: next(left, None) is None and SILENCE


def ten_pages(url, keys, rows, case, **options):
    """No killed run gets more than four answers, so only runs that go on from each other can finish."""
    feed = Feed(case.site, rows, **options)
    case.harvest.source(
        "t", f"url: '{feed.url}{url}'\n{keys}{COLUMNS}".replace("RETRY_TIMES: 0", "concurrency: 1")
    )
    for pages in (3, 5):
        hang_after(feed, 4)
        kill_at(case.harvest, pages * 24)
    feed.fault = lambda asked: None
    feed.queries()
    case.harvest.crawl("t")
    assert len(feed.queries()) <= 8
    assert stored(case.harvest) == feed.expected()
    assert case.harvest.column("SELECT status FROM gleanery_runs") == [*["interrupted"] * 2, "complete"]


def named(name, *arguments, **options):
    check = partial(ten_pages, *arguments, **options)
    check.__name__ = name
    return check


def test_each_kind_of_paging_goes_on_from_its_last_stored_page(tmp_path):
    rows, by_device = hourly(240), [row for device in DEVICES for row in hourly(24, device=device)]
    side_by_side(
        tmp_path,
        named("links", "", "next: next\n", rows, size=24),
        named("cursors", "", f"next: {{param: cursor, from: cursor}}\n{SINCE}", rows, size=24),
        named("numbers", "", "next: {param: page, start: 1}\n", rows, size=24, newest_first=True),
        named("offsets", "", "next: {param: offset, step: rows}\n", rows, size=24),
        named("backwards", "?end={end}", "next: {back: 25}\n", rows, size=25, newest_first=True),
        named("windows", WINDOWS, DAYS, hourly(240, until=MIDNIGHT - HOUR)),
        named("addresses", "?device={device}", f"params: {{device: {DEVICES}}}\n", by_device),
    )


def test_detail_pages_that_are_stored_are_not_fetched_again(harvest, site):
    feed = Feed(site, [row for device in DEVICES for row in hourly(2, device=device)])
    site["/list"] = {"items": [{"id": device} for device in DEVICES]}
    describe(harvest, f"{site.url}/list", "follow: {link: '/feed?device={id}', rows: items}\n")
    feed.fault = lambda asked: asked.query["device"] == "d6" and SILENCE
    kill_at(harvest, 12)
    feed.fault = lambda asked: None
    feed.queries()
    harvest.crawl("t")
    assert sorted(query["device"] for query in feed.queries()) == DEVICES[6:]
    assert stored(harvest) == feed.expected()


def test_an_expired_link_falls_back_to_since(harvest, site):
    feed = Feed(site, hourly(10, until=NOW - 50 * HOUR), size=5, newest_first=True)
    describe(harvest, feed.url, f"next: next\n{SINCE}")
    harvest.crawl("t")
    feed.rows += hourly(30)
    hang_after(feed, 3)
    kill_at(harvest, 25)
    feed.fault, feed.epoch = lambda asked: None, 1
    feed.queries()
    assert "began again" in harvest.crawl("t").stdout
    assert all("start" in query for query in feed.queries())
    assert stored(harvest) == feed.expected()


def test_rows_that_moved_to_earlier_pages_meanwhile_are_not_passed_over(harvest, site):
    feed = Feed(site, hourly(40), size=5)
    describe(harvest, feed.url, "next: {param: offset, step: rows}\n")
    everything = feed.expected()
    feed.fault = lambda asked: int(asked.query.get("offset", 0)) >= 20 and SILENCE
    kill_at(harvest, 20)
    feed.fault, feed.rows = lambda asked: None, feed.rows[12:]
    harvest.crawl("t")
    assert stored(harvest) == everything


def dirty_readings(chance, hours):
    """Three devices, with retransmissions, spikes and values out of range."""
    for hour in hours:
        for device in "abc":
            time, value = NOW - hour * HOUR, chance.choice([20.0, 20.5, 21.0, 99.0, 5000.0])
            yield reading(time, value, device)
            if chance.random() < 0.3:
                yield reading(time + HOUR / 3600, chance.choice([value, 0.0]), device)


CLEANING = """
rows: items
columns: {device: {}, time: {type: time}, value: {type: float, range: [0, 100]}}
key: [device, time]
dedup: {within: 2s, max_variance: 0.01}
"""


@pytest.mark.parametrize("kind", databases.KINDS)
def test_after_a_hundred_random_kills_the_table_is_an_undisturbed_runs(kind, tmp_path):
    """The hundred are spread over the three databases, and three ways to page on each."""

    def harassed(url, keys, newest_first, kills, case):
        chance, hours = random.Random(f"{kind}{keys}"), list(range(1000, 0, -1))
        feed = Feed(case.site, [], size=8, newest_first=newest_first)
        feed.fault = lambda asked: time.sleep(0.03)
        with databases.throwaway(kind) as database:
            harvest = Harvest(case.harvest.path, database)
            for each in (harvest, calm := Harvest(harvest.path / "calm")):
                each.source("t", f"url: '{feed.url}{url}'\n{keys}{CLEANING}")
            while kills:
                feed.rows += dirty_readings(chance, hours[:20])
                del hours[:20]
                kills -= is_killed(harvest, feed, chance)
            feed.fault = lambda asked: None
            # The first finishes the pass that was cut. Without `since`, what came later needs the second.
            harvest.crawl("t")
            feed.size = 200
            for each in (harvest, calm):
                each.crawl("t")
            table = "SELECT device, time, value, _flags FROM t ORDER BY device, time"
            removed = "SELECT reason, raw FROM gleanery_removed"
            assert len(calm.rows(table)) > 500
            assert harvest.rows(table) == calm.rows(table)
            assert sorted(harvest.rows(removed)) == sorted(calm.rows(removed))
            assert gaps(harvest) == []
            unaccounted = "seen - stored - duplicates - revised - rejected"
            assert set(harvest.column(f"SELECT {unaccounted} FROM gleanery_runs")) == {0}

    def cursors(case):
        harassed("", f"next: {{param: cursor, from: cursor}}\n{SINCE}", True, 11, case)

    def offsets(case):
        harassed("", "next: {param: offset, step: rows}\n", False, 11, case)

    def links(case):
        harassed("", f"next: next\n{SINCE}", False, 12 if kind == "sqlite" else 11, case)

    if kind != "sqlite":
        databases.server_of(kind)
    side_by_side(tmp_path, cursors, offsets, links)


def is_killed(harvest, feed, chance):
    """Most kills fall among the pages. The others fall while it starts, makes its tables or ends."""
    feed.queries()
    with harvest.start("scrapy", "crawl", "t") as process:
        try:
            if is_among_pages := chance.random() < 0.8:
                until(lambda: feed.site.asked("/feed") or process.poll() is not None)
            with suppress(TimeoutExpired):
                process.wait(chance.uniform(0, 1 if is_among_pages else 0.3))
        finally:
            process.kill()
        assert process.wait() in (0, -9), process.stderr.read()
        return process.returncode == -9

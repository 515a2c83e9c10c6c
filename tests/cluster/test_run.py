"""`gleanery run` on workers gives what one process gives."""

import json
import random
import signal
import threading
import time

import pytest
from kit import databases
from kit.harvest import Harvest
from kit.site import Reply
from kit.waiting import until

SECRET = "s3cret-of-the-workers"
COLUMNS = """
columns:
  device: {fix: [trim]}
  time: {type: time, zone: Europe/Berlin}
  value: {type: float, range: [0, 90]}
key: [device, time]
"""
SINCE = "since: {first: 2025-01-01, step: 1d}"
_ACCOUNTS = {
    "runs": "SELECT status, pages, seen, stored, duplicates, revised, rejected FROM gleanery_runs"
    " WHERE source = '{}' ORDER BY id",
    "fetches": "SELECT url, hash FROM gleanery_fetches WHERE source = '{}' ORDER BY id",
    "removed": "SELECT reason, raw FROM gleanery_removed WHERE source = '{}' ORDER BY 1, 2",
    "changes": "SELECT count(*) FROM gleanery_changes WHERE source = '{}'",
}


@pytest.fixture
def new_harvest(tmp_path):
    """Each has a PostgreSQL database of its own."""
    with databases.throwaway("postgres") as one, databases.throwaway("postgres") as other:
        urls = [one, other]
        yield lambda: Harvest(tmp_path / f"harvest{len(urls)}", urls.pop())


def readings(seed, count=40):
    """Seeds share keys, so the order of pages decides who wins. Some rows are dirty, and some have no key."""
    draw = random.Random(seed)
    return [
        {
            "device": draw.choice(["a", "b ", "c"]),
            "time": f"2025-10-20 0{draw.randrange(5)}:{draw.randrange(6)}0" if draw.random() > 0.03 else "?",
            "value": draw.choice([1, 2, 3, 4, 99]),
        }
        for _ in range(count)
    ]


def paged(asked):
    site, page = asked.query["site"], int(asked.query.get("page", 1))
    time.sleep(random.random() / 100)
    return readings(f"{site} {page}") if page <= 3 else []


def sites_source(site, count, more=""):
    return f"url: {site.url}/r?site={{site}}\nparams: {{site: {list(range(count))}}}\n{more}{COLUMNS}"


def rows_of(harvest, name):
    return harvest.rows(f"SELECT device, time, value, _flags FROM {name} ORDER BY 1, 2")


def all_of(harvest, name):
    return {"rows": rows_of(harvest, name)} | {k: harvest.rows(q.format(name)) for k, q in _ACCOUNTS.items()}


def test_lists_spans_and_files_are_stored_as_by_one_process(new_harvest, site, two_workers, tmp_path):
    site["/r"], site["/span"] = paged, lambda asked: readings(asked.query["from"])
    (drop := tmp_path / "drop").mkdir()
    for number in range(230):
        (drop / f"{number:03}.json").write_text(json.dumps(readings(number, 10)))
    alone, spread = new_harvest(), new_harvest()
    for harvest in (alone, spread):
        harvest.source("sites", sites_source(site, 8, "next: {param: page}"))
        harvest.source("dropped", f"files: {drop}/*.json{COLUMNS}")
        harvest.source(
            "spans",
            f"url: {site.url}/span?from={{start}}&to={{end}}\n{SINCE}{COLUMNS}",
        )
    for harvest, flags in ((alone, []), (spread, ["--cluster", two_workers.address])):
        told = harvest.gleanery("run", "sites", "dropped", *flags).stdout
        assert [line.partition(":")[0] for line in told.splitlines()] == ["sites", "dropped"]
        harvest.gleanery("run", "spans", "--from", "2025-01-01", "--to", "2025-01-11", *flags)
        # The pages are now known.
        harvest.gleanery("run", "sites", *flags)
    for name in ("sites", "spans", "dropped"):
        expected = all_of(alone, name)
        assert {reason for reason, _ in expected["removed"]} == {"revised", "rejected"}
        assert all_of(spread, name) == expected


def test_each_worker_asks_with_its_own_secret_and_all_keep_the_pace(new_harvest, site, own_cluster):
    for number in (1, 2):
        own_cluster.add_workers(1, env={"KEY": f"{SECRET}-{number}"})
    lock, under_way, crowds, refused = threading.Lock(), [], [], []

    def answer(asked):
        with lock:
            under_way.append(asked)
            crowds.append(len(under_way))
            is_refused = len(crowds) == 8
        time.sleep(0 if is_refused else 0.4)
        under_way.remove(asked)
        if is_refused:
            refused.append(time.monotonic())
            return Reply("", 429, {"Retry-After": "1"})
        return [{"device": asked.query["site"], "time": "2025-01-01 10:00", "echo": asked.headers["Key"]}]

    site["/r"], site["/robots.txt"] = answer, "User-agent: *\nCrawl-delay: 0.15\n"
    harvest = new_harvest()
    more = "headers: {Key: '${KEY}'}\nsettings: {concurrency: 2}"
    harvest.source("sites", sites_source(site, 16, more).replace("range: [0, 90]", "optional: true"))
    harvest.gleanery("run", "--cluster", own_cluster.address)

    asked = site.asked("/r")
    assert len(rows_of(harvest, "sites")) == 16
    assert {request.headers["Key"] for request in asked} == {f"{SECRET}-1", f"{SECRET}-2"}
    assert max(crowds) <= 2
    # A single request may be late, and so come close to the next.
    assert all(later.at - first.at > 0.15 * 3 for first, later in zip(asked, asked[4:], strict=False))
    assert len([request for request in asked if 0 < request.at - refused[0] < 0.95]) <= 1
    assert SECRET not in own_cluster.log()

    own_cluster.add_workers(1)
    error = harvest.gleanery("run", "--cluster", own_cluster.address, exits=2).stderr
    assert "cannot run it: the environment variable KEY is not set there." in error


@pytest.mark.parametrize("victim", ["lead", "other"])
def test_a_killed_worker_costs_no_row(new_harvest, site, own_cluster, victim):
    workers = {name: own_cluster.add_workers(1, env={"KEY": f"{SECRET}-{name}"})[0] for name in "ab"}
    alone, spread = new_harvest(), new_harvest()
    for harvest in (alone, spread):
        harvest.source(
            "sites",
            sites_source(
                site, 40, "next: {param: page}\nheaders: {Key: '${KEY}'}\nsettings: {concurrency: 8}"
            ),
        )
    site["/r"] = paged
    alone.gleanery("run", env={"KEY": SECRET})
    site.log.clear()
    killed = threading.Event()

    def answer(asked):
        # Some chains of pages break off in the middle.
        if int(asked.query["site"]) in range(20, 25) and asked.query.get("page") == "3":
            killed.wait(60)
        return paged(asked)

    site["/r"] = answer
    with spread.start("gleanery", "run", "--cluster", own_cluster.address) as process:
        until(lambda: site.asked("/r"))
        until(lambda: spread.column("SELECT pages FROM gleanery_runs")[0] >= 80)
        lead = next(asked for asked in site.asked("/r") if asked.query["site"] == "0").headers["Key"][-1]
        assert "another run holds" in spread.crawl("sites", env={"KEY": SECRET}, exits=75).stderr
        own_cluster.kill(workers[lead if victim == "lead" else "ab".replace(lead, "")])
        killed.set()
        out, err = process.communicate(timeout=120)
    assert (process.returncode, err) == (0, "")
    assert rows_of(spread, "sites") == rows_of(alone, "sites")
    if victim == "lead":
        assert "a worker was lost" in out
        assert spread.column("SELECT status FROM gleanery_runs ORDER BY id") == ["interrupted", "complete"]
    else:
        assert all_of(spread, "sites") == all_of(alone, "sites")


def test_local_workers_stop_cleanly_and_the_next_run_goes_on(harvest, site):
    stopped = threading.Event()
    site["/r"] = lambda asked: (
        (int(asked.query["site"]) < 3 or stopped.wait(60)) and readings(asked.query["site"])
    )
    harvest.source("sites", sites_source(site, 6))
    with harvest.start("gleanery", "run", "--workers", "2") as process:
        until(lambda: site.asked("/r"))
        until(lambda: harvest.column("SELECT pages FROM gleanery_runs") == [3])
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    stopped.set()
    assert (process.returncode, err) == (1, "sites: stopped by a signal. The next run goes on from here.\n")
    assert out.startswith("sites: interrupted, 3 pages")
    assert "complete, 3 pages" in harvest.gleanery("run").stdout

"""`gleanery prune`."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from kit.recleaning import SOURCE, everything, page, prune, readings, reclean, run
from kit.site import Reply

import gleanery
from pipelines.clock import utc_now
from pipelines.runs.run import Run
from pipelines.source.folder import Folder
from pipelines.store.bookkeeping import pruning

ORPHANS = (
    "SELECT f.id FROM gleanery_fetches AS f LEFT JOIN gleanery_pages AS p ON p.hash = f.hash"
    " WHERE p.hash IS NULL AND f.source = ? ORDER BY f.id"
)


def aged(days, number, bulk=0):
    rows = readings(number, start=number, noise=secrets.token_hex(bulk))
    return page(rows, fetched=utc_now() - timedelta(days=days))


def stored_bytes(harvest):
    return harvest.column("SELECT coalesce(sum(length(body)), 0) FROM gleanery_pages")[0]


def test_by_age_keeps_the_rows_and_the_bodies_that_others_need(any_harvest):
    harvest, shared = any_harvest, aged(100, 1)
    for name in ("s", "other"):
        harvest.source(name, SOURCE)
    run(harvest, shared, aged(100, 2), aged(95, 3), aged(10, 4))
    run(harvest, shared, name="other")
    before, size = everything(harvest), stored_bytes(harvest)
    foretold = prune(harvest, "s", older_than="90d", dry_run=True)
    assert (everything(harvest), stored_bytes(harvest)) == (before, size)

    report = prune(harvest, "s", older_than="90d")
    assert (report.pages, report.pages_left, report.frozen) == (2, 2, {"s": 2})
    assert (report.bytes, report.bytes_left) == (size - stored_bytes(harvest), stored_bytes(harvest))
    assert vars(foretold) == vars(report) | {"dry_run": True}
    assert (harvest.column(ORPHANS, "s"), harvest.column(ORPHANS, "other")) == ([2, 3], [])
    assert everything(harvest)["s"] == before["s"]
    assert reclean(harvest).frozen == 2

    assert prune(harvest, older_than="0d").frozen == {"s": 4, "other": 1}
    assert stored_bytes(harvest) == 0
    assert reclean(harvest).run is None


def test_by_size_the_oldest_of_all_sources_go(any_harvest):
    harvest = any_harvest
    for number, name in enumerate(["s", "other"] * 3):
        harvest.source(name, SOURCE)
        run(harvest, aged(0, number, 10_000), name=name)
    assert prune(harvest, max_size="1GB").pages == 0
    assert prune(harvest, max_size="35kB").pages == 3
    assert (harvest.column(ORPHANS, "s"), harvest.column(ORPHANS, "other")) == ([1, 3], [2])
    assert stored_bytes(harvest) <= 35_000


def test_the_file_shrinks_and_a_pruned_page_is_asked_for_whole(harvest, site):
    body = readings(1, noise=secrets.token_hex(1_000_000))
    site["/data"] = lambda asked: (
        Reply(b"", 304) if asked.headers["If-None-Match"] else Reply(body, headers={"ETag": '"1"'})
    )
    harvest.source("s", SOURCE.replace("http://example.org", site.url))
    harvest.crawl("s")
    size = harvest.database.stat().st_size
    said = harvest.gleanery("prune", "--older-than", "0d").stdout
    assert said.startswith("pruned 1 page (1.")
    assert said.endswith("MB), leaving 0 (0 B); frozen: 1 row of s\n")
    assert harvest.database.stat().st_size < size - 900_000
    harvest.crawl("s")
    assert harvest.counts() == (1, 0, 1, 0, 0)
    assert harvest.column(ORPHANS, "s") == []


def test_no_body_is_taken_from_under_a_source_that_is_writing(any_harvest):
    harvest, pages = any_harvest, [aged(9, number) for number in range(12)]
    for name in ("s", "other"):
        harvest.source(name, SOURCE)
    run(harvest, *pages)
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(run, harvest, *pages, name="other")
        while not writing.done():
            prune(harvest, "s", older_than="1d")
    assert writing.result().complete
    assert harvest.column(ORPHANS, "other") == []


def test_a_held_source_is_passed_over(harvest, monkeypatch):
    monkeypatch.setattr(pruning, "PATIENCE_SECONDS", 0)
    for number, name in enumerate(("s", "other")):
        harvest.source(name, SOURCE)
        run(harvest, aged(9, number), name=name)
    holder = Run(harvest.database, "s", Folder(harvest.path).load("s"))
    report = prune(harvest, older_than="1d")
    holder.finish()
    assert (report.busy, report.frozen) == (("s",), {"s": 0, "other": 1})


def test_wrong_usage_prunes_nothing(harvest):
    harvest.source("s", SOURCE)
    run(harvest, aged(9, 1))
    assert "--older-than 90d, --max-size 2GB" in harvest.gleanery("prune", exits=2).stderr
    for names, bounds, said in [
        ([], {"older_than": "90"}, "not a duration"),
        ([], {"older_than": timedelta(-1)}, "never negative"),
        ([], {"max_size": "1,5GB"}, "not a size"),
        ([], {"max_size": -1}, "not a size"),
        (["ss"], {"older_than": "0d"}, 'no source "ss". Did you mean "s"'),
    ]:
        with pytest.raises(gleanery.GleaneryError, match=said):
            prune(harvest, *names, **bounds)
    assert harvest.column(ORPHANS, "s") == []

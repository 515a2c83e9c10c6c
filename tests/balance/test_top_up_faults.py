"""Servers that ignore, refuse or fail a top-up, and runs that are cut short."""

import json
from dataclasses import replace

import pytest
from balance_kit import TOP_UP, Plant, classes, crawl, describe, readings
from kit.site import SILENCE, Reply
from kit.waiting import until

from pipelines.pages.page import Page


@pytest.fixture
def plant(site):
    return Plant(site, readings(6_000), size=10)


def for_top_ups(answer, **query):
    return lambda asked: asked.query.get("status") and query.items() <= asked.query.items() and answer


def test_a_server_that_ignores_the_parameter_is_soon_left_alone(harvest, plant):
    plant.filters, plant.rows = False, readings(500, {"fault": 100, "alarm": 100, "leak": 100})
    # The unfiltered rows that a top-up gets are others than those of the ordinary pass.
    plant.fault = lambda asked: asked.query.get("status") and plant.answer({"offset": 100})
    describe(harvest, plant.url, "next: next", "max_pages: 2", TOP_UP % 50)
    assert "asked for alarm, fault, the server sent other rows" in crawl(harvest).stdout
    assert plant.classes_asked() == ["alarm", "fault"]
    assert classes(harvest).total() == classes(harvest, "NOT _top_up").total() == 20
    harvest.gleanery("reclean", "t")
    assert classes(harvest).total() == 20


def test_an_unfiltered_page_of_the_commonest_class_is_not_taken_for_filtered(harvest, plant):
    plant.filters, plant.size = False, 5
    describe(harvest, plant.url, "next: next", "max_pages: 2", TOP_UP % 50)
    crawl(harvest)
    assert plant.classes_asked() == ["fault", "ok"]


def test_one_misspelt_class_and_a_loose_filter_do_not_stop_the_top_ups(harvest, plant):
    plant.rows = readings(3_000, {"fault": 100, "worse": 100})
    severe = [row for row in plant.rows if row["status"] != "ok"]
    plant.fault = lambda asked: {
        "items": severe if asked.query.get("status") == "fault" else plant.rows[:100]
    }
    describe(harvest, plant.url, "balance: {by: status, param: status, min_rows: 20, classes: [falt]}")
    assert "asked for falt, the server sent other rows" in crawl(harvest).stdout
    assert plant.classes_asked() == ["falt", "fault"]
    assert classes(harvest, "_top_up") == {"fault": 29, "worse": 29}


def test_a_class_that_the_server_spells_otherwise_is_not_said_to_have_run_out(harvest, plant):
    plant.fault = for_top_ups({"items": []})
    describe(harvest, plant.url, TOP_UP % 5)
    assert crawl(harvest).stdout.endswith(
        "ok 9; asked for fault, the server sent no row: check its spelling in `balance.classes`\n"
    )


def test_a_class_that_is_refused_or_runs_out_is_no_failure(harvest, plant):
    refusals = {"a": Reply("no such status", 404), "b": Reply(status=204), "c": {"count": 0}, "d": Reply(b"")}
    plant.rows = plant.rows[:400]
    # Past the end it repeats the last page, which for the faults is also the first.
    plant.fault = lambda asked: (
        refusals.get(status := asked.query.get("status")) or (status and plant.answer({"status": status}))
    )
    balance = "balance: {by: status, param: status, min_rows: 20, classes: [a, b, c, d, e]}"
    describe(harvest, plant.url, "next: {param: page}", "max_pages: 3", balance)
    assert "the source has no more of a, b, c, d, e, fault" in crawl(harvest).stdout
    assert plant.classes_asked() == [*"abcde", "fault", "fault"]
    plant.rows = readings(600)
    plant.rows[-1]["status"] = "e"
    crawl(harvest)
    assert classes(harvest)["e"] == 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Reply("unknown status", 400), "say so in `balance.classes`"),
        ({"error": "the quota is used up"}, "the quota is used up"),
        ({"items": [{"device": "a", "time": "2020-01-01T00:00Z", "state": "fault"}] * 5}, '"status"'),
    ],
    ids=["not understood", "complaint", "drift"],
)
def test_a_first_page_that_is_no_answer_makes_the_run_incomplete(harvest, plant, answer, cause):
    plant.fault = for_top_ups(answer)
    describe(harvest, plant.url, TOP_UP % 5)
    done = crawl(harvest, exits=1)
    assert cause in done.stderr
    assert "no more" not in done.stdout


def test_a_failing_page_ends_its_class_and_the_next_run_goes_on_there(harvest, plant):
    plant.rows = readings(6_000, {"fault": 100, "alarm": 100})
    plant.fault = for_top_ups(Reply("down", 500), status="alarm", offset="20")
    describe(harvest, plant.url, "next: next", "max_pages: 5", TOP_UP % 40)
    assert "status=alarm&offset=20: the server answered 500" in crawl(harvest, exits=1).stderr
    assert classes(harvest) == {"ok": 48, "fault": 40, "alarm": 20}
    plant.fault, _ = lambda asked: None, plant.queries()
    crawl(harvest)
    assert [query["offset"] for query in plant.top_ups()] == ["10", "20", "30"]
    assert classes(harvest)["alarm"] == 40


def test_skip_failed_gives_a_class_up_until_the_source_file_changes(harvest, plant):
    plant.fault = for_top_ups(Reply("down", 500))
    describe(harvest, plant.url, TOP_UP % 5)
    harvest.gleanery("run", "t", "--skip-failed")
    assert harvest.rows("SELECT status, url FROM gleanery_missing_spans") == [
        ("skipped", f"{plant.url}?status=fault")
    ]
    plant.fault, _ = lambda asked: None, plant.queries()
    assert "the top-ups of fault are skipped" in crawl(harvest).stdout
    assert plant.top_ups() == []
    describe(harvest, plant.url, TOP_UP % 6)
    crawl(harvest)
    assert (classes(harvest)["fault"], harvest.rows("SELECT url FROM gleanery_missing_spans")) == (10, [])


def test_runs_with_the_least_budget_each_get_further(harvest, plant):
    balance = "balance: {by: status, param: status, min_rows: 30, max_pages: 1}"
    describe(harvest, plant.url, "next: {param: page}", "max_pages: 4", balance)
    for faults in (10, 20, 30):
        crawl(harvest)
        assert classes(harvest)["fault"] == faults
        assert len(plant.top_ups()) <= 2


def test_a_killed_run_is_taken_up_at_its_last_top_up(harvest, plant):
    plant.fault = for_top_ups(SILENCE, offset="30")
    describe(harvest, plant.url, "next: next", "max_pages: 6", TOP_UP % 50)
    with harvest.start("scrapy", "crawl", "t") as process:
        try:
            until(lambda: any(map(plant.fault, plant.site.log)) or process.poll() is not None)
            assert process.poll() is None
        finally:
            process.kill()
    assert classes(harvest, "_top_up") == {"fault": 29}
    plant.fault, _ = lambda asked: None, plant.queries()
    crawl(harvest)
    # The last page's bookmark is committed after the page, so the kill may have come between them.
    assert [query["offset"] for query in plant.top_ups()] in (["20", "30", "40"], ["10", "20", "30", "40"])
    assert classes(harvest, "_top_up") == {"fault": 49}


def test_a_top_up_in_the_repeated_hour_cannot_revise_another_reading(harvest):
    harvest.source(
        "t",
        """
        url: http://example.org/
        columns: {time: {type: time, zone: Europe/Berlin}, status: {}}
        key: time
        balance: {by: status}
        """,
    )

    def page(*rows):
        body = [{"time": f"2024-10-27 {clock}", "status": status} for clock, status in rows]
        return Page("http://example.org/", body=json.dumps(body).encode())

    ordinary = page(("01:30", "ok"), ("02:30", "ok"), ("02:30", "fault"), ("03:30", "ok"))
    harvest.feed("t", ordinary)
    harvest.feed("t", replace(page(("02:30", "fault"), ("09:30", "fault")), is_top_up=True))
    assert harvest.counts() == (2, 1, 0, 0, 1)
    for _ in range(2):
        assert harvest.column("SELECT status FROM t ORDER BY time") == ["ok", "ok", "fault", "ok", "fault"]
        harvest.gleanery("reclean", "t")
    assert "a top-up cannot be placed" in harvest.column("SELECT detail FROM gleanery_removed")[0]

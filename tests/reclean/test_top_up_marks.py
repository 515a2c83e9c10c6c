"""`_top_up`, and that no dedup merges rows of different classes."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit.effort import rounds
from kit.harvest import Harvest
from kit.recleaning import FETCHED, SOURCE, page, prune, readings, reclean, run

from pipelines.clock import utc_now
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.runs.run import Run
from pipelines.source.folder import Folder

BALANCE = "balance: {by: temp}\n"


def top_up(rows, **details):
    return page(rows, is_top_up=True, **details)


def marks(harvest):
    return [
        bool(mark) for mark in harvest.column("SELECT _top_up FROM s WHERE _top_up IS NOT NULL ORDER BY time")
    ]


@pytest.mark.parametrize("dedup", ["", "dedup: {within: 1s}\n"])
def test_marks_outlast_the_key_and_a_reclean(any_harvest, dedup):
    any_harvest.source("s", SOURCE + dedup)
    run(any_harvest, readings(1, 2))
    any_harvest.source("s", SOURCE + dedup + BALANCE)
    run(any_harvest, top_up(readings(2, 3, 4, 5, start=1)))
    assert marks(any_harvest) == [False, False, True, True, True]
    assert "It is a top-up" in any_harvest.gleanery("explain", "s", "a", "2025-03-01 00:02").stdout

    any_harvest.source("s", SOURCE + dedup)
    run(any_harvest, readings(3, 9, start=2), readings(6, start=5))
    assert marks(any_harvest) == [False, False, False, False, True, False]
    assert any_harvest.column("SELECT _run FROM s ORDER BY time") == [1, 1, 3, 3, 2, 3]
    assert reclean(any_harvest).run is None


@settings(max_examples=rounds(8, thorough=15))
@given(
    st.lists(
        st.tuples(st.booleans(), st.integers(0, 4), st.lists(st.integers(1, 2), min_size=1, max_size=3)),
        min_size=1,
        max_size=5,
    ),
    st.booleans(),
)
def test_a_row_is_marked_if_no_ordinary_page_brought_it(tmp_path_factory, pages, at_once):
    harvest = Harvest(tmp_path_factory.mktemp("marks"))
    harvest.source("s", SOURCE + BALANCE)
    sent = [
        Page(**page(readings(*values, start=start), is_top_up=is_top_up))
        for is_top_up, start, values in pages
    ]
    harvest.feed("s", *([sent] if at_once else sent))
    expected = {}
    for is_top_up, start, values in pages:
        for minute in range(start, start + len(values)):
            expected[minute] = expected.get(minute, True) and is_top_up
    assert marks(harvest) == [expected[minute] for minute in sorted(expected)]
    assert reclean(harvest).run is None


def test_a_top_up_page_is_read_when_it_comes_again_as_an_ordinary_one(harvest):
    harvest.source("s", SOURCE + BALANCE)
    file = Folder(harvest.path).load("s")
    begun = Run(harvest.database, "s", file)
    for is_top_up in (True, False):
        assert not begun.store.known_pages.get("r")
        begun.write(
            begun.clean(
                [Reader(file.source).read(Page(**page(readings(1), is_top_up=is_top_up, request="r")))]
            )
        )
    begun.finish()
    assert marks(harvest) == [False]
    assert reclean(harvest).run is None


def test_marks_outlast_pruning(harvest):
    harvest.source("s", SOURCE + BALANCE)
    run(
        harvest,
        top_up(readings(1, 2), fetched=FETCHED),
        top_up(readings(3, 4, start=2)),
        readings(2, 3, start=1),
    )
    run(harvest, top_up(readings(3, 4, start=2), fetched=utc_now()))
    prune(harvest, older_than="30d")
    report = reclean(harvest)
    assert (report.frozen, report.run) == (2, None)
    assert marks(harvest) == [True, False, False, True]


@pytest.mark.parametrize("bound", ["auto", "5", "{temp: 5}"])
def test_readings_of_different_classes_are_no_repeats(harvest, bound):
    dedup = f"dedup: {{within: 1m, max_variance: {bound}}}\n"
    harvest.source("s", SOURCE + dedup + BALANCE)
    run(harvest, [row for at in range(30) for row in readings(100 * at, 100 * at + at % 2, start=10 * at)])
    assert harvest.column("SELECT count(*) FROM s") == [45]


def test_records_of_different_classes_do_not_match(harvest):
    source = "url: http://example.org\ncolumns: [id, name, state]\nkey: id\ndedup: {match: [name]}\n"
    names = ["Harbour Road pump house", "Mill Lane transformer", "Old quarry weather mast"]
    rows = [
        {"id": f"{at}{copy}", "name": name, "state": state}
        for at, name in enumerate(names)
        for copy, state in enumerate(["ok", "ok", "OK", None])
    ]
    harvest.source("s", source)
    harvest.feed("s", json.dumps(rows))
    assert harvest.column("SELECT count(*) FROM s") == [3]
    harvest.source("s", source + "balance: {by: state}\n")
    harvest.feed("s")
    assert harvest.column("SELECT count(*) FROM s") == [9]
    harvest.feed("s", json.dumps([rows[0] | {"state": "fault"}]))
    assert harvest.column("SELECT count(*) FROM s") == [10]

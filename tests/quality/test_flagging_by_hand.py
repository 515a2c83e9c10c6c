"""`gleanery flag`, and what becomes of its spans."""

import json
from contextlib import closing

import pytest
from quality_kit import DAY, calm, flags, page, rows_of, source

import gleanery
from gleanery.stored import flagging
from gleanery.stored.filters import Filters
from pipelines.errors import GleaneryError
from pipelines.store.database import Database

OUT_OF_WATER = ("--device", "a", "--from", "2025-05-03", "--to", "2025-05-06", "--reason", "out of the water")
BY_HAND = "temp:by_hand, wind:by_hand"


def week(harvest, text=None):
    harvest.source("s", text or source())
    harvest.feed("s", page(calm(7), step=DAY, wind=3), page(calm(7), device="b", step=DAY, wind=3))


def flag(harvest, *columns, devices=("a",), where=(), start="2025-05-03", end="2025-05-06", reason="dry"):
    return flagging.flag("s", Filters(devices, where, start, end), columns, reason, harvest.url)


def test_a_span_is_flagged_listed_explained_and_taken_back(harvest):
    week(harvest)
    span = (
        "span 1, all values of device=a from 2025-05-03T00:00:00Z until just before 2025-05-06T00:00:00Z: "
        "out of the water"
    )
    assert harvest.gleanery("flag", "s", *OUT_OF_WATER).stdout == f"s: flagged {span} (3 rows)\n"
    assert (flags(harvest), flags(harvest, "b")) == (dict.fromkeys([2, 3, 4], BY_HAND), {})
    assert harvest.column("SELECT _run FROM s WHERE device = 'a' ORDER BY time") == [1, 1, 2, 2, 2, 1, 1]
    assert harvest.rows("SELECT kind, status FROM gleanery_runs WHERE id = 2") == [("flag", "complete")]
    assert harvest.gleanery("flag", "s").stdout == f"s: has {span} (3 rows)\n"
    assert f"Flagged by hand in {span}" in harvest.gleanery("explain", "s", "a", "2025-05-04").stdout
    assert "only the id" in harvest.gleanery("flag", "s", "--remove", "1", "--device", "a", exits=2).stderr
    assert harvest.gleanery("flag", "s", "--remove", "1").stdout == f"s: removed {span} (3 rows)\n"
    assert (flags(harvest), harvest.rows("SELECT * FROM gleanery_flagged")) == ({}, [])


def test_a_span_outlasts_revisions_and_a_reclean_with_another_type(any_harvest):
    week(any_harvest)
    reason = 'it\'s 100% \\ "dry"; 干 ?'
    flag(any_harvest, "temp", reason=reason)
    late = rows_of([1.0], step=DAY // 2, start=5) + rows_of([2.0], step=DAY, start=3)
    any_harvest.feed("s", json.dumps(late))
    expected = dict.fromkeys([2, 3, 4, 5], "temp:by_hand")
    assert flags(any_harvest) == expected
    any_harvest.source("s", source().replace("wind: {type: float", "wind: {type: int"))
    gleanery.reclean("s", folder=any_harvest.path, db=any_harvest.url)
    assert flags(any_harvest) == expected
    assert any_harvest.column("SELECT reason FROM gleanery_flagged") == [reason]
    assert any_harvest.rows("SELECT count(*), count(temp) FROM s_good") == [(15, 11)]


def test_a_span_outlasts_a_reclean_of_pruned_rows(harvest):
    week(harvest)
    flag(harvest)
    gleanery.prune(folder=harvest.path, db=harvest.url, max_size=1)
    harvest.source("s", source("{rate: 1/d}"))
    assert gleanery.reclean("s", folder=harvest.path, db=harvest.url).frozen == 14
    assert flags(harvest) == dict.fromkeys([2, 3, 4], BY_HAND)


def test_overlapping_spans_are_taken_back_one_by_one_and_a_repeat_adds_none(any_harvest):
    week(any_harvest)
    assert flag(any_harvest) == flag(any_harvest)
    flag(any_harvest, "wind", start="2025-05-05", end=None)
    assert any_harvest.column("SELECT id FROM gleanery_flagged ORDER BY id") == [1, 2]
    flagging.unflag("s", [1], any_harvest.url)
    assert flags(any_harvest) == dict.fromkeys([4, 5, 6], "wind:by_hand")


def test_a_near_duplicate_that_comes_back_is_flagged_too(harvest):
    harvest.source("s", source(more="dedup: {within: 90s}"))
    harvest.feed("s", page([20.0, 20.0]))
    flag(harvest, "temp", start=None, end=None)
    harvest.feed("s", page([25.0]))
    assert flags(harvest) == {0: "temp:by_hand", 1: "temp:by_hand"}


def test_a_span_for_a_column_that_has_gone_is_kept_and_named(harvest):
    week(harvest)
    flag(harvest, "wind")
    harvest.source("s", source().replace("wind: {", "gust: {from: wind, "))
    assert "1 flagged span not applied" in str(gleanery.reclean("s", folder=harvest.path, db=harvest.url))
    assert "not applied" in flagging.listing("s", harvest.url)
    assert "1 flagged span not applied" in str(harvest.feed("s", "[]"))


def test_a_span_written_in_sql_is_obeyed_by_the_next_run(harvest):
    week(harvest)
    flag(harvest)
    harvest.rows("""UPDATE gleanery_flagged SET series = '{"device": "b"}'""")
    harvest.feed("s", "[]")
    assert (flags(harvest), flags(harvest, "b")) == ({}, dict.fromkeys([2, 3, 4], BY_HAND))


def test_flagging_waits_for_no_run(harvest):
    week(harvest)
    with closing(Database(harvest.database)) as database:
        database.hold("s")
        assert "another run holds" in harvest.gleanery("flag", "s", *OUT_OF_WATER, exits=75).stderr


def test_a_mistake_is_named_and_changes_nothing(harvest):
    week(harvest)
    mistakes = [
        ((), {"devices": ["A"]}, 'no row with device=A. Did you mean "a"'),
        ((), {"devices": []}, "Say which series"),
        ((), {"devices": ["a", "b"]}, "A span has one device"),
        ((), {"where": ["time=2025-05-03"]}, "with --from and --to"),
        ((), {"start": "3 May"}, '--from: "3 May" is not a time'),
        ((), {"end": "2025-05-03"}, "--to must be later"),
        ((), {"reason": " "}, "Say why"),
        ((), {"reason": "x" * 1_001}, "1,000 characters"),
        (("tmp",), {}, 'Did you mean "temp"'),
        (("time",), {}, "--column is for values"),
    ]
    for columns, options, message in mistakes:
        with pytest.raises(GleaneryError, match=message):
            flag(harvest, *columns, **options)
    with pytest.raises(GleaneryError, match="s has no span 7"):
        flagging.unflag("s", [7], harvest.url)
    assert harvest.rows("SELECT count(*), max(id) FROM gleanery_runs") == [(1, 1)]
    assert harvest.rows("SELECT * FROM gleanery_flagged") == []

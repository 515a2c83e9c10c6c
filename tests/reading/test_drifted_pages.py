import json

import pytest

SOURCE = """
    url: http://example.org/
    columns:
      time: {type: time}
      temp: {type: float, missing: [n/a]}
      wind: {type: int, optional: true}
    key: [time]
"""


def page(*rows):
    return json.dumps([{"time": f"2024-01-01T{hour:02}:00Z", **row} for hour, row in enumerate(rows)])


GOOD = {"temp": 1.5, "wind": 3}


@pytest.fixture
def stored(harvest):
    harvest.source("t", SOURCE)
    harvest.feed("t", page(*[GOOD] * 6))
    return harvest


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"tmp": 2}] * 6, 'Did you mean "tmp"?'),
        ([{"tmp": 2}], '"temp" is absent from 1 of 1 rows'),
        ([{}] * 4 + [GOOD] * 2, "absent from 4 of 6"),
        ([{"temp": "warm"}] * 4 + [GOOD] * 2, 'like "warm"'),
        ([{"temp": "2,5"}] * 6, "decimal_comma"),
        ([{"temp": {"c": 2}}] * 6, "not of type float"),
        ([{"time": "2024-01-01 00:00", "temp": 2}], "add `zone`"),
        ([{"time": "2024-01-01 00:00 IST", "temp": 2}], "`zones`"),
        ([{"time": 1704067200, "temp": 2}], "epoch_s"),
        ([{"time": "2024-01-01T00:00Z/2024-01-01T01:00Z", "temp": 2}], "interval_end"),
    ],
)
def test_a_drifted_page_overwrites_nothing(stored, rows, cause):
    report = stored.feed("t", page(*rows))
    assert (report.status, report.rejected) == ("incomplete", len(rows))
    assert cause in report.problems[0]
    assert stored.rows("SELECT count(*), sum(temp) FROM t") == [(6, 9.0)]
    assert stored.column("SELECT count(*) FROM gleanery_pages") == [2]


@pytest.mark.parametrize(
    "rows",
    [
        [{"temp": None}] * 6,
        [{"temp": "n/a"}] * 6,
        [{"temp": "NaN"}] * 6,
        [{"temp": 2, "new": 1}] * 6,
        [{"temp": "warm"}, GOOD],
        [{"temp": "warm"}, {}] + [GOOD] * 4,
    ],
)
def test_what_is_not_drift(stored, rows):
    report = stored.feed("t", page(*rows))
    assert (report.status, report.rejected) == ("complete", 0)


def test_only_the_drifted_page_of_a_group_is_refused(harvest):
    harvest.source("t", SOURCE)
    report = harvest.feed("t", [page(*[GOOD] * 3), page(*[{"tmp": 9}] * 5), page(*[GOOD] * 4)])
    assert (report.status, harvest.counts()) == ("incomplete", (12, 4, 3, 0, 5))


def test_a_rejected_row_is_kept_as_it_came(harvest):
    harvest.source("t", SOURCE)
    assert harvest.feed("t", page(GOOD, {"time": "soon", "temp": 7, "extra": "é"}, GOOD)).complete
    [(reason, raw)] = harvest.rows("SELECT reason, raw FROM gleanery_removed")
    assert (reason, json.loads(raw)) == ("rejected", {"time": "soon", "temp": 7, "extra": "é"})


def test_rows_without_an_optional_key_are_rejected_without_drift(harvest):
    harvest.source("t", SOURCE.replace("{type: time}", "{type: time, optional: true}"))
    report = harvest.feed("t", json.dumps([{"time": "2024-01-01T00:00Z", **GOOD}] + [GOOD] * 5))
    assert (report.status, report.stored, report.rejected) == ("complete", 1, 5)


def test_the_run_tells_of_cells_that_it_could_not_read(harvest):
    harvest.source("t", SOURCE)
    report = harvest.feed("t", page(*[{"temp": 1, "wind": "3 kn"}] * 6))
    assert harvest.column("SELECT DISTINCT _flags FROM t") == ["wind:unreadable"]
    assert "wind" in str(report)

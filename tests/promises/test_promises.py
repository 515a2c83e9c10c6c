"""The five promises, against a plain-Python model that takes one row at a time."""

import json
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from itertools import pairwise
from statistics import pvariance
from zoneinfo import ZoneInfo

from hypothesis import given, settings
from hypothesis import strategies as st
from kit.effort import rounds
from kit.harvest import Harvest

from pipelines.store.bookkeeping.raw_pages import zstd

START = datetime(2026, 3, 1)
SOURCE = """
url: http://example.org/data
rows: items
columns:
  device: {}
  time: {type: time, format: epoch_s}
  temp: {type: float, missing: [-999]}
  state: {fix: [trim, lower]}
key: [device, time]
"""
DEDUP = "dedup: {within: 2s, max_variance: {temp: 0.01}}\n"
TABLE = "SELECT device, time, temp, state FROM s ORDER BY 1, 2"

readings = st.lists(
    st.fixed_dictionaries(
        {
            "device": st.sampled_from(["a", "a", "a", "b", "007", None]),
            "time": st.integers(0, 14).map(
                lambda second: int(START.replace(tzinfo=UTC).timestamp()) + second
            ),
            "temp": st.sampled_from([20.0, 20.0, 20.1, 20.2, 20.3, 25, -999, None, 1e9]),
            "state": st.sampled_from(["ok", "ok", "ok", " OK ", "fault"]),
        }
    ),
    min_size=8,
    max_size=45,
)
quick = settings(max_examples=rounds(10, thorough=25))


def cut(draw, items, most):
    ends = sorted(draw(st.sets(st.integers(1, len(items)), max_size=most)) | {0, len(items)})
    return [items[start:end] for start, end in pairwise(ends)]


def delivered(data, rows):
    """Cut the rows into runs, each into commits, and each of those into pages."""
    runs = cut(data.draw, rows, 2)
    return [
        [
            [json.dumps({"items": page}) for page in cut(data.draw, group, 2)]
            for group in cut(data.draw, run, 2)
        ]
        for run in runs
    ]


@contextmanager
def harvested(source, runs):
    with tempfile.TemporaryDirectory() as folder:
        harvest = Harvest(folder)
        harvest.source("s", source)
        harvest.reports = [harvest.feed("s", *groups) for groups in runs]
        yield harvest


def cleaned(row):
    time = datetime.fromtimestamp(row["time"], UTC).replace(tzinfo=None)
    return (
        row["device"],
        str(time),
        None if row["temp"] == -999 else row["temp"],
        row["state"].strip().lower(),
    )


def by_key(rows):
    latest, counts = {}, {"stored": 0, "duplicates": 0, "revised": 0, "rejected": 0}
    for row in map(cleaned, rows):
        old = latest.get(row[:2])
        fate = (
            "rejected" if not row[0] else "stored" if not old else "duplicates" if old == row else "revised"
        )
        counts[fate] += 1
        if row[0]:
            latest[row[:2]] = row
    return sorted(latest.values()), counts


def without_near_duplicates(rows):
    groups = []
    for row in rows:
        first = groups[-1][0] if groups else None
        gap = first and datetime.fromisoformat(row[1]) - datetime.fromisoformat(first[1])
        if first and first[0] == row[0] and gap <= timedelta(seconds=2):
            groups[-1].append(row)
        else:
            groups.append([row])

    def is_repeat(group):
        temps = [row[2] for row in group]
        if len({row[3] for row in group}) > 1 or None in temps:
            return len({row[2:] for row in group}) == 1
        return pvariance([Fraction(str(temp)) for temp in temps]) <= Fraction("0.01")

    return [row for group in groups for row in (group[:1] if is_repeat(group) else group)]


@quick
@given(readings, st.data())
def test_every_row_is_accounted_for_as_if_taken_one_at_a_time(rows, data):
    table, counts = by_key(rows)
    with harvested(SOURCE, delivered(data, rows)) as harvest:
        assert {name: sum(getattr(run, name) for run in harvest.reports) for name in counts} == counts
        assert harvest.rows("SELECT sum(seen) FROM gleanery_runs") == [(len(rows),)]
        assert harvest.rows(TABLE) == table
        removed = dict(harvest.rows("SELECT reason, count(*) FROM gleanery_removed GROUP BY 1"))
        assert removed == {reason: counts[reason] for reason in ("revised", "rejected") if counts[reason]}


@settings(max_examples=rounds(20, thorough=40))
@given(readings, st.data())
def test_near_duplicates_do_not_depend_on_pages_commits_or_runs(rows, data):
    distinct, _ = by_key(rows)
    with harvested(SOURCE + DEDUP, delivered(data, rows)) as harvest:
        table = harvest.rows(TABLE)
        assert table == without_near_duplicates(distinct)
        for run in harvest.reports:
            assert run.seen == run.stored + run.duplicates + run.revised + run.rejected
            assert min(run.stored, run.duplicates) >= 0
        assert sum(run.stored - run.displaced + run.restored for run in harvest.reports) == len(table)
        records = harvest.rows("SELECT raw, kept FROM gleanery_removed WHERE reason = 'near_duplicate'")
        removed = [[tuple(json.loads(text).values()) for text in record] for record in records]
        assert sorted([*table, *(raw for raw, _ in removed)]) == distinct
        assert all(kept in table for _, kept in removed)


@quick
@given(readings, st.sampled_from(["", DEDUP]))
def test_a_rerun_changes_nothing(rows, dedup):
    body = json.dumps({"items": rows})
    with harvested(SOURCE + dedup, [[body]]) as harvest:
        # Without `_fetch`, which moves on where two rows of the page disagree and so revise each other.
        table = "SELECT device, time, temp, state, _flags, _run, _place FROM s"
        before = harvest.rows(table)
        again = harvest.feed("s", body)
        assert harvest.rows(table) == before
        assert (again.seen, again.stored, again.displaced, again.restored) == (len(rows), 0, 0, 0)


@quick
@given(readings, st.data())
def test_each_stored_cell_is_the_raw_one_or_has_the_changes_that_lead_to_it(rows, data):
    with harvested(SOURCE, delivered(data, rows)) as harvest:
        stored = harvest.rows(
            "SELECT _fetch, _place, body, temp, state FROM s JOIN gleanery_fetches f ON f.id = _fetch"
            " JOIN gleanery_pages USING (hash)"
        )
        assert len(stored) == len(by_key(rows)[0])
        for fetch, place, body, temp, state in stored:
            cells = json.loads(zstd.decompress(body), parse_float=str, parse_int=str)["items"][place - 1]
            query = "SELECT column, before, after FROM gleanery_changes WHERE fetch_id = ? AND place = ?"
            for column, before, after in harvest.rows(f"{query} ORDER BY id", fetch, place):
                assert cells[column] == before
                cells[column] = after
            assert (cells["temp"] and float(cells["temp"]), cells["state"]) == (temp, state)


@quick
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.just(20.0), min_size=1, max_size=40))
def test_no_reading_goes_for_being_extreme_or_like_its_neighbours(temps):
    rows = [{"device": "a", "time": 10**9 + at, "temp": temp, "state": "ok"} for at, temp in enumerate(temps)]
    with harvested(SOURCE.replace(", missing: [-999]", ""), [[json.dumps({"items": rows})]]) as harvest:
        assert harvest.column("SELECT temp FROM s ORDER BY time") == temps


@quick
@given(readings, st.data())
def test_a_run_is_complete_only_if_every_page_was_read(rows, data):
    pages = cut(data.draw, rows, 4)
    damages = [
        lambda body: body[: len(body) // 2],
        lambda body: body.replace('"items"', '"results"'),
        lambda body: body.replace('"temp"', '"temperature"'),
        lambda _: '{"error": "quota"}',
        lambda _: "<html><body>Down for maintenance</body></html>",
    ]
    good = [json.dumps({"items": page}) for page in pages]
    longest = max(range(len(pages)), key=lambda at: len(pages[at]))
    damaged = [data.draw(st.sampled_from(damages))(b) if at == longest else b for at, b in enumerate(good)]
    with harvested(SOURCE, [[damaged], [good]]) as harvest:
        assert [run.status for run in harvest.reports] == ["incomplete", "complete"]
        assert harvest.rows(TABLE) == by_key(rows)[0]


@quick
@given(
    st.sampled_from([("Europe/Berlin", (2025, 10, 25, 22)), ("America/Chicago", (2025, 11, 2, 3))]),
    st.sampled_from([5, 20, 30, 60]),
    st.booleans(),
    st.data(),
)
def test_the_repeated_hour_is_told_apart_wherever_the_pages_end(night, minutes, newest_first, data):
    zone, start = night
    moments = [datetime(*start, tzinfo=UTC) + timedelta(minutes=m) for m in range(0, 7 * 60, minutes)]
    rows = [
        {"device": device, "time": f"{moment.astimezone(ZoneInfo(zone)):%F %T}", "temp": at, "state": "ok"}
        for at, moment in enumerate(moments)
        for device in "ab"
    ]
    pages = [json.dumps({"items": page}) for page in cut(data.draw, rows[:: -1 if newest_first else 1], 12)]
    with harvested(SOURCE.replace("format: epoch_s", f"zone: {zone}"), [pages]) as harvest:
        expected = [(device, f"{m:%F %T}", at, "ok") for device in "ab" for at, m in enumerate(moments)]
        assert harvest.rows(TABLE) == expected

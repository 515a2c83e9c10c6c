"""`window` on a database: its extent is exact, and its summaries are never stale."""

import json
import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from kit.databases import KINDS
from kit.in_process import run_here

import gleanery
from pipelines.store import database
from pipelines.store.summaries import scope, shelf

START = 1_746_057_600
SOURCE = """
url: http://example.org/data
columns:
  site: {type: int}
  device: {}
  time: {type: time, format: epoch_s}
  temp: {type: float}
  state: {}
key: [site, device, time]
"""


@pytest.fixture(autouse=True)
def small_buckets(monkeypatch):
    monkeypatch.setattr(scope, "BUCKET_ROWS", 100)


def at(seconds):
    return datetime.fromtimestamp(START + seconds, UTC)


def row(seconds, temp, device="a", site=1):
    return {"site": site, "device": device, "time": START + seconds, "temp": temp, "state": f"s{seconds % 7}"}


def filled(harvest, source=SOURCE):
    rng = random.Random(1)
    series = [("a", 1), ("b'?", 1), ("a", 2)]
    rows = [row(10 * n, rng.randrange(500) / 10, *one) for n in range(200) for one in series]
    harvest.source("s", source)
    harvest.feed("s", json.dumps([{**one, "id": number} for number, one in enumerate(rows)]))


def window(harvest, **options):
    return gleanery.window("s", folder=harvest.path, db=harvest.url, **options)


def agrees(harvest, start=None, end=None, **options):
    """Compare it with the table, and return how many rows it has read."""
    ends = {"start": None if start is None else at(start), "end": None if end is None else at(end)}
    found = window(harvest, **ends, **options)
    temps = sorted(
        temp
        for device, time, temp in harvest.rows("SELECT device, time, temp FROM s")
        if (ends["start"] or at(-(10**9))) <= datetime.fromisoformat(f"{time}Z") < (ends["end"] or at(10**9))
        and options.get("device", device) == device
    )
    figures = found.columns["temp"]
    assert (found.rows, figures["min"], figures["max"]) == (len(temps), temps[0], temps[-1])
    assert (figures["distinct"], figures["quantiles"][0.5]) == (len({*temps}), temps[(len(temps) - 1) // 2])
    assert figures["mean"] == pytest.approx(sum(temps) / len(temps))
    return found.rows_read


def test_only_the_edges_and_what_has_changed_are_read_again(any_harvest):
    filled(any_harvest)
    assert agrees(any_harvest, 500, 1_200) == 210
    assert agrees(any_harvest) < 600
    assert agrees(any_harvest) < 100
    assert 0 < agrees(any_harvest, 15, 1_610) < 250
    assert agrees(any_harvest, device="b'?") == 200
    assert agrees(any_harvest, device="b'?") < 100

    any_harvest.feed("s", json.dumps([row(305, 99, "new"), row(1_000, -5, "b'?"), row(5_000, 1)]))
    assert 0 < agrees(any_harvest) < 350
    assert agrees(any_harvest) < 100
    agrees(any_harvest, device="b'?")


def test_reclean_is_reflected(any_harvest):
    filled(any_harvest)
    agrees(any_harvest)
    fixed = SOURCE.replace("{type: float}", "{type: float, fix: [{pattern: '^', to: '1'}]}")
    for source in (fixed, SOURCE.replace("site: {type: int}", "site: {}")):
        any_harvest.source("s", source)
        gleanery.reclean("s", folder=any_harvest.path, db=any_harvest.url)
        assert agrees(any_harvest) == 600


def test_a_row_that_dedup_removes_leaves_its_bucket(harvest):
    filled(harvest, SOURCE + "dedup: {within: 2s, max_variance: {temp: 900}}")
    agrees(harvest, 500)
    harvest.feed("s", json.dumps([row(500, 7) | {"time": START + 499}]))
    assert window(harvest, start=at(500)).rows == 449


def test_a_revision_that_moves_a_row_in_time_leaves_its_old_bucket(harvest):
    filled(harvest, SOURCE.replace("key: [site, device, time]", "  id: {type: int}\nkey: [id]"))
    agrees(harvest, 0, 1_500)
    harvest.feed("s", json.dumps([{**row(9_000, 1), "id": 30}]))
    agrees(harvest, 0, 1_500)


@pytest.mark.parametrize("step", ["claim", "fill"])
def test_a_row_that_arrives_while_summaries_are_made_is_not_lost(any_harvest, monkeypatch, step):
    filled(any_harvest)
    real, late = getattr(shelf.Keeper, step), [row(5, 99), row(1_005, -9)]

    def interrupted(*arguments):
        if late:
            any_harvest.feed("s", json.dumps(late))
            late.clear()
        real(*arguments)

    monkeypatch.setattr(shelf.Keeper, step, interrupted)
    assert window(any_harvest).rows == (602 if step == "claim" else 600)
    agrees(any_harvest)


def test_it_answers_if_it_cannot_write_or_a_summary_is_damaged(harvest, monkeypatch):
    filled(harvest)
    monkeypatch.setattr(database, "LAST_SECONDS", 0)
    with closing(sqlite3.connect(harvest.url, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        found = window(harvest)
        assert (found.rows, "were not kept" in found.notes[0]) == (600, True)
        other.execute("ROLLBACK")
        agrees(harvest)
        other.execute("UPDATE gleanery_summaries SET body = substr(body, 1, 900)")
    assert agrees(harvest) == 600
    assert agrees(harvest) < 100


def test_last_and_half_life_count_back_from_now_or_from_the_end(harvest):
    harvest.source("s", SOURCE)
    now = int(datetime.now(UTC).timestamp()) - START
    harvest.feed("s", json.dumps([row(now - 3_600 * hours, hours) for hours in (-5, 1, 2, 30)]))
    found = window(harvest, last="1d")
    assert (found.rows, found.end - found.start) == (2, timedelta(days=1))
    assert [row["time"] for row in found.sample] == [at(now - 7_200), at(now - 3_600)]
    assert found.columns["temp"]["outline"][-1]["last"] == at(now - 3_600) < found.end
    assert window(harvest, last=timedelta(hours=1), end=at(now - 3_600)).columns["temp"]["max"] == 2
    figures = window(harvest, last="1d", half_life="1h", where={"site": [1, 5]}).columns["temp"]
    assert (figures["weight"], figures["mean"]) == pytest.approx((1.5, 4 / 3))
    empty = window(harvest, last="1m", half_life="1s")
    assert (empty.rows, empty.columns["temp"]["count"], empty.sample) == (0, 0, [])
    assert "The readings go from" in empty.notes[0]


def test_the_command_prints_text_and_json(harvest, monkeypatch, capsys):
    harvest.source("s", SOURCE)
    rows = [row(0, 1e308), row(1, -1e308), row(2, None) | {"state": "\x1b[2J"}]
    harvest.feed("s", json.dumps(rows))
    monkeypatch.chdir(harvest.path)
    text = run_here(capsys, "window s --half-life 9d --device a --device typo")
    assert text.out.startswith("s: 3 rows") and "\x1b" not in text.out and '"typo"' in text.err
    found = json.loads(run_here(capsys, "window s --json --column temp --quantile 0.5 --from 2025-05-01").out)
    assert (found["start"], list(found["columns"])) == ("2025-05-01T00:00:00Z", ["temp"])
    assert (found["columns"]["temp"]["quantiles"], len(found["sample"])) == ({"0.5": -1e308}, 3)
    mistakes = {
        "--last 1h --from 2025-01-01": "not both",
        "--last soon": "--last: ",
        "--half-life 0s": "above 0",
        "--column tempe": 'Did you mean "temp"',
        "--column time": "of type `time`",
        "--quantile 95": "from 0 to 1",
        "--half-life 1h --from 8000-01-01": "in the future",
    }
    for options, message in mistakes.items():
        assert message in run_here(capsys, f"window s {options}", exits=2).err


@pytest.mark.parametrize(
    ("any_harvest", "key"),
    [("sqlite", ""), ("sqlite", "key: [time]"), *((kind, "key: [ok, device, time]") for kind in KINDS)],
    indirect=["any_harvest"],
)
def test_any_key_and_type_will_do(any_harvest, key):
    columns = "{device: {}, time: {type: time, format: epoch_s}, temp: {type: int}, ok: {type: bool}}"
    any_harvest.source("s", f"url: http://example.org/data\ncolumns: {columns}\n{key}")
    # The long name is more than the servers' primary keys hold.
    rows = [row(n, n % 9, "ab"[n % 2] * (1 + 3_000 * (n == 7))) | {"ok": n % 4 > 0} for n in range(300)]
    any_harvest.feed("s", json.dumps([*rows, row(-START, 2**63 - 1) | {"ok": True}]))
    found = window(any_harvest, columns=["ok", "device", "temp"])
    assert found.columns["ok"]["frequent"] == [{"value": True, "count": 226}, {"value": False, "count": 75}]
    assert (found.columns["device"]["distinct"], found.columns["temp"]["max"]) == (3, 2**63 - 1)
    assert window(any_harvest, where={"ok": False}).rows == 75
    assert agrees(any_harvest, 0) < 200

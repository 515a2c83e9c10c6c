"""The flags follow from the rows, however those were split over pages and runs."""

import json
import random
from itertools import pairwise

import pytest
from kit.harvest import Harvest
from quality_kit import START

import gleanery
from gleanery.stored.filters import Filters
from gleanery.stored.flagging import flag

COLUMNS = """
url: http://example.org/data
columns:
  id: {type: int}
  device: {}
  time: {type: time, format: epoch_s, quality: gap}
  temp: {type: float, range: [-50, 500], quality: [spike, stuck, {rate: 2/m}]}
  level: {type: float, quality: {stuck: 40m}}
  total: {type: int, quality: reset}
"""
UNTIMED = """
url: http://example.org/data
columns:
  id: {type: int}
  device: {}
  temp: {type: float, range: [-50, 500], quality: [spike, stuck]}
  level: {type: float, quality: {stuck: 40}}
  total: {type: int, quality: reset}
"""
SHAPES = {
    "series": COLUMNS + "key: [device, time]",
    "numbered": COLUMNS + "key: [id]",
    "untimed": UNTIMED + "key: [device, id]",
    "dedup": COLUMNS.replace("  id: {type: int}\n", "") + "key: [device, time]\ndedup: {within: 2s}",
}


def troubled_series(rng, device, count):
    rows, time, temp, level, total = [], START, 20.0, 1.0, 0
    stuck = still = empty = 0
    for _ in range(count):
        time += rng.choices([60, 120, 3_000], [96, 2, 2])[0]
        stuck = stuck - 1 if stuck else rng.choices([0, 9, 30, 130], [300, 3, 2, 1])[0]
        still = still - 1 if still else rng.choices([0, 20, 45, 200], [100, 2, 2, 1])[0]
        empty = empty - 1 if empty else rng.choices([0, 1, 60, 100, 101], [900, 20, 1, 1, 1])[0]
        temp = temp if stuck else round(temp + rng.gauss(0, 0.2), 2)
        level = level if still else round(level + rng.uniform(0.1, 1), 1)
        total = rng.randrange(3) if rng.random() < 0.02 else total + rng.randrange(5)
        row = {"device": device, "time": time, "level": level}
        row["temp"] = None if empty else temp + rng.choices([0, 9, -9, 900], [96, 2, 1, 1])[0]
        row["total"] = rng.choices([total, 0, total + 999, None], [94, 2, 2, 2])[0]
        rows += [row, {**row, "time": time + 1}] if rng.random() < 0.03 else [row]
    return rows


def pieces(rng, items, count):
    cuts = sorted(rng.sample(range(1, len(items)), min(count, len(items)) - 1))
    return [items[start:end] for start, end in pairwise([0, *cuts, len(items)])]


def deliveries(rng, rows):
    """Return pages out of order, then stragglers, then revisions."""
    late = set(rng.sample(range(len(rows)), 12))
    pages = pieces(rng, [row for at, row in enumerate(rows) if at not in late], 4)
    rng.shuffle(pages)
    revised = [
        {
            **row,
            "temp": rng.choice([None, 20.0, 99.0]),
            "level": 0.5,
            "time": row["time"] + rng.choice([0, 7_777]),
        }
        for row in rng.sample(rows, 8)
    ]
    return [*pages, [rows[at] for at in sorted(late)], revised]


def table(harvest, shape):
    names = [
        name for name in ("id", "device", "time", "temp", "level", "total") if f" {name}:" in SHAPES[shape]
    ]
    return sorted(harvest.rows(f"SELECT {', '.join(names)}, _flags FROM s"), key=repr)


def flag_by_hand(harvest, shape):
    ends = (None, None) if shape == "untimed" else ("2025-05-01T03:00", "2025-05-01T06:00")
    flag("s", Filters(["a"], [], *ends), ["level"], "dry", harvest.url)


def check_any_split(harvest, at_once, shape, seed):
    rng = random.Random(f"{shape} {seed}")
    rows = [row for device in "ab" for row in troubled_series(rng, device, 600)]
    first, *others = [{**row, "id": number} for number, row in enumerate(rows)]
    pages = deliveries(rng, others)
    for one in (harvest, at_once):
        one.source("s", SHAPES[shape])

    at_once.feed("s", json.dumps([first, *(row for page in pages for row in page)]))
    flag_by_hand(at_once, shape)
    harvest.feed("s", json.dumps([first]))
    flag_by_hand(harvest, shape)
    for run in pieces(rng, pages, 3):
        assert harvest.feed("s", *map(json.dumps, run)).complete

    expected = table(at_once, shape)
    assert table(harvest, shape) == expected
    return {entry.partition(":")[2] for *_, flags in expected for entry in (flags or "").split(", ")}


def test_any_split_gives_the_same_flags_on_each_database(any_harvest, tmp_path):
    kinds = check_any_split(any_harvest, Harvest(tmp_path / "at once"), "series", any_harvest.kind)
    assert kinds >= {"spike", "stuck", "rate", "reset", "gap", "by_hand", "out_of_range"}


@pytest.mark.parametrize("shape", ["numbered", "untimed", "dedup"])
def test_any_split_gives_the_same_flags_and_reclean_agrees(harvest, tmp_path, shape):
    kinds = check_any_split(harvest, Harvest(tmp_path / "at once"), shape, 0)
    assert kinds >= {"spike", "stuck", "reset", "by_hand"}
    again = gleanery.reclean("s", folder=harvest.path, db=harvest.url, dry_run=True)
    assert (again.added, again.removed, again.changed) == (0, 0, 0)

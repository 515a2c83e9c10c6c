"""`dedup` finds the same clusters, scores and reasons for any workers and any size of partition."""

import os
import random
from itertools import count
from pathlib import Path

import polars as pl
import pytest
from kit.effort import rounds
from kit.in_process import csv_rows
from matching.matching_kit import groups_of, mistyped, shops, word
from media.media_kit import encoded, fill, picture

import gleanery
from cleaning.dedup.partitions import Partitions
from cleaning.dedup.records import engine, passes
from gleanery.matching import frames
from pipelines.cluster import partitions
from pipelines.cluster.tasks import Cluster

SEEDS = range(int(os.environ.get("GLEANERY_SEEDS", rounds(6, thorough=40))))
FILES = ("out.csv", "out.removed.csv", "clusters.csv", "review.csv")


def random_table(chance):
    """Columns of each kind, some with a value in only a few rows, so that most partitions lack it."""
    rows = shops(chance.choice([3, 40, 150]), copied=0.4, seed=chance.random())
    words = [word(chance, 2) for _ in range(60)] + ["XK-200", "c++", "-5", "é", "東京"]
    notes = {truth: " ".join(chance.choices(words, k=14)) for truth in rows["truth"]}
    further = {
        "note": [mistyped(chance, notes[truth]) for truth in rows["truth"]],
        "size": [truth * 1.5 for truth in rows["truth"]],
        "rare": [f"Ü {truth}" if truth % 30 == 0 else None for truth in rows["truth"]],
        "land": ["Norway"] * rows.height,
    }
    rows = rows.with_columns(pl.Series(name, values) for name, values in further.items()).drop("truth")
    return rows.select("id", "name", *chance.sample(rows.columns[2:], chance.randint(0, 6)))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_size_of_partitions_changes_nothing(seed, monkeypatch):
    chance = random.Random(seed)
    rows, candidates, met = random_table(chance), engine.candidates, []
    window = chance.choice([(2, 2), (3, 5), (3, 24)])
    # A pair that is lost at a range's edge is mostly found by another pass, so the result would not show it.
    monkeypatch.setattr(engine, "candidates", lambda *given: met.append(candidates(*given)) or met[-1])

    def found():
        result = gleanery.dedup(rows, id="id", match=rows.columns[1:], window=window)
        tables = (result.rows, result.clusters, result.removed, result.review)
        return met.pop().keys.tolist(), [table.rows() for table in tables]

    whole = found()
    cut = Partitions(size=rows.height * chance.choice([40, 90, 200]), are_sent=chance.random() < 0.7)
    monkeypatch.setattr(passes, "_PLACE_BYTES", cut.size // chance.choice([2, 7, 30]))
    monkeypatch.setattr(frames, "partitions_on", lambda cluster: cut)
    assert found() == whole


def dedup_shops(command, flags=""):
    said = command(f"dedup in.csv -o out.csv --id id --clusters clusters.csv --review review.csv {flags}")
    written = [Path(name).read_bytes() for name in FILES]
    ids, labels = zip(*csv_rows("clusters.csv")[1:], strict=True)
    for name in FILES:
        Path(name).unlink()
    return said, written, groups_of(map(int, ids), labels)


def test_two_workers_write_the_same_files_even_if_one_is_killed(command, own_cluster, monkeypatch):
    (apart_from_the_log := Path("here")).mkdir()
    monkeypatch.chdir(apart_from_the_log)
    rows = shops(600)
    rows.drop("truth").write_csv("in.csv")
    alone = dedup_shops(command)
    assert alone[-1] == groups_of(rows["id"], rows["truth"])

    first, _ = own_cluster.add_workers(2)
    monkeypatch.setattr(partitions, "_SIZE", 40_000)
    real_submit, tasks = Cluster.submit, count()
    monkeypatch.setattr(Cluster, "submit", lambda *given: (next(tasks), real_submit(*given))[1])
    assert dedup_shops(command, f"--cluster {own_cluster.address}") == alone
    half_way = next(tasks) * 3 // 2

    def submit(*given):
        future = real_submit(*given)
        if next(tasks) == half_way:
            own_cluster.kill(first)
        return future

    monkeypatch.setattr(Cluster, "submit", submit)
    assert dedup_shops(command, f"--cluster {own_cluster.address}") == alone
    assert first.poll() is not None


def test_pictures_reach_workers_that_cannot_see_their_folder(command, two_workers):
    files = {f"{n}.png": encoded(picture(n)) for n in range(18)}
    fill(Path("photos"), files | {"small.jpg": encoded(picture(3), "JPEG", 0.7), "broken.png": b"\x89PNG"})
    alone = command("dedup photos --clusters alone.csv")
    spread = command(f"dedup photos --clusters spread.csv --cluster {two_workers.address}")
    assert spread.err == alone.err
    assert csv_rows("spread.csv") == csv_rows("alone.csv")
    assert [row for row in csv_rows("spread.csv")[1:] if row[0] != row[1]] == [["small.jpg", "3.png"]]

"""`gleanery clean` gives the same files for any workers and any size of partition."""

import json
import os
import random
from pathlib import Path

import pytest
from kit.effort import rounds
from kit.in_process import csv_rows, save

from gleanery.rules import partitions

SEEDS = range(int(os.environ.get("GLEANERY_SEEDS", rounds(4, thorough=16))))
RULES = [
    "{id: units, fix: {temp: [{pattern: ' C$', to: ''}, decimal_comma]}}",
    "{id: kelvin, set: {kelvin: temp + 273.15}}",
    "{id: twice, set: {twice: angle * 2}}",
    "{id: tests, reject: device like 'test%'}",
    "{id: site, lookup: {file: moves.csv, on: {device: id}, fill: site, period: {time: time, from: since}}}",
    "{id: turn, set: {angle: angle - 360}},"
    " {id: wrap, repeat: {rules: [turn], while: angle >= 360, at_most: 2}}",
]
CHECKS = [
    "{id: warm, check: temp > 0 and angle < 100}",
    "{id: listed, lookup: {file: ids.csv, on: {device: id}}}",
]


def random_files(chance, has_checks):
    def row():
        # Odd cells are rare, so that most partitions lack each kind.
        def cell(usual, *odd):
            return chance.choice(odd if chance.random() < 0.15 else usual)

        return {
            "device": cell(["a", "b"], "test1", "c", None),
            "time": cell(["2024-01-05", "2024-03-01 10:00"], "2024-02-01T00:30+01:00", "soon"),
            "temp": cell([1.5, -3, "2,5 C"], "warm", 12345678901234567890, None),
            "angle": cell([10, 400], 2000, "north", 9007199254740993),
        } | ({"_flags": cell([None], "a:old, a:old", 5)} if has_flags else {})

    has_flags = chance.random() < 0.3
    save("in.jsonl", "".join(f"{json.dumps(row())}\n" for _ in range(24)))
    save("r.yml", f"rules: [{', '.join(chance.sample(RULES, 5) + CHECKS * has_checks)}]")
    save("moves.csv", "id,site,since\na,roof,2024-01-01\na,yard,2024-02-01\nb,cellar,2024-02-01\n")
    save("ids.csv", "id\na\nb\n")


@pytest.mark.parametrize("seed", SEEDS)
def test_workers_and_partitions_change_no_byte(seed, command, two_workers, monkeypatch):
    chance, output = random.Random(seed), f"out.{('csv', 'jsonl')[seed // 2 % 2]}"
    random_files(chance, has_checks=seed % 2)

    def cleaned(flags=""):
        said = command(f"clean in.jsonl --rules r.yml -o {output} {flags}")
        return said, Path(output).read_bytes(), Path("out.changes.csv").read_bytes()

    alone = cleaned()
    assert len(csv_rows("out.changes.csv")) > 10
    monkeypatch.setattr(partitions, "PARTITION_BYTES", chance.choice([1, 50, 150]))
    assert cleaned(f"--cluster {two_workers.address}") == alone


def test_both_workers_take_a_share(command, two_workers, monkeypatch):
    def tasks_done():
        return two_workers.client.run(lambda dask_worker: dask_worker.state.executed_count)

    random_files(random.Random(0), has_checks=True)
    monkeypatch.setattr(partitions, "PARTITION_BYTES", 1)
    before = tasks_done()
    said = command(f"clean in.jsonl --rules r.yml --dry-run --cluster {two_workers.address}")
    assert "Dry run of 24 rows" in said.out
    assert all(done > before[worker] + 1 for worker, done in tasks_done().items())

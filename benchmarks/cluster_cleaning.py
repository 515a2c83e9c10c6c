"""Times `clean` and `reclean` alone and on local workers, and says where the time goes.

The work is done by this process, as the coordinator. Each result must equal that of one process.
"""

import argparse
import io
import json
import shutil
import sqlite3
import sys
import time
from contextlib import chdir, closing, redirect_stderr, redirect_stdout
from functools import partial
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from gleanery.files.inputs import Inputs
from gleanery.files.output import Destination
from gleanery.rules.clean import clean
from pipelines.cluster import open_cluster
from pipelines.formats.readers.model import Hints
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.reclean.job import RecleanOptions, reclean_source
from pipelines.runs.run import Run
from pipelines.source.load import load_source

SENSORS, PAGE_ROWS = 10, 1_000
SOURCE = """
url: http://example.org/readings
key: [device, time]
columns:
  device: {}
  time: {type: time, zone: Europe/Berlin}
  temp0: {type: float, fix: [{pattern: ' deg$', to: ''}, decimal_comma], missing: [-999], range: [-50, 60]}
  temp1: {type: float, fix: [{pattern: ' deg$', to: ''}, decimal_comma], missing: [-999], range: [-50, 60]}
"""
PHASES = ("copy", "replay", "compare", "write")


def readings(rows, sensors):
    dice, number = np.random.default_rng(0), pl.int_range(rows, eager=True)
    times = (number // 100 * 60_000 + 1_717_200_000_000).cast(pl.Datetime("ms"))
    cells = {"device": "D" + (number % 100).cast(pl.String), "time": times.dt.to_string("%Y-%m-%d %H:%M")}
    for sensor in range(sensors):
        values = pl.Series(dice.normal(15, 12, rows).round(1)).cast(pl.String)
        spelt = values.str.replace(".", ",", literal=True) + " deg"
        cells[f"temp{sensor}"] = spelt.zip_with(pl.Series(dice.random(rows) < 0.02), values)
    return pl.DataFrame(cells)


def rules_of(temp, further_checks):
    yield {"id": f"{temp}_units", "fix": {temp: [{"pattern": " deg$", "to": ""}, "decimal_comma"]}}
    yield {"id": f"{temp}_plausible", "check": f"{temp} between -25 and 55"}
    for at in range(further_checks):
        yield {"id": f"{temp}_{at}", "check": f"not regexp_like(device || {temp}, '^D{at}[4-9]{{3}}[.]')"}


def cleaning(folder, rows, further_checks):
    readings(rows, SENSORS).write_csv(folder / "in.csv")
    rules = [rule for at in range(SENSORS) for rule in rules_of(f"temp{at}", further_checks)]
    (folder / "rules.yml").write_text(json.dumps(rules))

    def work(cluster, tell):
        with chdir(folder), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            arguments = Path("in.csv"), ["rules.yml"], Inputs(Hints(), None), Destination("out.csv")
            clean(*arguments, None, None, cluster, strict=False, marks_rows=True)

    return work, lambda: [(folder / name).read_bytes() for name in ("out.csv", "out.changes.csv")]


def as_html(rows):
    head = "".join(f"<th>{name}</th>" for name in rows.columns)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows.iter_rows())
    return f"<html><body><table><tr>{head}</tr>{body}</table></body></html>"


def recleaning(folder, rows, is_html):
    """The source file gains a bound, which changes one row in twenty."""
    path, harvested, database = folder / "s.yml", folder / "harvested.db", folder / "s.db"
    path.write_text(text := SOURCE + "rows: table\nformat: html\n" * is_html)
    file = load_source(path, folder)
    run, reader = Run(harvested, "s", file), Reader(file.source)
    for group in readings(rows, 2).iter_slices(40 * PAGE_ROWS):
        bodies = (as_html(some) if is_html else some.write_json() for some in group.iter_slices(PAGE_ROWS))
        run.write(run.clean([reader.read(Page(file.source.url[0], body=one.encode())) for one in bodies]))
    run.finish()
    path.write_text(text.replace("60]", "35]", 1))

    def work(cluster, tell):
        shutil.copy(harvested, database)
        reclean_source(
            database, load_source(path, folder), RecleanOptions(False, False, "refuse"), None, cluster, tell
        )

    def result():
        with closing(sqlite3.connect(database)) as connection:
            tables = ("s", "gleanery_changes", "gleanery_removed")
            return [connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables]

    return work, result


def cpu_seconds(cluster):
    """Those of this process, the scheduler and all workers."""
    if cluster is None:
        return np.array([time.process_time(), 0, 0])
    workers = sum(cluster.client.run(time.process_time).values())
    return np.array([time.process_time(), cluster.client.run_on_scheduler(time.process_time), workers])


def timed(work, cluster):
    """Return the seconds in all, the CPU seconds, and those of each phase of a reclean."""
    begun = {}
    cpu, start = cpu_seconds(cluster), time.perf_counter()
    work(cluster, lambda words: begun.setdefault(words[0].isdigit() or words, time.perf_counter()))
    end = time.perf_counter()
    return end - start, cpu_seconds(cluster) - cpu, [b - a for a, b in pairwise([*begun.values(), end])]


def largest_worker(cluster):
    peaks = cluster.client.run(lambda dask_worker: max(dask_worker.monitor.quantities["memory"]))
    return max(peaks.values()) / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=600_000, help="a reclean of HTML gets a third")
    parser.add_argument("--workers", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    rows = options.rows
    makers = {
        f"clean {rows:,} rows, 20 rules": partial(cleaning, rows=rows, further_checks=0),
        f"clean {rows:,} rows, 120 rules": partial(cleaning, rows=rows, further_checks=10),
        f"reclean {rows:,} rows, JSON": partial(recleaning, rows=rows, is_html=False),
        f"reclean {rows // 3:,} rows, HTML": partial(recleaning, rows=rows // 3, is_html=True),
    }
    with TemporaryDirectory() as scratch:

        def made(maker, **changes):
            (folder := Path(scratch, str(len(list(Path(scratch).iterdir()))))).mkdir()
            return maker(folder, **changes)

        cases = {name: made(maker) for name, maker in makers.items()}
        warm_ups = [made(maker, rows=PAGE_ROWS)[0] for maker in list(makers.values())[::3]]
        digests, lines, notes = {}, {name: [] for name in cases}, []
        for workers in options.workers:
            start = time.perf_counter()
            with open_cluster(None, workers or None) as cluster:
                if cluster:
                    cluster.client.run(__import__, "pipelines.reclean.preparing")
                    cluster.client.run(__import__, "gleanery.rules.partitions")
                started = time.perf_counter() - start
                for work in warm_ups:
                    timed(work, cluster)
                for name, (work, result) in cases.items():
                    seconds, cpu, phases = timed(work, cluster)
                    digest = sha256(repr(result()).encode()).digest()
                    if digests.setdefault(name, digest) != digest:
                        sys.exit(f"{name}: {workers} workers gave another result.")
                    figures = "".join(f"{figure:12.1f}" for figure in cpu)
                    phased = "".join(f"{figure:8.1f}" for figure in phases)
                    lines[name].append(f"{name:34}{workers:8}{seconds:8.1f}{figures}{phased}")
                if cluster:
                    memory = f"the largest worker took {largest_worker(cluster):.0f} MB"
                    notes.append(f"--workers {workers} took {started:.1f} s more to start, and {memory}.")
    print(f"{'':50}{'CPU seconds of':^36}{'seconds to':^32}")
    print(f"{'':34} workers seconds coordinator   scheduler     workers", *(f"{one:>7}" for one in PHASES))
    print(*(line for some in lines.values() for line in some), *notes, sep="\n")


if __name__ == "__main__":
    main()

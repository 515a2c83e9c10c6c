"""More than a worker's memory goes through `clean` and `reclean`, and the worker is killed half-way."""

import json
import re
from itertools import count
from pathlib import Path

import polars as pl
import pytest
from kit.in_process import save
from kit.recleaning import SOURCE, readings, reclean, tally

from pipelines.cluster.tasks import Cluster

LIMIT, TABLE_BYTES = 380_000_000, 400_000_000


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="the peak memory is read from /proc")
def test_no_row_is_lost(command, harvest, own_cluster, monkeypatch):
    def peak_memory():
        status = Path(f"/proc/{own_cluster.workers[-1].pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024

    def replace_worker_at(task):
        tasks = count()

        def submit(*arguments):
            if next(tasks) == task:
                peaks.append(peak_memory())
                own_cluster.kill(own_cluster.workers[-1])
                own_cluster.add_workers(1, f"--memory-limit={LIMIT}")
            return real_submit(*arguments)

        monkeypatch.setattr(Cluster, "submit", submit)

    real_submit, peaks = Cluster.submit, []
    own_cluster.add_workers(1, f"--memory-limit={LIMIT}")

    width = 1_000
    rows, note, large = TABLE_BYTES // width, "x" * width, harvest.path.parent / "in.csv"
    with large.open("w") as file:
        file.write("n,note\n")
        file.writelines(f"{n},{note}\n" for n in range(rows))
    monkeypatch.chdir(harvest.path)
    save("r.yml", "rules: [{id: size, set: {size: length(note) + n}}]")
    replace_worker_at(30)
    command(f"clean {large} --rules r.yml --dry-run --changes c.csv --cluster {own_cluster.address}")
    large.unlink()
    assert pl.read_csv("c.csv")["after"].to_list() == list(range(width, width + rows))

    pages, padding = 100, b" " * (TABLE_BYTES // 100)
    bodies = (json.dumps(readings(1, 2, device=str(at))).encode() + padding for at in range(pages))
    harvest.source("s", SOURCE)
    harvest.feed("s", list(bodies))
    harvest.source("s", SOURCE.replace("key:", "  copy: {from: v}\nkey:"))
    replace_worker_at(12)
    assert tally(reclean(harvest, cluster=own_cluster.address)) == (0, 0, 2 * pages, 0)

    assert len(peaks) == 2
    assert max(*peaks, peak_memory()) < LIMIT

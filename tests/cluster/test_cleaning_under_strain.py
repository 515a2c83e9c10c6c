"""More than a worker's memory goes through `clean` and `reclean`, while the workers are killed in turn."""

import gzip
import resource
from itertools import count

import polars as pl
from kit.in_process import save
from kit.recleaning import SOURCE, readings, reclean, run, tally

from pipelines.cluster.tasks import Cluster

LIMIT = 350_000_000
FILLER = "x" * 20_000
ROWS = 20_000


def test_no_row_is_lost(command, harvest, own_cluster, monkeypatch):
    def replace_worker_at(task):
        tasks = count()

        def submit(*arguments):
            if next(tasks) == task:
                peaks.append(peak_memory())
                own_cluster.kill(own_cluster.workers[-1])
                own_cluster.add_workers(1, f"--memory-limit={LIMIT}")
            return real_submit(*arguments)

        monkeypatch.setattr(Cluster, "submit", submit)

    def peak_memory():
        (usage,) = own_cluster.client.run(resource.getrusage, resource.RUSAGE_SELF).values()
        return usage.ru_maxrss * 1024

    real_submit, peaks = Cluster.submit, []
    own_cluster.add_workers(1, f"--memory-limit={LIMIT}")
    assert ROWS * len(FILLER) > LIMIT

    with gzip.open("in.csv.gz", "wt", compresslevel=1) as file:
        file.write("n,note\n")
        file.writelines(f"{n},{FILLER}\n" for n in range(ROWS))
    save("r.yml", "rules: [{id: size, set: {size: length(note) + n}}]")
    replace_worker_at(40)
    command(f"clean in.csv.gz --rules r.yml -o out.csv.gz --no-flags --cluster {own_cluster.address}")
    assert pl.read_csv("out.changes.csv")["after"].to_list() == [len(FILLER) + n for n in range(ROWS)]

    harvest.source("s", SOURCE)
    run(harvest, *(readings(*range(200), device=str(at), note=FILLER) for at in range(ROWS // 200)))
    harvest.source("s", SOURCE.replace("key:", "  copy: {from: v}\nkey:"))
    replace_worker_at(12)
    assert tally(reclean(harvest, cluster=own_cluster.address)) == (0, 0, ROWS, 0)

    assert len(peaks) == 2
    assert max(*peaks, peak_memory()) < LIMIT

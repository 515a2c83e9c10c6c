"""When the scheduler dies or freezes half-way, each command says so, and leaves nothing half done."""

import re
import signal
import tempfile
import threading
from pathlib import Path

import psutil
import pytest
from kit.in_process import save
from kit.processes import FRESH
from kit.recleaning import SOURCE, everything, readings, run
from kit.waiting import until
from matching.matching_kit import shops

from pipelines.cluster import tasks
from pipelines.cluster.tasks import Cluster

LOCKS = (
    "SELECT count(*) FROM pg_locks JOIN pg_database ON database = pg_database.oid"
    " WHERE locktype = 'advisory' AND datname = current_database()"
)


def hold_half_the_pages(harvest, site):
    let_go = threading.Event()
    site["/*"] = lambda asked: (int(asked.path[1:]) < 3 or let_go.wait(60)) and [{"n": asked.path[1:]}]
    site["/robots.txt"] = ""
    addresses = [f"{site.url}/{n}" for n in range(6)]
    harvest.source("a", f"url: {addresses}\ncolumns: {{n: {{type: int}}}}\nkey: [n]")
    return let_go


def wait_for_half(harvest, site):
    until(lambda: site.asked("/0"))
    until(lambda: harvest.column("SELECT pages FROM gleanery_runs") == [3])


def assert_the_next_run_goes_on(harvest):
    until(lambda: harvest.column(LOCKS) == [0], 30)
    harvest.gleanery("run")
    first, second = harvest.column("SELECT status FROM gleanery_runs ORDER BY id")
    assert (first in ("interrupted", "incomplete"), second) == (True, "complete")
    assert harvest.column("SELECT n FROM a ORDER BY n") == list(range(6))


def test_a_run_on_local_workers_keeps_its_commits_and_leaves_no_files(served, site):
    let_go = hold_half_the_pages(served, site)
    # The path of a socket must be short.
    with tempfile.TemporaryDirectory() as temporary:
        with served.start("gleanery", "run", "--workers", "2", env=FRESH | {"TMPDIR": temporary}) as process:
            wait_for_half(served, site)
            (scheduler,) = psutil.Process(process.pid).children()
            scheduler.kill()
            _, err = process.communicate(timeout=60)
        assert list(Path(temporary).iterdir()) == []
    assert process.returncode == 1
    assert re.fullmatch(r"(a: )?The scheduler at \S+ was lost.\n", err)
    let_go.set()
    assert_the_next_run_goes_on(served)


def test_a_frozen_scheduler_does_not_keep_the_source_held(served, site, own_cluster, command, monkeypatch):
    def freeze():
        wait_for_half(served, site)
        own_cluster.scheduler.send_signal(signal.SIGSTOP)

    own_cluster.add_workers(2)
    let_go = hold_half_the_pages(served, site)
    monkeypatch.chdir(served.path)
    monkeypatch.setattr(tasks, "SILENT_SECONDS", 4)
    monkeypatch.setattr(tasks, "_CLOSING_SECONDS", 0.5)
    threading.Thread(target=freeze, daemon=True).start()
    error = command(f"run --db {served.url} --cluster {own_cluster.address}", exits=1).err
    assert error == f"The scheduler at {own_cluster.address} has not answered for 4 s."
    until(lambda: served.column(LOCKS) == [0], 30)
    let_go.set()
    assert_the_next_run_goes_on(served)
    own_cluster.scheduler.send_signal(signal.SIGCONT)


@pytest.mark.parametrize(
    "line", ["clean in.csv --rules r.yml -o out.csv", "dedup in.csv --id id -o out.csv", "reclean s"]
)
def test_the_other_commands_change_nothing(line, command, harvest, own_cluster, monkeypatch):
    own_cluster.add_workers(1)
    monkeypatch.chdir(harvest.path)
    shops(50).drop("truth").write_csv("in.csv")
    save("r.yml", "rules: [{id: size, set: {size: length(name)}}]")
    harvest.source("s", SOURCE)
    run(harvest, readings(1, 2))
    harvest.source("s", SOURCE.replace("key:", "  copy: {from: v}\nkey:"))
    before, real_submit = (everything(harvest), set(harvest.path.iterdir())), Cluster.submit

    def submit(*given):
        future = real_submit(*given)
        own_cluster.kill(own_cluster.scheduler)
        return future

    monkeypatch.setattr(Cluster, "submit", submit)
    error = command(f"{line} --cluster {own_cluster.address}", exits=1).err
    assert error == f"The scheduler at {own_cluster.address} was lost."
    assert (everything(harvest), set(harvest.path.iterdir())) == before

"""When the scheduler dies half-way, each command says so, and leaves nothing half done."""

import threading

import pytest
from kit import databases
from kit.harvest import Harvest
from kit.in_process import save
from kit.recleaning import SOURCE, everything, readings, run
from kit.waiting import until
from matching.matching_kit import shops

from pipelines.cluster.tasks import Cluster

LOCKS = (
    "SELECT count(*) FROM pg_locks JOIN pg_database ON database = pg_database.oid"
    " WHERE locktype = 'advisory' AND datname = current_database()"
)


def test_a_run_keeps_what_it_committed_and_the_next_goes_on(site, own_cluster, tmp_path):
    own_cluster.add_workers(2)
    killed = threading.Event()
    site["/*"] = lambda asked: (int(asked.path[1:]) < 3 or killed.wait(60)) and [{"n": asked.path[1:]}]
    site["/robots.txt"] = ""
    with databases.throwaway("postgres") as url:
        harvest = Harvest(tmp_path / "harvest", url)
        addresses = [f"{site.url}/{n}" for n in range(6)]
        harvest.source("a", f"url: {addresses}\ncolumns: {{n: {{type: int}}}}\nkey: [n]")
        with harvest.start("gleanery", "run", "--cluster", own_cluster.address) as process:
            until(lambda: site.asked("/0"))
            until(lambda: harvest.column("SELECT pages FROM gleanery_runs") == [3])
            own_cluster.kill(own_cluster.scheduler)
            killed.set()
            _, err = process.communicate(timeout=60)
        assert (process.returncode, err.removeprefix("a: ")) == (
            1,
            f"The scheduler at {own_cluster.address} was lost.\n",
        )
        until(lambda: harvest.column(LOCKS) == [0])
        harvest.gleanery("run")
        first, second = harvest.column("SELECT status FROM gleanery_runs ORDER BY id")
        assert (first in ("interrupted", "incomplete"), second) == (True, "complete")
        assert harvest.column("SELECT n FROM a ORDER BY n") == list(range(6))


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

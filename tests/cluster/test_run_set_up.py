"""What a worker needs for a run, and what is said when it lacks that."""

import socket
from dataclasses import replace

import pytest
from kit import databases
from kit.site import SILENCE, free_port
from kit.waiting import until

from gleanery.cluster.coordinator import Coordinator
from gleanery.cluster.planning import plan_for
from pipelines.cluster import joining, open_cluster
from pipelines.errors import GleaneryError
from pipelines.source.folder import Folder

COLUMNS = "\ncolumns: {n: {type: int}}\nkey: [n]"


def plan_of(harvest, name):
    return plan_for(Folder(harvest.path), name, {}, {"GLEANERY_DB": harvest.url}, is_local=False)


def outcome_of(plan, address, **changes):
    with open_cluster(address, None) as cluster:
        (outcome,) = Coordinator(cluster, [replace(plan, job=replace(plan.job, **changes))]).outcomes()
    return outcome


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--cluster tcp://127.0.0.1:{port}", "No Dask scheduler answers at tcp://127.0.0.1:"),
        ("--cluster http://127.0.0.1:{port}", "such as tcp://HOST:8786"),
        ("--cluster tcp://127.0.0.1:{port} --workers 2", "not both"),
        ("--workers 0", "--workers must be from 1"),
        ("--cluster tcp://127.0.0.1:{port} --db a.db", "cannot share a SQLite file"),
        ("b --workers 2", 'There is no source "b"'),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(served, command, monkeypatch, flags, message):
    served.source("a", f"files: a.csv{COLUMNS}")
    monkeypatch.chdir(served.path)
    monkeypatch.setenv("GLEANERY_DB", served.url)
    monkeypatch.setattr(joining, "CONNECT_SECONDS", 0.3)
    assert message in command(f"run {flags.format(port=free_port())}", exits=2).err
    assert not databases.tables(served.url)


def test_a_port_that_is_no_scheduler_is_refused(site, two_workers, monkeypatch):
    monkeypatch.setattr(joining, "CONNECT_SECONDS", 2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        mistakes = {
            f"tcp://127.0.0.1:{silent.getsockname()[1]}": "No Dask scheduler answers",
            site.url.replace("http", "tcp"): "No Dask scheduler answers",
            min(two_workers.client.nthreads()): "is a Dask worker",
        }
        for address, message in mistakes.items():
            with pytest.raises(GleaneryError, match=message), open_cluster(address, None):
                pass


def test_a_worker_without_the_folder_is_sent_a_source_that_needs_no_other_file(served, site, two_workers):
    site["/*"] = lambda asked: [{"n": asked.path[1:]}]
    served.source("a", f"url: [{site.url}/1, {site.url}/2, {site.url}/3]{COLUMNS}")
    served.write("codes.yml", "1: one")
    served.source("b", f"url: {site.url}/1\ncolumns: {{n: {{fix: [{{translate: codes.yml}}]}}}}")
    served.source("c", f"files: a.csv{COLUMNS}")
    elsewhere = served.path / "not there"
    assert outcome_of(plan_of(served, "a"), two_workers.address, folder=elsewhere).complete
    assert served.column("SELECT n FROM a ORDER BY n") == [1, 2, 3]
    for name in "bc":
        error = outcome_of(plan_of(served, name), two_workers.address, folder=elsewhere)
        assert "it needs other files of its folder" in str(error)


def test_a_worker_that_reaches_another_database_stores_no_row(served, site, two_workers):
    served.source("a", f"url: {site.url}/1{COLUMNS}")
    plan = plan_of(served, "a")
    with databases.throwaway("postgres") as other:
        error = outcome_of(plan, two_workers.address, settings={"GLEANERY_DB": other})
        assert "is not the coordinator's database" in str(error)
        assert "(a, on the worker tcp://127.0.0.1:" in str(error)
    assert not site.log


def test_a_password_is_not_sent_to_the_cluster(harvest):
    harvest.source("a", f"files: a.csv{COLUMNS}")
    harvest.url = "postgresql://ann:hunter2@db.example.org/readings?sslmode=require&sslpassword=hunter3"
    sent = plan_of(harvest, "a").job.settings["GLEANERY_DB"]
    assert sent == "postgresql+psycopg://ann@db.example.org/readings?sslmode=require"


def test_sources_wait_for_each_other_only_where_they_must(harvest):
    harvest.url = "postgresql://db.example.org/readings"
    harvest.source("a", f"url: https://one.example.org/a{COLUMNS}")
    harvest.source("alike", f"url: https://one.example.org/b{COLUMNS}")
    harvest.source("stricter", f"url: https://ONE.example.org:8443/c\nsettings: {{delay: 5}}{COLUMNS}")
    harvest.source("apart", f"url: https://two.example.org/d\nsettings: {{delay: 5}}{COLUMNS}")
    harvest.source("ruled", f"url: https://three.example.org/e\nrules: [own.yml]{COLUMNS}")
    first, *others = (plan_of(harvest, name) for name in ("a", "alike", "stricter", "apart", "ruled"))
    assert [plan.job.name for plan in others if plan.clashes_with(first)] == ["stricter", "ruled"]


def test_a_run_ends_when_its_coordinator_is_killed(served, site, two_workers):
    site["/1"] = SILENCE
    served.source("a", f"url: {site.url}/1{COLUMNS}")
    with served.start("gleanery", "run", "--cluster", two_workers.address) as process:
        until(lambda: site.asked("/1"))
        process.kill()
    until(lambda: served.column("SELECT status FROM gleanery_runs") == ["interrupted"])

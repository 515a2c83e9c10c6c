"""`listen` against a real Mosquitto."""

import json
import signal
import socket
import subprocess
import threading
from contextlib import closing, suppress
from pathlib import Path

import pytest
from kit import databases, needs
from kit.brokers import Mosquitto, readings
from kit.harvest import Harvest
from kit.site import free_port
from kit.waiting import until
from listen_kit import ARRIVAL, Listening, listener_process, numbers, sensors, total

import gleanery
from crawler.brokers import listener
from crawler.brokers.base import Refused, Unreachable
from crawler.brokers.mqtt import client as mqtt
from crawler.brokers.mqtt.line import Line
from pipelines.errors import StoreError
from pipelines.health.source import judge_source
from pipelines.store.bookkeeping.raw_pages import raw_page
from pipelines.store.database import Database
from pipelines.store.source_store import SourceStore

GROUP = "broker: {group: plant}"


@pytest.fixture(autouse=True)
def short_batches(monkeypatch):
    """For the listeners in this process."""
    monkeypatch.setattr(mqtt, "BATCH_SECONDS", 0.1)


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path / "broker") as started:
        yield started


def health(harvest):
    return judge_source(Database.existing(harvest.database), "s", None)


def wait_for(harvest, rows):
    until(lambda: total(harvest, "stored") >= rows)


def test_kills_and_a_restart_of_the_broker_lose_and_add_nothing(harvest, broker):
    harvest.source("s", sensors(f"{broker.url}/sensors/#", ARRIVAL))
    for start in range(0, 6_000, 2_000):
        with listener_process(harvest, signal.SIGKILL):
            broker.publish(readings(start, start + 1_000))
            wait_for(harvest, start + 1)
            broker.publish(readings(start + 1_000, start + 2_000))
    assert health(harvest).last_run.status == "died"
    with listener_process(harvest, signal.SIGINT) as process:
        broker.restart()
        broker.publish(readings(6_000, 6_100))
        until(lambda: 6_099 in numbers(harvest))
        assert (health(harvest).problems, health(harvest).listeners) == ([], 1)
    assert numbers(harvest) == list(range(6_100))
    assert "s: complete" in process.out
    assert "Trying again" in process.err
    assert total(harvest, "pages") < 100


def test_what_was_stored_but_not_acknowledged_keeps_its_time_of_arrival(harvest, broker, monkeypatch):
    harvest.source("s", f"url: {broker.url}/t\ncolumns: {{n: {{from: ., type: int}}, time: {ARRIVAL}}}")
    with monkeypatch.context() as patch:
        patch.setattr(Line, "acknowledge", lambda *_: None)
        with Listening(harvest):
            broker.publish([("t", "7")] * 3)
            wait_for(harvest, 3)
    with Listening(harvest) as again:
        broker.publish([("t", "7")])
        until(lambda: total(harvest, "seen") == 7)
    assert (numbers(harvest), again.outcome.duplicates) == ([7] * 4, 3)


def test_nothing_is_acknowledged_before_it_is_committed(harvest, broker, monkeypatch):
    harvest.source("s", sensors(f"{broker.url}/sensors/#"))

    def fail(*_):
        first.stop.set()
        raise StoreError("the disk is full.")

    with monkeypatch.context() as patch, pytest.raises(StoreError, match="the disk is full"):
        patch.setattr(SourceStore, "write", fail)
        with Listening(harvest) as first:
            broker.publish(readings(0, 50))
            first.join()
    with Listening(harvest):
        wait_for(harvest, 50)
    assert numbers(harvest) == list(range(50))


@pytest.mark.parametrize("kind", ["postgres", "mariadb"])
def test_it_goes_on_after_losing_the_database(tmp_path, broker, kind):
    with databases.throwaway(kind) as url:
        harvest = Harvest(tmp_path / "harvest", url)
        harvest.source("s", sensors(f"{broker.url}/sensors/#"))
        with Listening(harvest) as listening:
            raw = listening._listener._run.store._database._connection
            ask = "SELECT pg_backend_pid()" if kind == "postgres" else "SELECT connection_id()"
            cursor = raw.connection.driver_connection.cursor()
            cursor.execute(ask)
            end = "SELECT pg_terminate_backend({})" if kind == "postgres" else "KILL {}"
            harvest.rows(end.format(cursor.fetchone()[0]))
            broker.publish(readings(0, 50))
            wait_for(harvest, 50)
        assert listening.has_said("the database is back")
        assert numbers(harvest) == list(range(50))


def test_a_group_shares_the_work_and_the_lock(any_harvest, broker, short_holds):
    harvest = any_harvest
    harvest.source("s", sensors(f"{broker.url}/sensors/#", more=GROUP))
    with Listening(harvest) as first:
        with Listening(harvest) as second:
            # Each reading goes to both, so they must not write at once.
            broker.publish(message for message in readings(0, 500) for _ in range(2))
            until(lambda: total(harvest, "seen") == 1_000)
            assert health(harvest).listeners == 2
            assert harvest.column("SELECT status FROM gleanery_runs") == ["running"] * 2
            with pytest.raises(gleanery.SourceBusy):
                gleanery.reclean("s", folder=harvest.path, db=harvest.url)
            harvest.source("s", sensors(f"{broker.url}/sensors/#"))
            with pytest.raises(gleanery.SourceBusy):
                Listening(harvest)
        broker.publish(readings(500, 600))
        wait_for(harvest, 600)
        assert health(harvest).problems == []
    assert (first.outcome.seen, second.outcome.seen) == (600, 500)
    assert (total(harvest, "stored"), numbers(harvest)) == (600, list(range(600)))


def test_the_last_of_a_group_keeps_its_session_for_the_next(harvest, broker):
    harvest.source("s", sensors(f"{broker.url}/sensors/#", more=GROUP))
    with Listening(harvest) as first, Listening(harvest):
        first.stop.set()
        first.join()
    broker.publish(readings(0, 20))
    with Listening(harvest):
        wait_for(harvest, 20)
    assert numbers(harvest) == list(range(20))


def test_an_abandoned_share_is_taken_first_and_told_of_until_it_has_a_listener(harvest, broker, monkeypatch):
    monkeypatch.setattr(listener, "_SETTLE_SECONDS", 0)
    harvest.source("s", sensors(f"{broker.url}/sensors/#", more=GROUP))
    with Listening(harvest) as first:
        with listener_process(harvest, signal.SIGKILL):
            assert not first.has_said("is gone")
        until(lambda: first.has_said("listener 2 is gone"))
        broker.publish(readings(0, 20))
        wait_for(harvest, 10)
    assert sum("is gone" in line for line in first.said) == 1
    assert health(harvest).status == "failing"
    assert "listener 2 is gone" in str(health(harvest).problems)
    with Listening(harvest) as successor:
        wait_for(harvest, 20)
        assert successor.has_said("listener 1 is gone")
    assert "listener 1 is gone" in str(health(harvest).problems)
    with Listening(harvest), Listening(harvest):
        assert health(harvest).problems == []
    assert (health(harvest).status, numbers(harvest)) == ("ok", list(range(20)))


@pytest.mark.parametrize("group", [GROUP, ""])
def test_a_group_is_warned_that_a_restart_of_the_broker_loses_messages(harvest, broker, group):
    harvest.source("s", sensors(f"{broker.url}/sensors/#", more=group))
    with Listening(harvest) as first:
        assert not first.has_said("lost")
        broker.restart()
        until(lambda: first.has_said("connected again"))
    with Listening(harvest) as second:
        pass
    assert [one.has_said("if the broker has restarted") for one in (first, second)] == [bool(group)] * 2


def test_a_lone_listener_holds_its_source_but_lets_prune_work(harvest, broker):
    harvest.source("s", sensors(f"{broker.url}/sensors/#"))
    with listener_process(harvest):
        broker.publish(readings(0, 5))
        wait_for(harvest, 5)
        harvest.gleanery("listen", "s", exits=75)
        harvest.source("s", sensors(f"{broker.url}/sensors/#", more=GROUP))
        with pytest.raises(gleanery.SourceBusy):
            Listening(harvest)
        harvest.gleanery("prune", "--max-size", "0")
        assert harvest.column("SELECT hash FROM gleanery_pages") == []
    assert health(harvest).notes == ["no listener is running."]


class OldBroker(threading.Thread):
    """Stands before Mosquitto, and answers MQTT 5 as a broker does that has only 3.1.1."""

    def __init__(self, broker):
        super().__init__(daemon=True)
        self._port, self._server = broker.port, socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self._server.getsockname()[1]}"
        self.start()

    def run(self):
        while True:
            near, _ = self._server.accept()
            if b"MQTT\5" in near.recv(100, socket.MSG_PEEK):
                with near:
                    near.recv(1000)
                    near.sendall(b"\x20\2\0\1")
                continue
            far = socket.create_connection(("127.0.0.1", self._port))
            for ends in ((near, far), (far, near)):
                threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, origin, to):
        with suppress(OSError):
            while data := origin.recv(2**16):
                to.sendall(data)
            to.shutdown(socket.SHUT_WR)


def test_under_the_older_protocol_it_commits_when_the_broker_waits(harvest, broker, monkeypatch):
    harvest.source("s", sensors(f"{OldBroker(broker).url}/sensors/#"))
    # No batch ends by its age.
    monkeypatch.setattr(mqtt, "BATCH_SECONDS", 1_000)
    with Listening(harvest):
        broker.publish(readings(0, 100))
        wait_for(harvest, 20)
        monkeypatch.setattr(mqtt, "BATCH_SECONDS", 0.1)
        wait_for(harvest, 100)
    assert numbers(harvest) == list(range(100))


@pytest.mark.parametrize("is_old", [False, True])
def test_a_retained_message_gives_one_row(harvest, broker, is_old):
    harvest.source("s", sensors(f"{(OldBroker(broker) if is_old else broker).url}/sensors/#", ARRIVAL))
    broker.publish(readings(0, 1), retain=True)
    for number in (1, 2):
        with Listening(harvest):
            broker.publish(readings(number, number + 1))
            until(lambda number=number: number in numbers(harvest))
    assert numbers(harvest) == [0, 1, 2]


def test_a_topic_that_leaves_the_file_is_no_longer_followed(harvest, broker):
    for topics in ("[URL/sensors/d0, URL/sensors/d1]", "URL/sensors/d1"):
        harvest.source("s", sensors(topics.replace("URL", broker.url)))
        with Listening(harvest):
            if "d0" not in topics:
                broker.publish(readings(0, 2))
                wait_for(harvest, 1)
    assert numbers(harvest) == [1]


def test_a_backlog_is_taken_a_bounded_batch_at_a_time(harvest, broker, monkeypatch):
    harvest.source("s", sensors(f"{broker.url}/sensors/#"))
    monkeypatch.setattr(mqtt, "BATCH_BYTES", 200_000)
    monkeypatch.setattr(mqtt, "BATCH_SECONDS", 0.5)
    with Listening(harvest):
        pass
    broker.publish(("sensors/a", {"ts": n, "n": n, "photo": "x" * 50_000}) for n in range(40))
    with Listening(harvest):
        wait_for(harvest, 40)
    assert max(harvest.column("SELECT seen FROM gleanery_fetches")) <= 6


def test_a_lost_broker_and_a_lost_session_are_told_of(harvest, tmp_path, monkeypatch):
    monkeypatch.setattr(listener, "_LONGEST_WAIT_SECONDS", 0.25)
    with Mosquitto(tmp_path / "broker", "persistence false") as broker:
        harvest.source("s", sensors(f"{broker.url}/sensors/#"))
        with Listening(harvest) as listening:
            broker.__exit__()
            assert broker.url in until(lambda: health(harvest).problems)[0]
            broker.__enter__()
            until(lambda: listening.has_said("connected again"))
            assert health(harvest).status == "ok"
    assert listening.has_said("messages may have been lost")


def test_a_password_opens_the_broker_and_is_kept_nowhere(harvest, tmp_path):
    needs.mosquitto()
    password, passwords = "s3cret/@:#pass", tmp_path / "passwords"
    subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "ann", password], check=True)
    with Mosquitto(tmp_path / "broker", f"password_file {passwords}") as broker:
        harvest.source("s", sensors(broker.url.replace("//", "//ann:${PASSWORD}@") + "/sensors/#"))
        refused = harvest.gleanery("listen", "s", exits=2, env={"PASSWORD": f"no-{password}"})
        with listener_process(harvest, env={"PASSWORD": password}) as process:
            broker.publish([(f"sensors/{password[:6]}", password), *readings(0, 1)])
            wait_for(harvest, 1)
    assert "refused the login" in refused.stderr
    with closing(Database.existing(harvest.database)) as database, database.reading() as connection:
        bodies = [
            raw_page(connection, digest) for digest in harvest.column("SELECT hash FROM gleanery_pages")
        ]
    tables = [harvest.rows(f"SELECT * FROM {table}") for table in databases.tables(harvest.url)]
    assert "${PASSWORD}" in str(bodies)
    assert password not in str([refused.stderr, process.out, process.err, bodies, tables])


def test_a_refused_subscription_and_an_absent_broker_are_errors(harvest, tmp_path):
    harvest.source("s", sensors(f"mqtt://127.0.0.1:{free_port()}/sensors/#"))
    with pytest.raises(Unreachable, match="cannot be reached: Connection refused"), Listening(harvest):
        pass
    plugins = [*Path("/usr/lib").glob("*/mosquitto_dynamic_security.so")]
    plugin = plugins[0] if plugins else needs.missing("Mosquitto has no plug-in for dynamic security")
    rights = tmp_path / "rights.json"
    rights.write_text(json.dumps({"defaultACLAccess": {"subscribe": False}}))
    with Mosquitto(tmp_path / "broker", f"plugin {plugin}", f"plugin_opt_config_file {rights}") as broker:
        harvest.source("s", sensors(f"{broker.url}/sensors/#"))
        with pytest.raises(Refused, match='refused the subscription to "sensors/#"'), Listening(harvest):
            pass


def test_preview_shows_messages_and_takes_none_from_the_listener(harvest, broker):
    harvest.source("s", sensors(f"{broker.url}/sensors/#"))
    with Listening(harvest):
        pass
    broker.publish(readings(0, 2), retain=True)
    assert sorted(gleanery.preview("s", folder=harvest.path).rows["device"]) == ["d0", "d1"]
    assert total(harvest, "seen") == 0
    with Listening(harvest):
        wait_for(harvest, 2)

"""`listen` on Kafka's mock cluster, over TLS, and as a poller."""

import pytest
from kit.brokers import KafkaMock, Mosquitto, readings
from kit.certificates import self_signed
from kit.site import free_port
from kit.waiting import until
from listen_kit import ARRIVAL, Listening, numbers, sensors, total

import gleanery
from crawler.brokers import kafka
from crawler.brokers.base import Refused, Unreachable


def events(url, more=""):
    return f"url: {url}/events\ncolumns: {{n: {{type: int}}, time: {ARRIVAL}}}\n{more}"


def publish(cluster, start, stop):
    cluster.publish(("events", payload) for _, payload in readings(start, stop))


@pytest.fixture
def cluster(monkeypatch):
    # The mock waits about this long whenever a group changes.
    monkeypatch.setitem(kafka._SETTINGS, "session.timeout.ms", 4_000)
    monkeypatch.setitem(kafka._SETTINGS, "heartbeat.interval.ms", 300)
    return KafkaMock()


def test_kafka_goes_on_from_the_offsets_that_were_committed(harvest, cluster, monkeypatch):
    harvest.source("s", events(cluster.url))
    publish(cluster, 0, 100)
    cluster.publish([("events", "{")])
    assert gleanery.preview("s", folder=harvest.path).rows.height
    with monkeypatch.context() as patch:
        patch.setattr(kafka.KafkaClient, "acknowledge", lambda _: None)
        with Listening(harvest):
            until(lambda: total(harvest, "seen") >= 101)
    with Listening(harvest) as again:
        until(lambda: total(harvest, "seen") >= 202)
    publish(cluster, 100, 120)
    with Listening(harvest) as last:
        until(lambda: total(harvest, "stored") >= 120)
    assert (again.outcome.duplicates, again.outcome.rejected, last.outcome.seen) == (100, 1, 20)
    assert numbers(harvest) == list(range(120))


def test_a_kafka_group_shares_the_partitions(harvest, cluster):
    harvest.source("s", events(cluster.url, "broker: {group: plant}"))
    publish(cluster, 0, 4)
    sent = 4

    def have_both_stored():
        nonlocal sent
        publish(cluster, sent, sent := sent + 4)
        return all(harvest.column("SELECT stored FROM gleanery_runs"))

    with Listening(harvest), Listening(harvest):
        until(have_both_stored)
        until(lambda: total(harvest, "stored") >= sent)
    assert numbers(harvest) == list(range(sent))


def test_an_absent_kafka_is_an_error(harvest):
    harvest.source("s", events(f"kafka://127.0.0.1:{free_port()}"))
    with pytest.raises(Unreachable, match="cannot be reached"), Listening(harvest):
        pass


def test_a_brokers_certificate_must_be_trusted_and_for_its_host(harvest, tmp_path):
    pem, port = self_signed(tmp_path), free_port()
    secure = [f"listener {port} 127.0.0.1", f"certfile {pem}", f"keyfile {pem}"]
    trust = f"settings: {{ca_file: {pem}}}"
    with Mosquitto(tmp_path / "broker", *secure) as broker:
        for host, more, cause in (
            ("127.0.0.1", "", "not trusted"),
            ("localhost", trust, "not for this host"),
        ):
            harvest.source("s", sensors(f"mqtts://{host}:{port}/sensors/#", more=more))
            with pytest.raises(Refused, match=cause), Listening(harvest):
                pass
        harvest.source("s", sensors(f"mqtts://127.0.0.1:{port}/sensors/#", more=trust))
        with Listening(harvest):
            broker.publish(readings(0, 2_000))
            until(lambda: total(harvest, "stored") >= 2_000)
    assert numbers(harvest) == list(range(2_000))


def test_other_sources_are_polled_until_a_signal(harvest):
    harvest.source("s", "files: '*.csv'\ncolumns: {n: {type: int}}")
    harvest.write("a.csv", "n\n1\n")
    with harvest.start("gleanery", "listen", "s", "--every", "1s") as process:
        try:
            assert "1 stored" in process.stdout.readline()
            harvest.write("b.tmp", "n\n2\n").rename(harvest.path / "b.csv")
            until(lambda: numbers(harvest) == [1, 2])
            assert "polls this source" in harvest.gleanery("listen", "s", "--every", "1s", exits=75).stderr
            harvest.gleanery("reclean", "s", exits=75)
            process.terminate()
            assert process.wait(90) == 0
        finally:
            process.kill()


def test_each_kind_of_source_names_the_command_for_it(harvest):
    harvest.source("s", sensors("mqtt://broker.test/sensors/#"))
    harvest.source("f", "files: '*.csv'\ncolumns: [n]")
    assert "gleanery listen s" in harvest.gleanery("run", "s", exits=2).stderr
    assert "gleanery listen s" in harvest.crawl("s", exits=2).stderr
    assert "Leave out --every" in harvest.gleanery("listen", "s", "--every", "1s", exits=2).stderr
    assert "add --every" in harvest.gleanery("listen", "f", exits=2).stderr
    assert not (harvest.path / "gleanery.db").exists()
    harvest.write("a.csv", "n\n1\n")
    assert harvest.gleanery("run").stdout.startswith("f: complete")

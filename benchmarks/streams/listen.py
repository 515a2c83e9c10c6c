"""Measures `gleanery listen` against a real Mosquitto and SQLite.

python benchmarks/streams/listen.py [rate] [latency] [memory] [kills]
"""

import argparse
import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

from paho.mqtt.client import CallbackAPIVersion, Client

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))
from kit.brokers import Mosquitto, readings
from kit.waiting import until

GLEANERY = Path(sys.executable).with_name("gleanery")
DEVICES = 100
SOURCE = """
url: URL/sensors/#
capture: {topic: 'sensors/(?P<device>[^/]+)'}
columns:
  device: {value: '{device}'}
  time: TIME
  n: {type: int}
  temp: {type: float}
key: [device, time]
"""
OWN_TIME = "{from: ts, type: time, format: epoch_s}"
ARRIVAL = "{value: '{arrived}', type: time}"


class Site:
    """A broker and a harvest folder, with a listener that has subscribed once."""

    def __init__(self, folder, broker, time_column):
        self.folder, self.broker = folder, broker
        subprocess.run([GLEANERY, "init", folder], check=True, capture_output=True)
        (folder / "sources/s.yml").write_text(SOURCE.replace("URL", broker.url).replace("TIME", time_column))
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            [GLEANERY, "listen", "s"], cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        assert b"listening" in (line := self.process.stderr.readline()), line

    def stop(self):
        self.process.terminate()
        assert self.process.wait() == 0

    def ask(self, sql):
        with closing(sqlite3.connect(self.folder / "gleanery.db", timeout=30)) as connection:
            return connection.execute(sql).fetchone()

    def stored(self):
        return self.ask("SELECT sum(stored) FROM gleanery_runs")[0]

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self):
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


@contextmanager
def new_site(time_column=OWN_TIME):
    with tempfile.TemporaryDirectory() as folder, Mosquitto(Path(folder, "broker")) as broker:
        site = Site(Path(folder, "harvest"), broker, time_column)
        try:
            yield site
        finally:
            site.process.kill()
            site.process.wait()


def paho_subscriber(count, *, inserts):
    """Return the seconds and CPU seconds in which it takes a backlog. MQTT 3.1.1 is paho's faster one."""
    with tempfile.TemporaryDirectory() as folder, Mosquitto(folder, "max_inflight_messages 1000") as broker:
        database = sqlite3.connect(Path(folder, "rows.db"))
        database.execute("PRAGMA journal_mode=WAL")
        database.execute("CREATE TABLE s (device, time, n, temp, PRIMARY KEY (device, time))")
        client = Client(CallbackAPIVersion.VERSION2, "bare", clean_session=False)
        client.on_subscribe = lambda *_: client.disconnect()
        client.connect("127.0.0.1", broker.port)
        client.subscribe("sensors/#", 1)
        client.loop_forever()
        broker.publish(readings(0, count, DEVICES))
        left = count

        def on_message(_client, _data, message):
            nonlocal left
            if inserts:
                row = json.loads(message.payload)
                values = (message.topic.partition("/")[2], row["ts"], row["n"], row["temp"])
                database.execute("INSERT OR REPLACE INTO s VALUES (?, ?, ?, ?)", values)
                database.commit()
            if not (left := left - 1):
                client.disconnect()

        client.on_message = on_message
        began, cpu = time.perf_counter(), time.process_time()
        client.reconnect()
        client.loop_forever()
        return time.perf_counter() - began, time.process_time() - cpu


def listener(count):
    with new_site() as site:
        site.stop()
        site.broker.publish(readings(0, count, DEVICES))
        site.start()
        began, cpu = time.perf_counter(), site.cpu_seconds()
        until(lambda: site.stored() == count, 600)
        cost = time.perf_counter() - began, site.cpu_seconds() - cpu
        assert site.ask("SELECT count(*) FROM s") == (count,)
        return cost


def rate(rounds=3):
    """Each takes a backlog of QoS 1 messages, so that the publisher's speed plays no part."""
    rivals = {
        "gleanery listen": (200_000, listener),
        "paho, storing nothing": (200_000, lambda count: paho_subscriber(count, inserts=False)),
        "paho, a commit for each": (20_000, lambda count: paho_subscriber(count, inserts=True)),
    }
    costs = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, (count, take) in rivals.items():
            costs[name].append([seconds / count for seconds in take(count)])
    medians = {name: list(map(statistics.median, zip(*found, strict=True))) for name, found in costs.items()}
    for name, (seconds, cpu) in medians.items():
        ratio = seconds / medians["gleanery listen"][0]
        print(
            f"{name}: {1 / seconds:,.0f} messages/s, {cpu * 1e6:.0f} µs of CPU each; listen is {ratio:.2f}x"
        )


def latency(per_second=5_000, seconds=20):
    with new_site() as site:
        step, sent, delays = per_second // 10, [], []

        def publish():
            began = time.perf_counter()
            for number in range(10 * seconds):
                time.sleep(max(0, began + number / 10 - time.perf_counter()))
                sent.append(time.perf_counter())
                site.broker.publish(readings(number * step, (number + 1) * step, DEVICES))

        def have_all_come():
            delays.extend(time.perf_counter() - at for at in sent[len(delays) : site.stored() // step])
            return len(delays) == 10 * seconds

        threading.Thread(target=publish, daemon=True).start()
        until(have_all_come, 600)
    print(
        f"at {per_second:,}/s, queryable after {statistics.median(delays):.2f} s, at most {max(delays):.2f} s"
    )


def memory(count=2_000_000, step=50_000):
    with new_site() as site:
        sizes = []
        for start in range(0, count, step):
            site.broker.publish(readings(start, start + step, DEVICES))
            until(lambda start=start: site.stored() >= start, 600)
            sizes.append(site.megabytes())
        until(lambda: site.stored() == count, 600)
    print(f"MB after each tenth of {count:,} messages:", *(f"{size:.0f}" for size in sizes[3::4]))


def kills(count=200_000, times=20):
    """With the time of arrival in the key, a message that came twice could make a second row."""
    for label, time_column in (("own time", OWN_TIME), ("time of arrival", ARRIVAL)):
        chance, step = random.Random(1), count // times
        with new_site(time_column) as site:
            for number in range(times):
                messages = readings(number * step, (number + 1) * step, DEVICES)
                before = site.stored()
                site.broker.publish(messages)
                if number == times // 2:
                    site.broker.restart()
                if number % 2:
                    time.sleep(chance.uniform(0, 0.4))
                else:
                    # Between a commit and its acknowledgements, with luck.
                    deadline = time.monotonic() + 5
                    while site.stored() == before and time.monotonic() < deadline:
                        pass
                site.process.kill()
                site.process.wait()
                site.start()
            until(lambda: site.stored() >= count, 600)
            time.sleep(2)
            site.stop()
            rows, distinct = site.ask("SELECT count(*), count(DISTINCT n) FROM s")
            (again,) = site.ask("SELECT sum(duplicates) FROM gleanery_runs")
        print(f"{label}: {times} kills, {count:,} sent, {rows:,} rows of {distinct:,}, {again:,} came again")
        assert rows == distinct == count


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rate, latency, memory, kills)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    for name in parser.parse_args().parts or parts:
        parts[name]()

"""A real Mosquitto on a free port, and librdkafka's mock of a Kafka cluster."""

import getpass
import json
import socket
import struct
import subprocess
from contextlib import suppress
from pathlib import Path

from kit import needs
from kit.site import free_port
from kit.waiting import until

_AT_ONCE = 2_000


class Mosquitto:
    """It queues without limit, and keeps its sessions over a restart."""

    def __init__(self, folder, *settings):
        self._program, self.folder, self.port = needs.mosquitto(), Path(folder), free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.folder.mkdir(parents=True, exist_ok=True)
        lines = [f"user {getpass.getuser()}", "persistence true", f"persistence_location {self.folder}/"]
        lines += ["max_queued_messages 0", f"listener {self.port} 127.0.0.1", "allow_anonymous true"]
        (self.folder / "mosquitto.conf").write_text("\n".join([*lines, *settings, ""]))

    def __enter__(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen([self._program, "-c", self.folder / "mosquitto.conf"], stderr=log)
        until(self._answers)
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()

    def restart(self):
        self.__exit__()
        self.__enter__()

    def publish(self, messages, *, retain=False):
        """Send (topic, payload) pairs at QoS 1, far faster than paho. Return once the broker has them all."""
        messages = list(messages)
        with socket.create_connection(("127.0.0.1", self.port)) as line, line.makefile("rb") as answers:
            line.sendall(_packet(0x10, _text("MQTT") + b"\4\2\0\0" + _text("")))
            assert answers.read(4) == b"\x20\2\0\0"
            for start in range(0, len(messages), _AT_ONCE):
                packets = [
                    _packet(0x32 | retain, _text(topic) + struct.pack("!H", number) + _bytes(payload))
                    for number, (topic, payload) in enumerate(messages[start : start + _AT_ONCE], 1)
                ]
                line.sendall(b"".join(packets))
                assert len(answers.read(4 * len(packets))) == 4 * len(packets)

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False


class KafkaMock:
    """A topic has four partitions, and is made when it is first written to."""

    def __init__(self):
        from confluent_kafka import Producer

        self._producer = Producer({"test.mock.num.brokers": 1, "log_level": 0})
        (broker,) = self._producer.list_topics(timeout=30).brokers.values()
        self.url = f"kafka://{broker.host}:{broker.port}"

    def publish(self, messages):
        for number, (topic, payload) in enumerate(messages):
            self._producer.produce(topic, _bytes(payload), partition=number % 4)
        assert not self._producer.flush(60)


def readings(start, stop, devices=5):
    """Each has a key of its own, and its number in `n`."""
    for n in range(start, stop):
        yield (
            f"sensors/d{n % devices}",
            f'{{"ts":{1_700_000_000 + n // devices},"n":{n},"temp":{n % 400 / 10}}}',
        )


def _bytes(payload):
    if isinstance(payload, bytes):
        return payload
    return (payload if isinstance(payload, str) else json.dumps(payload)).encode()


def _text(text):
    return struct.pack("!H", len(text.encode())) + text.encode()


def _packet(first, body):
    head, length = bytearray([first]), len(body)
    while length > 127:
        head.append(length & 127 | 128)
        length >>= 7
    return bytes(head) + bytes([length]) + body

"""The packets of an open MQTT connection, read and acknowledged many at a time.

Paho makes four system calls for each message, and under MQTT 5 takes longer over it than storing it does.
"""

import socket
import ssl
import time
from collections.abc import Sequence
from struct import Struct
from typing import cast

from crawler.brokers.base import CONNECT_SECONDS
from crawler.brokers.mqtt.login import MqttLogin

PUBLISH, SUBACK, UNSUBACK, DISCONNECT = 3, 9, 11, 14
# The flags in a PUBLISH's first byte.
RETAINED, QOS, AGAIN = 1, 6, 8

_PUBACK = Struct("!HH")
_PINGREQ = b"\xc0\0"
_READ_BYTES = 2**16
_TAKEN_OVER = 142

# Flags, packet id, topic and payload.
Published = tuple[int, int, bytes, bytes]


class Line:
    """Each method raises OSError once the connection is lost."""

    def __init__(self, login: MqttLogin) -> None:
        self._socket = cast(socket.socket, login.client.socket())
        self._is_version_5, self._keep_alive = login.is_version_5, login.keep_alive
        self._unread = bytearray()
        self._sent = time.monotonic()
        self._silence = 0.0
        self._parting: str | None = None
        # By packet id, the reason codes with which a change of subscriptions was answered.
        self.answers: dict[int, bytes] = {}

    def read(self, seconds: float) -> list[Published] | None:
        """Return the messages that have come in full, or None if nothing at all came in that time."""
        if self._parting:
            raise ConnectionError(self._parting)
        self.ping()
        self._socket.settimeout(seconds)
        try:
            data = self._socket.recv(_READ_BYTES)
        except (TimeoutError, ssl.SSLWantReadError):
            self._silence += seconds
            if self._silence > 1.5 * self._keep_alive:
                raise ConnectionError("it has stopped answering") from None
            return None
        if not data:
            raise ConnectionError("it closed the connection")
        self._unread += data
        self._silence = 0
        try:
            return self._whole_packets()
        except IndexError:
            raise ConnectionError("it sent something that is not MQTT") from None

    def acknowledge(self, packet_ids: Sequence[int]) -> None:
        if packet_ids:
            self._send(b"".join([_PUBACK.pack(0x4002, packet_id) for packet_id in packet_ids]))

    def ping(self) -> None:
        # Messages of QoS 0 need no answer, so this goes by what was sent.
        if time.monotonic() - self._sent > self._keep_alive / 4:
            self._send(_PINGREQ)

    def hang_up(self) -> None:
        """Closing on unread messages would reset the connection, and lose the last acknowledgements."""
        with self._socket:
            self._send(bytes([DISCONNECT << 4, 0]))
            self._socket.settimeout(2)
            deadline = time.monotonic() + 5
            while time.monotonic() < deadline and self._socket.recv(_READ_BYTES):
                pass

    def close(self) -> None:
        self._socket.close()

    def _send(self, data: bytes) -> None:
        self._socket.settimeout(CONNECT_SECONDS)
        self._socket.sendall(data)
        self._sent = time.monotonic()

    def _whole_packets(self) -> list[Published]:
        data, size, at = self._unread, len(self._unread), 0
        found: list[Published] = []
        while at + 1 < size:
            first, length, start = data[at], data[at + 1], at + 2
            if length > 127:
                if size - at < 5:
                    break
                length, start = _varint(data, at + 1)
            if start + length > size:
                break
            at = start + length
            packet = bytes(data[start:at])
            if first >> 4 != PUBLISH:
                self._note(first >> 4, packet)
                continue
            end = topic_end = 2 + (packet[0] << 8 | packet[1])
            packet_id = 0
            if first & QOS:
                packet_id, end = packet[end] << 8 | packet[end + 1], end + 2
            if self._is_version_5:
                end = sum(_varint(packet, end)) if packet[end] else end + 1
            found.append((first, packet_id, packet[2:topic_end], packet[end:]))
        del data[:at]
        return found

    def _note(self, kind: int, packet: bytes) -> None:
        if kind in (SUBACK, UNSUBACK):
            codes = sum(_varint(packet, 2)) if self._is_version_5 else 2
            self.answers[packet[0] << 8 | packet[1]] = packet[codes:]
        elif kind == DISCONNECT:
            code = packet[0] if packet else 0
            is_ousted = code == _TAKEN_OVER
            self._parting = "another client has the same id" if is_ousted else f"it hung up with code {code}"


def _varint(data: bytes | bytearray, at: int) -> tuple[int, int]:
    """Return the number, and where it ends."""
    number = 0
    for step in range(4):
        number |= (data[at + step] & 127) << 7 * step
        if data[at + step] < 128:
            return number, at + step + 1
    raise IndexError

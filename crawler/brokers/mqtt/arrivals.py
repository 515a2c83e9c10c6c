"""Gives each MQTT message its time of arrival, and the same one when it is delivered again."""

import time
from collections import deque
from collections.abc import Iterable, Sequence

from crawler.brokers.mqtt.login import IN_FLIGHT
from pipelines.messages.packing import Message
from pipelines.store.seats import MOST_LISTENERS

REMEMBERED_BATCHES = 200


class Arrivals:
    def __init__(self, seat: int | None) -> None:
        """In a group, each `seat` has microseconds of its own, since the time may be part of a key."""
        self._step, self._phase = (MOST_LISTENERS, seat - 1) if seat else (1, 0)
        self._last = 0
        # The latest first: by packet id, the hash of a message and its time.
        self._batches: deque[dict[int, tuple[int, int]]] = deque(maxlen=REMEMBERED_BATCHES)

    def times(self, count: int) -> range:
        """No two are equal."""
        now = time.time_ns() // 1000
        first = max(now - now % self._step + self._phase, self._last + self._step)
        self._last = first + (count - 1) * self._step
        return range(first, self._last + 1, self._step)

    def recall(self, stored: Iterable[Sequence[Message]]) -> None:
        """Take the batches that an earlier process stored, the latest first."""
        for messages in stored:
            self._batches.append(_by_packet_id(messages))
            if self._count() >= IN_FLIGHT:
                break

    def remember(self, messages: Sequence[Message]) -> None:
        """Their acknowledgements may yet be lost."""
        self._batches.appendleft(_by_packet_id(messages))
        while self._count() - len(self._batches[-1]) >= IN_FLIGHT:
            self._batches.pop()

    def forget(self) -> None:
        self._batches.clear()

    def first_time_of(self, message: Message) -> int | None:
        """For one that the broker says it has sent before."""
        for batch in self._batches:
            if known := batch.get(message.number):
                return known[1] if known[0] == hash(message[:2]) else None
        return None

    def _count(self) -> int:
        return sum(map(len, self._batches))


def _by_packet_id(messages: Sequence[Message]) -> dict[int, tuple[int, int]]:
    return {number: (hash((topic, data)), arrived) for topic, data, arrived, number in messages if number}

"""Follows MQTT topics at QoS 1, in a session that the broker keeps while the listener is away."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from paho.mqtt.subscribeoptions import SubscribeOptions

from crawler.brokers.base import (
    BATCH_BYTES,
    BATCH_MESSAGES,
    BATCH_SECONDS,
    CONNECT_SECONDS,
    Client,
    Refused,
    Target,
    Unreachable,
)
from crawler.brokers.mqtt.arrivals import REMEMBERED_BATCHES, Arrivals
from crawler.brokers.mqtt.line import AGAIN, RETAINED, Line, Published
from crawler.brokers.mqtt.login import MqttLogin, log_in
from pipelines.messages.packing import Message, messages_in
from pipelines.store.bookkeeping.listeners import Seat

_LOOK_SECONDS = 0.1
_PAUSE_SECONDS = 0.002
# What Mosquitto sends under MQTT 3.1.1 before it waits for acknowledgements.
_USUAL_WINDOW = 20
_LEAST_WINDOW = 10
_REFUSALS = {135: "not authorised", 143: "the topic is not valid", 158: "it has no shared subscriptions"}
# The broker says that it has the session all the same, so a listener cannot tell.
_FORGOTTEN_GROUP = (
    "if the broker has restarted since this listener was last connected, messages may have been lost: "
    "Mosquitto then keeps none for a group until one of its listeners is back."
)


@dataclass(frozen=True)
class MqttSession:
    client_id: str
    # It is another object once the database has been opened again.
    seat: Callable[[], Seat]
    # Whether a message would give other rows if it came at another time.
    is_timed_by_arrival: bool


class MqttClient(Client):
    def __init__(
        self,
        target: Target,
        warn: Callable[[str], None],
        is_stopped: Callable[[], bool],
        session: MqttSession | None,
    ) -> None:
        """Without a session it only looks, and takes nothing from a listener."""
        super().__init__(target, warn, is_stopped)
        self._session = session
        share = f"$share/{target.group}/" if session and target.group else ""
        self._topics = [share + topic for topic in target.topics]
        self._arrivals = Arrivals(session.seat().number if session and share else None)
        self._is_timed = bool(session and session.is_timed_by_arrival)
        if session and self._is_timed:
            bodies = map(session.seat().body, session.seat().last_hashes(REMEMBERED_BATCHES))
            self._arrivals.recall(messages_in(body) for body in bodies if body)
        self._login: MqttLogin | None = None
        self._line: Line | None = None
        self._failure: OSError | None = None
        self._early: list[Published] = []
        self._owed: list[int] = []
        self._skips_retained = False
        # The packet id of the subscription, until its answer has been heeded.
        self._subscription: int | None = None
        # How many messages the broker seems to send before it waits, if it does.
        self._window = 0

    def connect(self) -> None:
        self.close()
        session, may_fall_back = self._session, not (self._login and self._login.is_version_5)
        self._skips_retained = bool(session and self._is_timed and session.seat().has_source_stored())
        client_id = session.client_id if session else None
        login = self._login = log_in(self._target, client_id, self._is_stopped, may_fall_back=may_fall_back)
        self._line, self._failure = Line(login), None
        self._window = 0 if login.is_version_5 else _USUAL_WINDOW
        earlier = session.seat().topics if session else []
        if not login.has_session:
            self._arrivals.forget()
            if earlier:
                self._warn("the broker has not kept this listener's session, so messages may have been lost.")
        elif earlier and self._target.group:
            self._warn(_FORGOTTEN_GROUP)
        try:
            if dropped := [topic for topic in earlier if topic not in self._hidden_topics()]:
                names = self._target.secrets.values
                restored = [self._target.secrets.restore(topic, names, url=False) for topic in dropped]
                login.client.unsubscribe(restored)
            self._subscription = self._subscribe(login)
            self._await(self._subscription)
        except OSError as error:
            raise self._lost(error) from None
        self._heed_subscription(self._line)

    def gather(self) -> list[Message]:
        if self._failure or not self._line:
            raise self._lost(self._failure or ConnectionError("it is closed"))
        self._heed_subscription(self._line)
        messages, size = self._taken(self._early), sum([len(packet[3]) for packet in self._early])
        self._early = []
        began = last = time.monotonic()
        while len(messages) < BATCH_MESSAGES and size < BATCH_BYTES and not self._is_stopped():
            if (now := time.monotonic()) - began > BATCH_SECONDS:
                self._learn_window(has_paused=now - last > BATCH_SECONDS / 2)
                break
            is_held_back = 0 < self._window == len(self._owed)
            try:
                published = self._line.read(_PAUSE_SECONDS if is_held_back else _LOOK_SECONDS)
            except OSError as error:
                self._failure = error
                break
            if published is None and is_held_back:
                break
            if published:
                last = time.monotonic()
                began = began if messages else last
                messages += self._taken(published)
                size += sum([len(packet[3]) for packet in published])
        if len(self._owed) > self._window:
            self._window = 0
        if self._is_timed and messages:
            self._arrivals.remember(messages)
        return messages

    def acknowledge(self) -> None:
        owed, self._owed = self._owed, []
        if self._line and not self._failure:
            try:
                self._line.acknowledge(owed)
            except OSError as error:
                self._failure = error

    def keep_alive(self) -> None:
        # The loss shows at the next read.
        with suppress(OSError):
            if self._line:
                self._line.ping()

    def leave_group(self) -> bool:
        if not (self._session and self._target.group and self._login and self._line) or self._failure:
            return False
        if not self._session.seat().may_leave():
            return False
        try:
            self._await(self._login.client.unsubscribe(self._topics)[1])
        except OSError:
            return False
        return True

    def close(self) -> None:
        if self._line:
            with suppress(OSError):
                (self._line.close if self._failure else self._line.hang_up)()
        # Packet ids count only within their connection. The broker sends these again.
        self._line, self._owed, self._early = None, [], []

    def _learn_window(self, *, has_paused: bool) -> None:
        """A broker that waits for acknowledgements must not be left waiting for the batch's time to pass."""
        least = _LEAST_WINDOW if self._login and self._login.is_version_5 else 1
        if has_paused and len(self._owed) >= max(least, self._window):
            self._window = len(self._owed)

    def _taken(self, published: list[Published]) -> list[Message]:
        self._owed += [packet[1] for packet in published if packet[1]]
        times = self._arrivals.times(len(published))
        messages = [
            Message(topic.decode(errors="backslashreplace"), payload, arrived, packet_id)
            for (_, packet_id, topic, payload), arrived in zip(published, times, strict=True)
        ]
        messages = self._target.hidden(messages)
        if not (self._is_timed and any(packet[0] & (AGAIN | RETAINED) for packet in published)):
            return messages
        kept = []
        for (flags, *_), message in zip(published, messages, strict=True):
            if flags & AGAIN and (first := self._arrivals.first_time_of(message)):
                kept.append(message._replace(arrived=first))
            elif not (flags & RETAINED and self._skips_retained):
                kept.append(message)
        return kept

    def _subscribe(self, login: MqttLogin) -> int | None:
        if not login.is_version_5:
            return login.client.subscribe([(topic, 1) for topic in self._topics])[1]
        once = SubscribeOptions(qos=1, retainHandling=SubscribeOptions.RETAIN_SEND_IF_NEW_SUB)
        return login.client.subscribe([(topic, once) for topic in self._topics])[1]

    def _await(self, packet_id: int | None) -> None:
        """The answer comes behind the messages that were waiting, so it may have to be left to `gather`."""
        assert self._line
        size, deadline = 0, time.monotonic() + CONNECT_SECONDS
        while (
            packet_id not in self._line.answers and size < BATCH_BYTES and len(self._early) < BATCH_MESSAGES
        ):
            if time.monotonic() > deadline and not self._early:
                raise ConnectionError("it did not answer the subscription")
            published = self._line.read(_LOOK_SECONDS) or []
            self._early += published
            size += sum([len(packet[3]) for packet in published])

    def _heed_subscription(self, line: Line) -> None:
        if self._subscription not in line.answers:
            return
        for topic, code in zip(self._hidden_topics(), line.answers[self._subscription], strict=False):
            if code > 2:
                reason = _REFUSALS.get(code, f"code {code}")
                raise Refused(f'{self._target.label} refused the subscription to "{topic}" ({reason}).')
            if code == 0:
                self._warn(f'the broker grants only QoS 0 for "{topic}", so a crash can lose messages.')
        if self._session:
            self._session.seat().note_topics(self._hidden_topics())
        self._subscription = None

    def _hidden_topics(self) -> list[str]:
        return list(map(self._target.secrets.hide, self._topics))

    def _lost(self, error: OSError) -> Unreachable:
        self._failure = error
        return Unreachable(f"{self._target.label} was lost: {error.strerror or error}.")

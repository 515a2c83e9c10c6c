"""Connects to an MQTT broker through paho: TLS, the login, and the version of the protocol."""

import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paho.mqtt.client import Client, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from crawler.brokers.base import CONNECT_SECONDS, Refused, Target, Unreachable
from crawler.downloads.certificates import distrust

KEEP_ALIVE_SECONDS = 60
# The most messages that are sent and not yet acknowledged. Twice as many have packet ids of their own.
IN_FLIGHT = 30_000
_SESSION_SECONDS = 30 * 86_400
_OTHER_VERSION = 132
_WRONG_LOGIN = (134, 135)
# Unavailable, busy, over a quota and over a rate.
_PASSING = (136, 137, 151, 159)


class _Unanswered(Unreachable):
    """That is how some brokers meet a version that they do not know."""


@dataclass(frozen=True)
class MqttLogin:
    client: Client
    is_version_5: bool
    has_session: bool
    keep_alive: int


def log_in(
    target: Target, client_id: str | None, is_stopped: Callable[[], bool], *, may_fall_back: bool
) -> MqttLogin:
    """Without an id, the broker keeps nothing of the visit."""
    try:
        return _log_in(target, client_id, is_stopped, is_version_5=True)
    except _Unanswered:
        if is_stopped() or not may_fall_back:
            raise
    return _log_in(target, client_id, is_stopped, is_version_5=False)


def _log_in(
    target: Target, client_id: str | None, is_stopped: Callable[[], bool], *, is_version_5: bool
) -> MqttLogin:
    client, answers = _client(target, client_id, is_version_5=is_version_5), list[Any]()
    client.on_connect = lambda _client, _data, *answer: answers.extend(answer)
    options: dict[str, Any] = {}
    if is_version_5:
        options = {"clean_start": not client_id, "properties": Properties(PacketTypes.CONNECT)}  # type: ignore[no-untyped-call]
        options["properties"].ReceiveMaximum = IN_FLIGHT
        options["properties"].SessionExpiryInterval = _SESSION_SECONDS if client_id else 0
    try:
        client.connect(*target.address.hosts[0], keepalive=KEEP_ALIVE_SECONDS, **options)
    except ssl.SSLCertVerificationError as error:
        kind = (
            "CertificateError"
            if "mismatch" in error.verify_message
            else "DATE_INVALID" * ("expired" in str(error))
        )
        raise Refused(f"{target.label}: {distrust(kind)}") from None
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "reason", None) or getattr(error, "strerror", None) or "it did not answer"
        raise Unreachable(f"{target.label} cannot be reached: {cause}.") from None
    deadline = time.monotonic() + CONNECT_SECONDS
    # Each turn reads one packet, so the messages that follow the answer are left in the socket.
    while not (answers or is_stopped()) and time.monotonic() < deadline:
        if client.loop(0.1) != MQTTErrorCode.MQTT_ERR_SUCCESS:
            break
    if answers and not answers[1].is_failure:
        keep_alive = getattr(answers[2], "ServerKeepAlive", 0) or KEEP_ALIVE_SECONDS
        return MqttLogin(client, is_version_5, answers[0].session_present, keep_alive)
    if line := client.socket():
        line.close()
    if not answers:
        hint = "Is it MQTT, and is it mqtt:// or mqtts://?"
        raise _Unanswered(f"{target.label} did not answer the login. {hint}")
    reason = answers[1]
    if reason.value in _WRONG_LOGIN:
        raise Refused(f"{target.label} refused the login ({reason}). Check the user and password in `url`.")
    kind_of_error = (
        _Unanswered
        if reason.value == _OTHER_VERSION
        else Unreachable
        if reason.value in _PASSING
        else Refused
    )
    raise kind_of_error(f"{target.label} refused the connection ({reason}).")


def _client(target: Target, client_id: str | None, *, is_version_5: bool) -> Client:
    client = Client(
        CallbackAPIVersion.VERSION2,
        client_id,
        clean_session=None if is_version_5 else not client_id,
        protocol=MQTTv5 if is_version_5 else MQTTv311,
        reconnect_on_failure=False,
        manual_ack=True,
    )
    if target.address.user is not None:
        client.username_pw_set(target.address.user, target.address.password)
    if target.address.scheme == "mqtts":
        context = ssl.create_default_context()
        try:
            if target.ca_file:
                data = target.ca_file.read_bytes()
                context.load_verify_locations(
                    cadata=data.decode("ascii", "ignore") if b"-----BEGIN" in data else data
                )
        except (OSError, ValueError):
            raise Refused(f"`ca_file`: {target.ca_file} cannot be read, or holds no certificate.") from None
        client.tls_set_context(context)
    return client

"""Chooses the client for a source's broker. Their libraries are imported only here."""

import time
from collections.abc import Callable
from contextlib import closing

from crawler.brokers.base import Client, Refused, Target, Unreachable
from pipelines.extras import require_extra
from pipelines.messages.packing import page_of
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.source.broker import ARRIVED
from pipelines.source.load import SourceFile
from pipelines.source.templates import params_in
from pipelines.store.bookkeeping.listeners import Seat

PREVIEW_SECONDS = 30


def require_library(target: Target) -> None:
    scheme = target.address.scheme
    require_extra("streams", f"{scheme}://", "confluent_kafka" if scheme == "kafka" else "paho")


def client_for(
    file: SourceFile,
    target: Target,
    warn: Callable[[str], None],
    is_stopped: Callable[[], bool],
    seat: Callable[[], Seat] | None,
) -> Client:
    part = file.source.each_part[0]
    client_id = seat().client_id if seat else None
    if seat and (chosen := part.broker.client_id):
        client_id = f"{chosen}-{seat().number}" if target.group else chosen
    if target.address.scheme == "kafka":
        from crawler.brokers.kafka import KafkaClient

        return KafkaClient(target, warn, is_stopped, client_id)
    from crawler.brokers.mqtt.client import MqttClient, MqttSession

    is_timed = part.format == "senml" or ARRIVED in params_in([c.value for c in part.columns.values()])
    session = MqttSession(client_id, seat, is_timed) if seat and client_id else None
    return MqttClient(target, warn, is_stopped, session)


def first_batch(file: SourceFile) -> Page:
    """Wait for messages, without taking any from a listener."""
    target, notes = Target.of(file), list[str]()
    require_library(target)
    url, deadline = " ".join(target.urls), time.monotonic() + PREVIEW_SECONDS
    with closing(client_for(file, target, notes.append, lambda: False, None)) as client:
        try:
            client.connect()
            while not (messages := client.gather()):
                if time.monotonic() > deadline:
                    return Page(url, problem=f"no message came in {PREVIEW_SECONDS} s.")
        except (Refused, Unreachable) as error:
            raise type(error)(f"{file.name}: {target.secrets.hide(str(error))}") from None
    page = page_of(url, messages)
    page.notes += [note.removesuffix(".") for note in notes]
    return Reader(file.source.each_part[0]).read(page)

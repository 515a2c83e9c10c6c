"""The raw page of a batch: one line of JSON that describes the messages, then their bytes as they came."""

import json
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from pipelines.pages.page import Page


class Message(NamedTuple):
    topic: str
    payload: bytes
    # In microseconds since 1970.
    arrived: int
    # MQTT's packet id, or Kafka's offset.
    number: int = 0


def page_of(url: str, messages: Sequence[Message], params: Mapping[str, str] | None = None) -> Page:
    topics, payloads, arrived, numbers = zip(*messages, strict=True)
    head = {"topics": topics, "sizes": list(map(len, payloads)), "arrived": arrived, "numbers": numbers}
    body = b"".join([json.dumps(head, separators=(",", ":")).encode(), b"\n", *payloads])
    return Page(url, params or {}, body, kind="messages")


def messages_in(body: bytes) -> list[Message]:
    end = body.index(b"\n")
    head = json.loads(body[:end])
    payloads = [body[start:stop] for start, stop in pairwise(accumulate(head["sizes"], initial=end + 1))]
    return list(
        map(Message._make, zip(head["topics"], payloads, head["arrived"], head["numbers"], strict=True))
    )

"""The locks of those who share a source. Listeners each hold a seat, and write in turn."""

from dataclasses import dataclass

MOST_LISTENERS = 16
SEATS = range(1, MOST_LISTENERS + 1)


@dataclass(frozen=True)
class Seating:
    is_shared: bool = False
    # The seat that it had before the database failed.
    seat: int | None = None
    # It is one run of a listener that polls, and needs no seat.
    is_poll: bool = False
    # It is a worker's run, under its coordinator's lock, and needs none either.
    is_coordinated: bool = False


def seat_lock(source: str, seat: int) -> str:
    return f"{source}.{seat}"


def turn_lock(source: str) -> str:
    return f"{source}.turn"


def polling_lock(source: str) -> str:
    return f"{source}.polling"


def coordinator_lock(source: str) -> str:
    return f"{source}.cluster"


def listeners_locks(source: str) -> list[str]:
    return [turn_lock(source), *(seat_lock(source, seat) for seat in SEATS)]

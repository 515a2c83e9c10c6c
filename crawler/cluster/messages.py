"""What passes between a lead and its hands. The workers in between import nothing heavy for it."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Ask:
    """Asks for the next piece of a share. The first one begins it."""

    ticket: str
    number: int
    share: bytes = field(repr=False)


@dataclass(frozen=True)
class Piece:
    # Pickled pages and marks.
    entries: list[bytes] = field(repr=False)
    is_last: bool
    worker: str


@dataclass(frozen=True)
class Loss:
    """The rest of a share will not come, and it has to be begun again."""

    cause: str


@dataclass(frozen=True, repr=False)
class Membership:
    worker: str
    scheduler: str
    # The arguments of Dask's `Security`.
    security: dict[str, str | bool | None]
    # For a lead: the task that puts an `Ask` to the hand of whichever worker runs it.
    task: Callable[[Ask], Piece | Loss] | None = None

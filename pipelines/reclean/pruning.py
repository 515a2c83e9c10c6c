"""The bounds that `prune` is given, and what it reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from pydantic import ByteSize

from pipelines.errors import GleaneryError
from pipelines.source.values import duration
from pipelines.wording import plural


@dataclass(frozen=True, kw_only=True)
class Pruned:
    """A page is a distinct body, and its bytes are those that it takes compressed."""

    dry_run: bool
    pages: int = 0
    bytes: int = 0
    pages_left: int = 0
    bytes_left: int = 0
    # By source, the rows whose page is gone, since now or since earlier.
    frozen: Mapping[str, int] = field(default_factory=dict)
    # The sources that were passed over, since a run held them.
    busy: tuple[str, ...] = ()

    def __str__(self) -> str:
        frozen = ", ".join(f"{plural(rows, 'row')} of {name}" for name, rows in self.frozen.items() if rows)
        return (
            f"{'dry run: would prune' if self.dry_run else 'pruned'} {plural(self.pages, 'page')}"
            f" ({_size_text(self.bytes)}), leaving {self.pages_left:,} ({_size_text(self.bytes_left)});"
            f" frozen: {frozen or 'no rows'}"
        )


def together(one: Pruned, other: Pruned) -> Pruned:
    return Pruned(
        dry_run=one.dry_run,
        pages=one.pages + other.pages,
        bytes=one.bytes + other.bytes,
        pages_left=one.pages_left + other.pages_left,
        bytes_left=one.bytes_left + other.bytes_left,
        frozen={**one.frozen, **other.frozen},
        busy=one.busy + other.busy,
    )


def age_of(age: str | timedelta | None) -> timedelta | None:
    try:
        bound = age if age is None or isinstance(age, timedelta) else duration("0d" if age == "0" else age)
    except ValueError as error:
        raise GleaneryError(f"--older-than: {error}") from None
    if bound is not None and bound < timedelta():
        raise GleaneryError("--older-than: an age is never negative.")
    return bound


def _size_text(size: int) -> str:
    return ByteSize(size).human_readable(decimal=True, separator=" ").replace("KB", "kB")

"""The bounds that `prune` is given, and what it reports."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from pydantic import ByteSize, TypeAdapter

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


def size_of(size: str | int | None) -> int | None:
    if size is None:
        return None
    # Pydantic would read the start of any text, and so take "1,5GB" for one byte.
    if re.fullmatch(r"(?i)\d{1,18}(\.\d+)? ?(([kmgt]i?)?b|[kmgt])?", str(size)):
        return int(TypeAdapter(ByteSize).validate_python(size))
    raise GleaneryError(f'--max-size: "{size}" is not a size. Write it like 500kB, 20MB or 2GB.')


def _size_text(size: int) -> str:
    return ByteSize(size).human_readable(decimal=True, separator=" ").replace("KB", "kB")

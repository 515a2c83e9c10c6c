"""The parts of a pass that any worker can do."""

from collections.abc import Sequence
from dataclasses import dataclass

from crawler.walks.local_files import Listed
from pipelines.position.marks import Window
from pipelines.source.model import Source
from pipelines.source.templates import secrets_in


@dataclass(frozen=True)
class WindowShare:
    """Its errand names the address by a digest, so no secret travels."""

    part: int
    window: Window


@dataclass(frozen=True)
class FileShare:
    part: int
    files: Sequence[Listed]


Share = WindowShare | FileShare


def can_be_shared(source: Source, part: Source) -> bool:
    """Not where one request depends on those before it, nor where a login might end another's session."""
    has_top_ups = source.balance and source.balance.param
    has_linked_files = any(column.type == "file" for column in part.columns.values())
    return not (source.max_pages or has_top_ups or has_linked_files or part.login or secrets_in(part.files))

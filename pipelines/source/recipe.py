"""Digests by which a later run can tell that a source file still means the same."""

import json
from hashlib import blake2b
from typing import Any

from pipelines.source.model import Source

_OF_READING = {"format", "csv", "encoding", "rows", "follow", "names", "pivot", "missing", "columns", "key"}
_OF_READING |= {"absent", "reject", "complaints", "table", "layout"}
_OF_A_CELL = {"value", "fields", "type", "format", "zone", "zones", "fix", "unit"}


def digest(*values: Any) -> str:
    return blake2b(json.dumps(values, sort_keys=True, default=repr).encode(), digest_size=12).hexdigest()


def page_recipe(source: Source) -> str:
    """Equal for source files that make the same rows of the same page."""
    return digest(
        [
            [part.model_dump(include=_OF_READING, exclude_defaults=True), _patterns(part), bool(part.next)]
            for part in source.each_part
        ],
        *([source.rulebook.digest] if source.rulebook else []),
    )


def key_recipe(source: Source) -> str:
    """Equal for source files that give a row the same key."""
    cells = [
        digest(name, part.columns[name].model_dump(include=_OF_A_CELL, exclude_defaults=True))
        for part in source.each_part
        for name in source.key or part.columns
    ]
    by_rules = [source.rulebook.key_digest] if source.rulebook and source.rulebook.key_digest else []
    return digest(sorted(set(cells)), *by_rules)


def _patterns(source: Source) -> dict[str, str]:
    return {place: pattern.pattern for place, pattern in source.captures.items()}

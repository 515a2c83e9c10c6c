"""The names of a table's columns, and of XML's elements."""

from collections.abc import Sequence


def column_names(header: Sequence[str | None]) -> list[str]:
    """Return distinct names: `column_3` for a blank third heading, and `a_2` for a second `a`."""
    names: dict[str, None] = {}
    taken = set(header)
    repeats: dict[str, int] = {}
    for place, written in enumerate(header, 1):
        name = base = written if written and not written.isspace() else f"column_{place}"
        # polars would take these for patterns.
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            name = base = f"[{name}]"
        while name in names or (name != written and name in taken):
            repeats[base] = repeats.get(base, 1) + 1
            name = f"{base}_{repeats[base]}"
        names[name] = None
    return list(names)


def loose(name: str) -> str:
    """Return what is the same in names that differ only in case or spaces."""
    return " ".join(name.casefold().split())


def local(name: object) -> str:
    """Return an element's or attribute's name without its namespace."""
    return str(name).rpartition("}")[2]

"""What every format offers: a document, and the rows found in it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from pipelines.errors import PageError

if TYPE_CHECKING:
    from pipelines.source.sections import Csv, Names, Pivot, RowsAt

# In place of a cell that the row does not have. A cell that is there but empty is None or "".
ABSENT: Any = object()


class NoRows(PageError):
    """The rows are not where `rows` says."""


@dataclass(frozen=True)
class Wanted:
    """Where the rows are, and the fields by which their header can be recognised."""

    rows: "RowsAt"
    fields: Sequence[str]
    names: "Names | None" = None
    pivot: "Pivot | None" = None
    csv: "Csv | None" = None
    # Whether a field may be looked for outside the row.
    reaches_out: bool = True


class Rows(ABC):
    # Each row's line in a text file, or else its number in the page, from 1.
    places: Sequence[int]
    # By index, the rows that are malformed, and why.
    rejected: dict[int, str]
    # With a header, a field is absent from all rows or none, however few they are.
    has_header = False
    # Their times count from the moment of the fetch, so the same text gives other rows when it comes again.
    is_relative = False
    # The file has types of its own: a number is a `Number` and a time is ISO 8601, however they were shown.
    is_typed = False
    # What was mended or guessed on the way.
    notes: Sequence[str] = ()

    @abstractmethod
    def cells(self, field: str, *, as_json: bool = False) -> Sequence[Any]:
        """Return the field of each row: text, None or ABSENT."""

    def texts(self, field: str) -> Sequence[Any]:
        """Like `cells`, but a number or a truth value may come as its plain text."""
        return self.cells(field)

    def links(self, field: str) -> Sequence[Any]:
        return self.cells(field)

    @abstractmethod
    def raw(self, index: int) -> str:
        """Return a row as it came, in JSON."""

    @abstractmethod
    def field_names(self) -> list[str]: ...


class Document(ABC):
    @abstractmethod
    def rows(self, wanted: Wanted) -> Rows: ...

    def find(self, path: str, *, link: bool = False) -> Any:
        """Return the text or link at a path or selector, None if it is empty, or ABSENT."""
        raise PageError(f'this format has no "{path}" to look up.')

    def message(self, path: str) -> str | None:
        """Return what the server says at this path, if anything."""
        return None

    def names_beside(self, path: str) -> list[str]:
        """Return the paths that an absent `path` may be a misspelling of."""
        return []


def matching_name(field: str, names: Iterable[str]) -> str | None:
    """Return the one name that a field with `*` stands for."""
    pattern = field.replace("[", "[[]").replace("?", "[?]")
    matches = [name for name in names if fnmatchcase(name, pattern)] if "*" in field else []
    if len(matches) > 1:
        raise PageError(f'"{field}" matches both "{matches[0]}" and "{matches[1]}". Make it more exact.')
    return matches[0] if matches else None


def excerpt(text: str, length: int = 160) -> str:
    """Return the start of a server's text, on one line and safe for a terminal."""
    line = "".join(c if c.isprintable() else " " for c in " ".join(text[: 20 * length].split()))
    return line if len(line) <= length else line[:length] + "..."

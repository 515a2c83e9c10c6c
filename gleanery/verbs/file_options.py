"""The options of every verb that reads or writes a table file, in two groups."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from gleanery.files.inputs import Inputs
    from gleanery.files.output import Destination

Verb = Callable[..., None]

In = Annotated[Path, Argument(metavar="IN")]
Out = Annotated[
    str,
    Option(
        "--output",
        "-o",
        metavar="OUT",
        help="A .csv, .tsv, .jsonl, .json, .parquet, .xlsx or .db file, a database URL, or - for stdout.",
    ),
]
Format = Annotated[str | None, Option("--format", metavar="FORMAT", help="That of OUT, whatever its name.")]


@dataclass
class ReadOptions:
    table: Annotated[
        str | None, Option("--table", metavar="NAME", help="Which table, by name or number from 1.")
    ] = None
    encoding: Annotated[str | None, Option("--encoding", metavar="NAME", help="By default, detected.")] = None
    sep: Annotated[str | None, Option("--sep", metavar="SIGN", help="The separator, or tab or space.")] = None
    header: Annotated[
        int | None, Option("--header", metavar="LINE", min=0, help="The header's line. 0 for none.")
    ] = None
    layout: Annotated[
        Path | None,
        Option("--layout", metavar="FILE", help="The name, start and length of fixed-width columns."),
    ] = None
    no_rejoin: Annotated[
        bool, Option("--no-rejoin", help="Take short lines as short rows, and join none.")
    ] = False
    max_unpacked: Annotated[
        str | None,
        Option("--max-unpacked", metavar="SIZE", help="What an archive or workbook may unpack to: 2GiB."),
    ] = None

    def inputs(self, *, is_broken: bool = False) -> "Inputs":
        """`is_broken` says that records are known to be broken across lines."""
        from gleanery.files.hints import hints_from
        from gleanery.files.inputs import Inputs

        rejoin = True if is_broken else False if self.no_rejoin else None
        hints = hints_from(self.encoding, self.sep, self.header, self.layout, self.max_unpacked, rejoin)
        return Inputs(hints, self.table)


@dataclass
class WriteOptions:
    format: Format = None
    into: Annotated[
        str | None, Option("--into", metavar="TABLE", help="The SQL table. By default, named as IN.")
    ] = None
    replace: Annotated[bool, Option("--replace", help="Replace the SQL table, if there is one.")] = False
    numbers: Annotated[
        bool, Option("--numbers", help="Write numbers in text files as numbers. 007 stays text.")
    ] = False

    def to(self, place: str) -> "Destination":
        from gleanery.files.output import Destination

        return Destination(place, self.format, self.into, self.replace, self.numbers)


def file_options(*, without: tuple[str, ...] = ()) -> Callable[[Verb], Verb]:
    """Show Typer, which has no groups, the options of a verb's ReadOptions and WriteOptions one by one."""

    def spread(verb: Verb) -> Verb:
        shown: list[Parameter] = []
        groups: dict[str, tuple[type, list[str]]] = {}
        for own in signature(verb).parameters.values():
            if own.annotation in (ReadOptions, WriteOptions):
                members = [
                    one for one in signature(own.annotation).parameters.values() if one.name not in without
                ]
                groups[own.name] = own.annotation, [one.name for one in members]
                shown += members
            else:
                shown.append(own)

        @wraps(verb)
        def gathered(**given: Any) -> None:
            for name, (group, members) in groups.items():
                given[name] = group(**{member: given.pop(member) for member in members})
            verb(**given)

        flat = signature(verb).replace(parameters=[one.replace(kind=one.KEYWORD_ONLY) for one in shown])
        gathered.__signature__ = flat  # type: ignore[attr-defined]
        gathered.__annotations__ = {one.name: one.annotation for one in shown}
        return gathered

    return spread

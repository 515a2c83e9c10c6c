"""The command line of `gleanery dedup`.

argparse reads it, since Typer loads pydantic for any flag, which takes as long as reading 50,000 rows.
"""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from pipelines.errors import GleaneryError, nearest

_ABOUT = (
    "Remove duplicates from a table, or find those in a folder of images and clips. "
    "A table is in any format that `gleanery files` reads. What no option sets is chosen from the data."
)
_FILE: dict[str, Any] = {"type": Path}
_REPEATABLE: dict[str, Any] = {"action": "append"}
_FLAGS: list[tuple[str, str, str, dict[str, Any]]] = [
    ("--clusters", "F.csv", "Write id,cluster for every row.", _FILE),
    ("--id", "COL", "The column that identifies rows. It is not compared.", {}),
    ("--removed", "F.csv", "List the removed rows here, not beside OUT.", _FILE),
    ("--review", "F.csv", "List doubtful pairs, and obey the pins in it.", _FILE),
    ("--pins", "F.csv", "Pairs that are the same or different: a,b,pin.", _FILE),
    ("--match", "COL,...", "Compare only these columns.", _REPEATABLE),
    ("--compare", "COL=HOW", "exact, number, code, name, phrase or text.", _REPEATABLE),
    ("--weight", "COL=N", "How much a column counts.", _REPEATABLE),
    ("--sort-by", "COL,...", "The sort key of each pass.", _REPEATABLE),
    ("--window", "LEAST:MOST", "How many rows ahead a pass looks.", {}),
    ("--cut", "P", "The chance from which two rows match.", {"type": float}),
    ("--max-variance", "V", "How loose a group may be, from 0 to 1.", {"type": float}),
    ("--encoding", "NAME", "The encoding of IN, such as gb18030.", {}),
    ("--table", "NAME", "Which table of IN, by name or number from 1.", {}),
    ("--sep", "SIGN", "The separator of IN, or tab or space.", {}),
    ("--header", "LINE", "The line of the header in IN. 0 for none.", {"type": int}),
    ("--no-rejoin", "", "Take short lines of IN as short rows.", {"action": "store_false", "default": None}),
]


def run_dedup(arguments: Sequence[str]) -> int:
    """Return the exit code."""
    given = _parsed(arguments)
    if not os.path.exists(given.source):  # noqa: PTH110 (Path.exists raises on some names)
        raise GleaneryError(f"There is no file or folder {given.source}.")
    return _on_folder(given) if given.source.is_dir() else _on_table(given)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise GleaneryError(
            f"{message[0].upper()}{message[1:]}.\nUsage: {self.usage}. See {self.prog} --help."
        )


def _parsed(arguments: Sequence[str]) -> Namespace:
    parser = _Parser("gleanery dedup", "gleanery dedup IN -o OUT [OPTIONS]", _ABOUT, allow_abbrev=False)
    parser.add_argument(
        "source", metavar="IN", type=Path, help="A table file, or a folder of images and clips."
    )
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, help="Where the kept rows go.")
    for flag, metavar, help, how in _FLAGS:
        parser.add_argument(flag, help=help, **(how | {"metavar": metavar} if metavar else how))
    given, extra = parser.parse_known_args(arguments)
    if unknown := [word.partition("=")[0] for word in extra if word.startswith("-")]:
        meant = nearest(unknown[0], ["--output", *(flag for flag, *_ in _FLAGS)])
        if meant:
            raise GleaneryError(f"There is no option {unknown[0]}. Did you mean {meant}?")
        parser.error(f"There is no option {unknown[0]}")
    if extra:
        parser.error(
            f'"{extra[0]}" is one word too many. Give one IN, OUT after -o, and quotes around spaces'
        )
    return given


def _on_folder(given: Namespace) -> int:
    used = [flag for flag, *_ in _FLAGS if getattr(given, flag[2:].replace("-", "_")) is not None]
    if flags := [flag for flag in used if flag != "--clusters"]:
        raise GleaneryError(f"{given.source} is a folder, and only a table takes {', '.join(flags)}.")
    from gleanery.matching.folder import dedup_folder

    return dedup_folder(given.source, given.output, given.clusters)


def _on_table(given: Namespace) -> int:
    if given.output is None:
        raise GleaneryError("Say where the kept rows go, with -o OUT. IN is never changed.")
    # The matrices are too narrow to gain from NumPy's threads, which spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from gleanery.files.hints import hints_from
    from gleanery.matching.command import Files, dedup_file
    from gleanery.matching.flags import read_options

    files = Files(given.source, given.output, given.clusters, given.removed, given.review, given.pins)
    hints = hints_from(given.encoding, given.sep, given.header, rejoin=given.no_rejoin)
    dedup_file(files, given.id, read_options(given), hints, given.table)
    return 0

"""What the user asked for, checked against the table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from cleaning.dedup.records.options import RARE_WORDS, SKETCH, Options
from pipelines.errors import GleaneryError, suggest
from pipelines.local_files.pair_files import Pin

SORT_KEYS = (RARE_WORDS, SKETCH)


@dataclass(frozen=True)
class Request:
    id: str | None
    options: Options
    pins: Sequence[Pin]
    # Gives an option's name as this user writes it: a flag, or a keyword.
    spell: Callable[[str], str]


def checked(request: Request, header: Sequence[str], names: Sequence[str]) -> Request:
    """Return the request in terms of `names`. A column may also be named as the header has it."""
    known = dict(zip(reversed(header), reversed(names), strict=True)) | {name: name for name in names}

    def column(option: str, name: str) -> str:
        extra = SORT_KEYS if option == "sort_by" else ()
        if name in extra:
            return name
        if (found := known.get(name) or known.get(name.strip())) is None:
            hint = suggest(name, [*names, *extra], lead="The table has")
            raise GleaneryError(f'{request.spell(option)}: there is no column "{name}". {hint}'.strip())
        return found

    def columns(option: str, given: Sequence[str] | None) -> list[str] | None:
        return None if given is None else list(dict.fromkeys(column(option, name) for name in given))

    id = None if request.id is None else column("id", request.id)
    # As in a source file.
    is_auto = request.options.match == ["auto"] and "auto" not in known
    options = replace(
        request.options,
        match=None if is_auto else columns("match", request.options.match),
        sort_by=columns("sort_by", request.options.sort_by),
        compare={column("compare", name): how for name, how in request.options.compare.items()},
        weights={column("weights", name): weight for name, weight in request.options.weights.items()},
    )
    mistakes = [
        *options.mistakes(),
        *(
            (option, f'"{id}" is the id, which is not compared.')
            for option, name in options.columns()
            if name == id
        ),
        *(
            [("id", f'"{id}" is the only column, so nothing is left to compare.')]
            if [id] == list(names)
            else []
        ),
    ]
    if mistakes:
        raise GleaneryError("\n".join(_told(request.spell(option), problem) for option, problem in mistakes))
    return replace(request, id=id, options=options)


def _told(option: str, problem: str) -> str:
    return f"{option} {problem}" if problem.startswith("is ") else f"{option}: {problem}"

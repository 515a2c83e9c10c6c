"""A chain for a terminal."""

from collections.abc import Iterator

from cleaning.rules.chains.findings import listed
from cleaning.rules.drawing.wording import (
    clipped,
    printable,
    skips,
    verb_of,
    what_it_does,
    when_it_applies,
    width_of,
)
from cleaning.rules.model import Chain

_WIDTH = 100


def as_text(chain: Chain) -> str:
    return "\n".join([*_lines(chain, ""), *map(printable, skips(chain))]) or "There are no rules."


def _lines(chain: Chain, indent: str) -> Iterator[str]:
    widest = max((width_of(printable(rule.id)) for stage in chain.stages for rule in stage), default=0)
    for number, stage in enumerate(chain.stages, 1):
        yield f"{indent}{'Step' if indent else 'Stage'} {number}" + (
            f": {len(stage)} rules in one pass" if stage[1:] else ""
        )
        for rule in stage:
            name = printable(rule.id)
            head = f"{indent}  {name}{' ' * (min(widest, 28) - width_of(name))}  "
            below = indent.ljust(width_of(head))
            room = max(40, _WIDTH - len(below))
            yield head + clipped(f"{verb_of(rule)} {what_it_does(rule)}", room)
            notes = [when_it_applies(rule, chain).removeprefix("else").strip()]
            if rivals := chain.yields_to.get(rule.id):
                notes.append(f"not on the rows of {listed(rivals, 4)}")
            if firsts := chain.follows.get(rule.id):
                notes.append(f"after {listed(firsts, 4)}")
            yield from (below + clipped(note, room) for note in notes if note)
            if rule.id in chain.loops:
                yield from _lines(chain.loops[rule.id], indent + "    | ")

"""Another tool's net as rules that do nothing, but keep its order and its choices."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from cleaning.rules.chains.findings import listed
from cleaning.rules.chains.net import Net
from cleaning.rules.errors import RuleError

_MOST_TRANSITIONS = 2000
_MOST_LINKS = 100_000
_MOST_WORK = 1_000_000


def stand_ins(net: Net, places: Sequence[str], marked: set[int]) -> dict[str, str]:
    """A circle in which all wait for each other is left for the check of rules to report."""
    if not 0 < len(net.transitions) <= _MOST_TRANSITIONS:
        raise RuleError(f"a net must have from 1 to {_MOST_TRANSITIONS:,} transitions.")
    ids = _distinct([re.sub("[,:]", "_", step.rule or "step") for step in net.transitions])
    places = _distinct(places)
    givers, takers = defaultdict(list), defaultdict(list)
    for name, step in zip(ids, net.transitions, strict=True):
        for place in step.gives:
            givers[place].append(name)
        for place in step.takes:
            takers[place].append(name)
    if (
        sum(len(names) * (len(names) + len(givers.get(place, ()))) for place, names in takers.items())
        > _MOST_LINKS
    ):
        raise RuleError(f"a net can have at most {_MOST_LINKS:,} links between transitions.")
    sources = takers.keys() - givers.keys()
    for place in sorted(marked & givers.keys()):
        raise RuleError(
            f'the place "{places[place]}" has a token and is filled again. A chain needs a start.'
        )
    for place in sorted(sources - marked) if marked else ():
        raise RuleError(f'{listed(takers[place])} would wait for ever: "{places[place]}" never gets a token.')
    after = {
        name: sorted({one for place in step.takes for one in givers.get(place, ())})
        for name, step in zip(ids, net.transitions, strict=True)
    }
    if any(names[1:] for names in (*givers.values(), *takers.values())):
        try:
            TopologicalSorter(after).prepare()
        except CycleError as error:
            raise RuleError(
                f"there is a loop through {listed(error.args[1][1:])}, and nothing bounds it."
            ) from None
        _play(net, ids, places, frozenset(sources), takers)
    definitions = {}
    for name, step in zip(ids, net.transitions, strict=True):
        choices = [place for place in step.takes if takers[place][1:]]
        # A column named after the place stands for whatever makes the choice there.
        when = " and ".join(_quoted(places[place], '"') + " = " + _quoted(name, "'") for place in choices)
        rivals = sorted({one for place in choices for one in takers[place]} - {name})
        keys = {"id": name, "when": when, "check": "true", "after": after[name], "conflicts": rivals}
        definitions[name] = json.dumps({key: value for key, value in keys.items() if value})
    return definitions


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark


def _distinct(names: Sequence[str]) -> list[str]:
    given: dict[str, None] = {}
    for at, name in enumerate(names):
        while name in given:
            name = f"{name}_{at + 1}"
        given[name] = None
    return list(given)


def _play(
    net: Net, ids: list[str], places: Sequence[str], start: frozenset[int], takers: dict[int, list[str]]
) -> None:
    """Rules merge every branch, and a net need not. So one with choices is played through, each way."""
    steps = {
        name: (frozenset(step.takes), frozenset(step.gives))
        for name, step in zip(ids, net.transitions, strict=True)
    }
    fired = {name for name, (takes, _) in steps.items() if not takes}
    start = start.union(*(steps[name][1] for name in fired))
    waiting, seen, work = [start], {start}, 0
    for marking in waiting:
        near = sorted({name for place in marking for name in takers.get(place, ())})
        if (work := work + len(marking) + len(near)) > _MOST_WORK:
            raise RuleError("the net has too many choices side by side to be checked.")
        ready = [name for name in near if steps[name][0] <= marking]
        if near and not ready:
            lacking = places[min(steps[near[0]][0] - marking)]
            raise RuleError(
                f'the net can deadlock: after some choice, {near[0]} waits for ever on "{lacking}".'
            )
        # Transitions that share their places with no others can go first: the order makes no difference.
        for first in ready:
            rivals = {one for place in steps[first][0] for one in takers[place]}
            if all(steps[one][0] == steps[first][0] for one in rivals):
                ready = sorted(rivals)
                break
        for name in ready:
            takes, gives = steps[name]
            fired.add(name)
            if twice := (marking - takes) & gives:
                raise RuleError(f'the place "{places[min(twice)]}" can get two tokens. A row is one token.')
            work += len(marking)
            if (later := (marking - takes) | gives) not in seen:
                seen.add(later)
                waiting.append(later)
    if never := [name for name in ids if name not in fired]:
        raise RuleError(f"{listed(never)} can never fire.")

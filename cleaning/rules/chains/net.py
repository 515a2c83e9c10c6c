"""The Petri net of a rule set. A token is a row on its way, and a transition is a rule or a silent step."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from cleaning.rules.model import Chain


@dataclass(frozen=True)
class Transition:
    takes: tuple[int, ...]
    gives: tuple[int, ...]
    # None for a silent step, such as a fork, a join, or the way past a branch.
    rule: str | None = None


@dataclass
class Net:
    """Places are numbers. No place ever holds two tokens."""

    transitions: list[Transition] = field(default_factory=list)
    start: int = 0
    end: int = 1
    places: int = 2

    def place(self) -> int:
        self.places += 1
        return self.places - 1

    def add(self, takes: Iterable[int], gives: Iterable[int], rule: str | None = None) -> None:
        self.transitions.append(Transition(tuple(takes), tuple(gives), rule))


def starved(net: Net) -> list[Transition]:
    """The transitions that can never fire, found without listing markings, in time linear in the arcs.

    They are those that wait on the greatest siphon without a token: places that only they could fill.
    That is all of them in the nets built here, as every choice is merged again before anything waits on it.
    """
    missing = [len(step.takes) for step in net.transitions]
    takers = defaultdict(list)
    for at, step in enumerate(net.transitions):
        for place in step.takes:
            takers[place].append(at)
    filled = [net.start]
    for place in filled:
        for at in takers.pop(place, ()):
            missing[at] -= 1
            if not missing[at]:
                filled += net.transitions[at].gives
    return [step for step, lacks in zip(net.transitions, missing, strict=True) if lacks]


def net_of_links(names: Iterable[str], links: Iterable[tuple[str, str]]) -> Net:
    """The net of an order that may have cycles. Each rule, even a loop or one of a branch, is one step."""
    net = Net()
    for name, (takes, gives) in _wire(net, names, links, net.start, net.end).items():
        net.add(takes, gives, name)
    return net


def net_of(chain: Chain) -> Net:
    net = Net()
    _add_chain(net, chain, net.start, net.end)
    return net


def _wire(
    net: Net, names: Iterable[str], links: Iterable[tuple[str, str]], start: int, end: int
) -> dict[str, tuple[list[int], list[int]]]:
    """Put a place on each link, and return those before and after each name."""
    ends: dict[str, tuple[list[int], list[int]]] = {name: ([], []) for name in names}
    for first, second in links:
        ends[first][1].append(place := net.place())
        ends[second][0].append(place)
    firsts = [takes for takes, _ in ends.values() if not takes]
    lasts = [gives for _, gives in ends.values() if not gives]
    if not ends:
        net.add([start], [end])
    for loose, place in ((firsts, start), (lasts, end)):
        for places in loose:
            places.append(place if len(loose) == 1 else net.place())
    if len(firsts) > 1:
        net.add([start], [takes[0] for takes in firsts])
    if len(lasts) > 1:
        net.add([gives[0] for gives in lasts], [end])
    return ends


def choices(chain: Chain) -> list[list[str]]:
    """The branches that are a plain choice: rules of one stage, each in conflict with all the others only."""
    rivals: dict[str, set[str]] = defaultdict(set)
    for name, firsts in chain.yields_to.items():
        for first in firsts:
            rivals[name] |= {name, first}
            rivals[first] |= {name, first}
    found = []
    for stage in chain.stages:
        names = {rule.id for rule in stage}
        for name in sorted(names & rivals.keys()):
            group = rivals[name]
            if name == min(group) and group <= names and all(rivals[other] == group for other in group):
                found.append(sorted(group, key=lambda one: len(chain.yields_to.get(one, ()))))
    return found


def _add_chain(net: Net, chain: Chain, start: int, end: int) -> None:
    rules = {rule.id: rule for stage in chain.stages for rule in stage}
    plain = {group[0]: group for group in choices(chain)}
    head = {name: name for name in rules} | {name: first for first, group in plain.items() for name in group}
    links = {(head[first], head[name]) for name, firsts in chain.follows.items() for first in firsts}
    # In any other branch, each rule tells each later rival whether the row is still open, or closed, to it.
    signals = {
        (first, name): (net.place(), net.place())
        for name, firsts in chain.yields_to.items()
        for first in firsts
        if head[name] not in plain
    }
    for is_open, is_closed in signals.values():
        net.add([is_open], [is_closed])
    for name, (takes, gives) in _wire(net, dict.fromkeys(head.values()), sorted(links), start, end).items():
        heard = [places for (_, second), places in signals.items() if second == name]
        told = [places for (first, _), places in signals.items() if first == name]
        if name in plain:
            before, after = _one_place(net, takes, is_before=True), _one_place(net, gives, is_before=False)
            for one in plain[name]:
                _add_rule(net, chain.loops, one, [before], [after])
            if all(rules[one].when for one in plain[name]):
                net.add([before], [after])
            continue
        _add_rule(net, chain.loops, name, takes + [one[0] for one in heard], gives + [one[1] for one in told])
        if heard or told:
            net.add(takes + [one[1] for one in heard], gives + [one[0] for one in told])


def _one_place(net: Net, places: list[int], is_before: bool) -> int:
    if len(places) == 1:
        return places[0]
    place = net.place()
    net.add(*((places, [place]) if is_before else ([place], places)))
    return place


def _add_rule(net: Net, loops: Mapping[str, Chain], name: str, takes: list[int], gives: list[int]) -> None:
    if name not in loops:
        net.add(takes, gives, name)
        return
    # Rounds are counted by the engine. A counter here would leave tokens behind when a loop ends early.
    head, body = net.place(), net.place()
    net.add(takes, [head])
    net.add([head], [body], name)
    _add_chain(net, loops[name], body, head)
    net.add([head], gives)

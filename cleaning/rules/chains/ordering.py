"""Which rule waits for which: from `after` and `before`, then layers, then what rules read and write."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations

from cleaning.rules.chains.names import height, loops_around, members
from cleaning.rules.chains.reach import Pair, Reach, levels
from cleaning.rules.expressions.expression import columns_in
from cleaning.rules.model import Check, Rule, Set


@dataclass(frozen=True)
class Link:
    """Why one rule waits for another."""

    reason: str
    # The rules that say so. For a loop, these may be rules inside it.
    rules: tuple[Rule, Rule]
    is_explicit: bool = False


@dataclass(frozen=True)
class Bearings:
    """What the prover has found out about rules that each read what the other writes."""

    # Where the first can make the second's `when` true: whether that is sure, or only not ruled out.
    feeds: dict[Pair, bool] = field(default_factory=dict)
    # Each of the two does the same before and after the other.
    indifferent: set[Pair] = field(default_factory=set)


class Order:
    """The rules outside all loops, or those directly in one. A loop counts as one rule."""

    def __init__(
        self, every: Mapping[str, Rule], bearings: Bearings | None = None, loop: str | None = None
    ) -> None:
        self._bearings = bearings or Bearings()
        around = loops_around(every.values())
        self.rules = {name: every[name] for name in sorted(every) if around.get(name) == loop}
        self.bodies = {
            name: Order(every, bearings, name) for name, rule in self.rules.items() if members(rule)
        }
        # Each rule, with all those inside it.
        self.inside: dict[str, list[Rule]] = {name: [rule] for name, rule in self.rules.items()}
        for name, body in self.bodies.items():
            self.inside[name] += [rule for rules in body.inside.values() for rule in rules]
        self.reads = {name: _all(rule.reads for rule in rules) for name, rules in self.inside.items()}
        self.writes = {name: _all(rule.writes for rule in rules) for name, rules in self.inside.items()}
        self._guarded_by = {name: columns_in(rule.when) for name, rule in self.rules.items()}
        self.rivals: dict[str, set[str]] = defaultdict(set)
        for rule in self.rules.values():
            for name in self.rules.keys() & set(rule.conflicts):
                self.rivals[rule.id].add(name)
                self.rivals[name].add(rule.id)
        self.links: dict[Pair, Link] = {}
        # Rules that write one column, and each read what the other writes: columns alone cannot order them.
        self.peers: list[Pair] = []
        # The same, where they write different columns.
        self.mutual: list[Pair] = []
        self.feeds = {pair: sure for pair, sure in self._bearings.feeds.items() if pair[0] in self.rules}
        self.reach = Reach(self.rules)
        # Each kind of link gives way to the kinds before it.
        for kind in (self._explicit, self._by_layer, self._by_data):
            found = dict(kind())
            self.links = found | self.links
            self.reach.add(found)

    def _explicit(self) -> Iterator[tuple[Pair, Link]]:
        found = {rule.id: (name, rule) for name, rules in self.inside.items() for rule in rules}
        for _, rule in found.values():
            said = [(name, rule.id, f"{rule.id} is after {name}") for name in sorted(rule.after)]
            said += [(rule.id, name, f"{rule.id} is before {name}") for name in sorted(rule.before)]
            for first, second, reason in said:
                if first in found and second in found:
                    (start, one), (end, other) = found[first], found[second]
                    # Two rules inside one loop are ordered there.
                    if start != end or start in (first, second):
                        yield (start, end), Link(reason, (one, other), is_explicit=True)

    def _open_pairs(self) -> Iterator[Pair]:
        for one, other in combinations(self.rules, 2):
            if (self.writes[one] or self.writes[other]) and other not in self.rivals[one]:
                yield one, other

    def _by_layer(self) -> Iterator[tuple[Pair, Link]]:
        for pair in self._open_pairs():
            one, other = (self.rules[name] for name in pair)
            if one.layer != other.layer and (both := self.writes[one.id] & self.writes[other.id]):
                lower, higher = sorted((one, other), key=height)
                if not self.reach.relates(*pair):
                    reason = f"{lower.id} is of a lower layer than {higher.id}, and both write {min(both)}"
                    yield (lower.id, higher.id), Link(reason, (lower, higher))

    def _by_data(self) -> Iterator[tuple[Pair, Link]]:
        flow, fed = dict(self._by_flow()), dict(self._by_feeding())
        # A rule that only reads, and is to come before a writer, must not upset the order among writers.
        watching = {pair for pair in flow if not self.writes[pair[1]]}
        early = {first for first, _ in self.links}
        if wedges := {pair for pair in watching if pair[1] in early}:
            links = [*self.links, *(flow.keys() - watching)]
            plain = Reach(self.rules)
            plain.add(links)
            group, reach = self._passes([*links, *fed])
            for writer, reader in wedges:
                if reach.leads(group[reader], group[writer]) and not plain.leads(reader, writer):
                    del flow[writer, reader]
        yield from (flow | fed).items()

    def _by_feeding(self) -> Iterator[tuple[Pair, Link]]:
        for (first, second), is_sure in sorted(self.feeds.items()):
            column = min(self.writes[first] & self._guarded_by[second])
            verb = "can" if is_sure else "may"
            reason = f"what {first} writes to {column} {verb} meet the `when` of {second}"
            yield (first, second), Link(reason, (self.rules[first], self.rules[second]))

    def _by_flow(self) -> Iterator[tuple[Pair, Link]]:
        for one, other in self._open_pairs():
            there, back = self.writes[one] & self.reads[other], self.writes[other] & self.reads[one]
            if not (there or back) or self.reach.relates(one, other):
                continue
            both = self.writes[one] & self.writes[other]
            if there and back and (there <= both or back <= both):
                # A check that empties the cell it reads judges the value that the others leave.
                if self._is_check(other) and not self._is_check(one) and back <= both:
                    back = frozenset()
                elif self._is_check(one) and not self._is_check(other) and there <= both:
                    there = frozenset()
                else:
                    self.peers.append((one, other))
                    continue
            elif there and back:
                if (one, other) in self._bearings.indifferent:
                    continue
                self.mutual.append((one, other))
            for first, second, columns in ((one, other, there), (other, one, back)):
                if columns:
                    reason = f"{second} reads {min(columns)}, which {first} writes"
                    yield (first, second), Link(reason, (self.rules[first], self.rules[second]))

    def _is_check(self, name: str) -> bool:
        return isinstance(self.rules[name].action, Check)

    def ring(self, among: Iterable[str]) -> list[Pair]:
        """A shortest cycle of links among these rules, or none."""
        names = {name for name in among if self.reach.leads(name, name)}
        onward = defaultdict(list)
        for first, second in sorted(self.links):
            if first in names and second in names:
                onward[first].append(second)
        best: list[Pair] = []
        for start in sorted(names):
            paths: dict[str, list[Pair]] = {}
            edge: list[tuple[str, list[Pair]]] = [(start, [])]
            for name, path in edge:
                if start in paths or (best and len(path) + 1 >= len(best)):
                    break
                for later in onward[name]:
                    if later not in paths:
                        paths[later] = [*path, (name, later)]
                        edge.append((later, paths[later]))
            best = paths.get(start, best)
        return best

    def stages(self) -> list[list[str]]:
        """As few stages as the links allow. There must be no cycle."""
        group, _ = self._passes(list(self.links))
        level = levels(set(group.values()), {(group[first], group[second]) for first, second in self.links})
        stages: list[list[str]] = [[] for _ in set(level.values())]
        for name in self.rules:
            stages[level[group[name]]].append(name)
        return stages

    def _passes(self, links: list[Pair]) -> tuple[dict[str, str], Reach]:
        """For each rule, the one that stands for all that must share its stage, and the order of those."""
        level = levels(self.rules, links)
        branches = [(one, other) for one in self.rules for other in sorted(self.rivals[one]) if one < other]
        entangled = [pair for pair in self.peers if self._are_entangled(*pair)]
        entangled.sort(key=lambda pair: abs(level[pair[0]] - level[pair[1]]))
        # These share a stage where they can, so that neither sees what the other wrote.
        group = {name: name for name in self.rules}
        reach = Reach(self.rules)
        reach.add(links)
        for one, other in branches + entangled:
            kept, gone = group[one], group[other]
            if kept != gone and not reach.relates(kept, gone):
                group = {name: kept if was == gone else was for name, was in group.items()}
                reach.join(kept, gone)
        return group, reach

    def in_turn(self) -> list[Rule]:
        """All rules, those in loops too, in an order in which they can run."""
        level = levels(self.rules, self.links)
        return [
            rule
            for name in sorted(level, key=level.__getitem__)
            for rule in [self.rules[name], *(self.bodies[name].in_turn() if name in self.bodies else ())]
        ]

    def _are_entangled(self, one: str, other: str) -> bool:
        first, second = self.rules[one], self.rules[other]
        return bool(
            (self._guarded_by[one] | self._guarded_by[other]) & (self.writes[one] | self.writes[other])
            or first.action == second.action
            or _share_a_value(first, second)
            or (self._is_check(one) and self._is_check(other))
        )


def _share_a_value(one: Rule, other: Rule) -> bool:
    if not (isinstance(one.action, Set) and isinstance(other.action, Set)):
        return False
    return any(other.action.values.get(column) == value for column, value in one.action.values.items())


def _all(sets: Iterable[frozenset[str]]) -> frozenset[str]:
    return frozenset[str]().union(*sets)

"""The faults in how rules name each other: ids, layers, and the members of loops."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from cleaning.rules.chains.findings import Finding, named
from cleaning.rules.errors import suggestion
from cleaning.rules.model import LAYERS, Repeat, Rule

_DEEPEST_LOOP = 8


def height(rule: Rule) -> int:
    return LAYERS.index(rule.layer)


def members(rule: Rule) -> tuple[str, ...]:
    return rule.action.rules if isinstance(rule.action, Repeat) else ()


def loops_around(rules: Collection[Rule]) -> dict[str, str]:
    """By id, the loop that a rule is directly in."""
    return {name: rule.id for rule in rules for name in members(rule)}


def naming_faults(rules: Sequence[Rule], off: Collection[str]) -> Iterator[Finding]:
    by_id: dict[str, list[Rule]] = defaultdict(list)
    for rule in rules:
        by_id[rule.id].append(rule)
    for first, *others in by_id.values():
        for other in others:
            yield _same_id(first, other)
    known = {name: lowest for name, (lowest, *_) in by_id.items()}
    for rule in rules:
        yield from _references(rule, known, off)
    yield from _loops(known)


def _same_id(lower: Rule, higher: Rule) -> Finding:
    if lower.layer == higher.layer:
        return Finding("duplicate", True, (lower, higher), f"{named(lower, higher)} have the same id.")
    message = (
        f"{named(higher)} redefines the {lower.layer} rule {named(lower)}. "
        "Give it another id, and switch that one off with `off`."
    )
    return Finding("layers", True, (lower, higher), message)


def _references(rule: Rule, known: Mapping[str, Rule], off: Collection[str]) -> Iterator[Finding]:
    keys = {"after": rule.after, "before": rule.before, "conflicts": rule.conflicts, "repeat": members(rule)}
    for key, names in keys.items():
        for name in sorted(set(names)):
            if name in known and height(other := known[name]) > height(rule):
                message = (
                    f"The {rule.layer} rule {named(rule)} names the {other.layer} rule {named(other)} "
                    f"in `{key}`. A rule may name only those of its own layer or a lower one."
                )
                yield Finding("layers", True, (rule, other), message)
            elif name not in known and name not in off:
                hint = suggestion(name, sorted(known.keys() - {rule.id}))
                message = f'{named(rule)} names "{name}" in `{key}`, but there is no such rule.{hint}'
                yield Finding("unknown", True, (rule,), message)


def _loops(known: Mapping[str, Rule]) -> Iterator[Finding]:
    around = loops_around(known.values())
    for rule in known.values():
        for name in sorted(set(members(rule)) & known.keys()):
            if (other := known[around[name]]) is not rule:
                message = f"{named(rule, other)} both repeat {name}. A rule can be in one loop only."
                yield Finding("loop", True, (rule, other), message)
        path = [rule.id]
        while path[-1] in around and around[path[-1]] not in path and len(path) <= _DEEPEST_LOOP + 1:
            path.append(around[path[-1]])
        if around.get(path[-1]) == rule.id and rule.id == min(path):
            ring = tuple(known[name] for name in path)
            yield Finding("deadlock", True, ring, f"{named(*ring)}: a loop cannot be inside itself.")
        elif len(path) > _DEEPEST_LOOP + 1:
            yield Finding("loop", True, (rule,), f"{named(rule)} is inside more than {_DEEPEST_LOOP} loops.")
        for name in sorted(set(rule.conflicts) & known.keys()):
            if name == rule.id:
                yield Finding("unreachable", True, (rule,), f"{named(rule)} is in conflict with itself.")
            elif around.get(name) != around.get(rule.id):
                message = f"{named(rule, known[name])} are in conflict, but only one of them is in the loop."
                yield Finding("loop", True, (rule, known[name]), message)

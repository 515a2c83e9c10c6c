"""Checks that no row can satisfy together.

A set of checks is at fault if some row meets all their `when`s, no such row passes them all, and each of
their conditions is needed for that. Passing only by empty cells does not count, unless a check asks for them.
It is an error if that leaves one of them no row that passes, and a warning if the `when`s merely overlap.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from cleaning.rules.chains.findings import Finding, named
from cleaning.rules.expressions.expression import Constant
from cleaning.rules.model import Check
from cleaning.rules.proofs.flow import PLAIN, Flow, expressions, uses_only
from cleaning.rules.proofs.formula import (
    TRUE,
    Cell,
    Formula,
    Gap,
    Unknown,
    all_of,
    any_of,
    both,
    either,
    negation,
)
from cleaning.rules.proofs.passing import filled, is_hopeless, passing
from cleaning.rules.proofs.solver import Questions

_SPARE_ROUNDS = 60
_MOST_FAULTS = 20
_FEW = 10


def contradictions(flow: Flow, dead: set[str]) -> Iterator[Finding]:
    # With a `when`, `check: false` is a way to say that those rows are to be flagged.
    checks = [
        name
        for name, rule in flow.rules.items()
        if isinstance(rule.action, Check)
        and name not in dead
        and not (rule.when and isinstance(rule.action.condition, Constant))
    ]
    family = _families(
        [part for name in checks for part in (*flow.guards[name], flow.condition[name].is_true)]
    )
    groups: dict[str, dict[str, Formula]] = defaultdict(dict)
    for name in checks:
        condition = flow.condition[name].is_true
        own = next((family[term] for term in _terms(condition)), name)
        tied = [part for part in flow.guards[name] if any(family[term] == own for term in _terms(part))]
        groups[own][name] = all_of([*tied, condition, filled(condition, set())])
    found: list[list[str]] = []
    for group in (part for whole in groups.values() for part in _split(flow, whole)):
        with flow.prover.asking("whether a row can pass them all", *(flow.rules[name] for name in group)):
            before = flow.solver.gave_up
            found += _search(flow, group)
            if flow.solver.gave_up > before:
                found += [fault for part in _parts(flow, group) for fault in _search(flow, part)]
    blamed: set[str] = set()
    ranked = sorted((not is_hopeless(flow, fault), len(fault), fault) for fault in found)
    for is_overlap, _, fault in ranked:
        if blamed.isdisjoint(fault) and (finding := _finding(flow, fault, is_overlap)):
            blamed.update(fault)
            yield finding


def _split(flow: Flow, group: dict[str, Formula]) -> list[dict[str, Formula]]:
    """Checks for different devices never meet, and many small questions are quicker than a large one."""
    for cell, count in Counter(cell for name in group for cell in flow.pins[name]).most_common(1):
        texts = sorted({flow.pins[name][cell] for name in group if cell in flow.pins[name]})
        if texts[_FEW:] and len(group) - count <= _FEW:
            return [
                {name: one for name, one in group.items() if flow.pins[name].get(cell, text) == text}
                for text in [*texts, None]
            ]
    return [group]


def _terms(formula: Formula) -> list[str]:
    return [cell.term for cell in formula.each(Cell)]


def _families(formulas: Sequence[Formula]) -> dict[str, str]:
    """Give the cells that any formula links one name."""
    family: dict[str, str] = {}
    for terms in dict.fromkeys(tuple(_terms(formula)) for formula in formulas):
        if len(joined := {family.setdefault(term, term) for term in terms}) > 1:
            family = {term: min(joined) if was in joined else was for term, was in family.items()}
    return family


def _parts(flow: Flow, group: dict[str, Formula]) -> Iterator[dict[str, Formula]]:
    """A few hard checks must not hide a plain fault among the others."""
    alike: dict[Hashable, dict[str, Formula]] = defaultdict(dict)
    for name, formula in group.items():
        columns = tuple(_terms(flow.condition[name].is_true))
        is_plain = all(uses_only(one, PLAIN) for one, _ in expressions(flow.rules[name]))
        alike[columns, is_plain][name] = formula
        if is_plain and flow.applies[name] == TRUE:
            alike["always"][name] = formula
    yield from (one for part in alike.values() if len(part) < len(group) for one in _split(flow, part))


def _search(flow: Flow, group: dict[str, Formula]) -> list[list[str]]:
    if flow.solver.can_hold(*group.values()):
        return []
    with flow.solver.given(TRUE, *group.values(), *(flow.applies[name] for name in group)) as questions:
        search = _Search(flow, questions, group)
        if not any(search.is_done() for _ in range(_SPARE_ROUNDS + len(group))):
            flow.solver.gave_up += 1
    if all(is_hopeless(flow, fault) for fault in search.faults):
        return search.faults
    # A check is blamed once, and its overlap with one must not hide an error with another.
    with flow.solver.given(TRUE, *group.values(), *(flow.applies[name] for name in group)) as questions:
        again = _Search(flow, questions, group)
        again.try_each_when()
    return search.faults + again.faults


@dataclass
class _Search:
    """Each round takes the checks that apply to some row, and finds cells that pass them, or a fault.

    Cells that pass settle every set of the checks that they pass, so later rounds need one of the others.
    """

    flow: Flow
    questions: Questions
    group: dict[str, Formula]

    def __post_init__(self) -> None:
        ask = self.questions
        self.applies = {name: ask.sign(self.flow.applies[name].term) for name in self.group}
        self.holds = {name: ask.sign(formula.term) for name, formula in self.group.items()}
        self.chosen = {name: ask.switch(sign) for name, sign in self.applies.items()}
        self.name_of = {sign: name for name, sign in self.holds.items()}
        self.choosing = ask.switch(either(*self.chosen.values()))
        # Those that have not yet been in each other's way are asked for in every round, to settle more.
        self.peaceful = set(self.group)
        self.barred: list[set[str]] = []
        self.faults: list[list[str]] = []

    def is_done(self) -> bool:
        if len(self.faults) >= _MOST_FAULTS or not self.questions.can_hold(self.choosing):
            return True
        applying = self._true(self.applies)
        # The one that was chosen must stay, if not all that apply can be taken together.
        seed = self._true(self.chosen) if self.barred else applying
        for name in sorted(applying - seed):
            if not any(name in core and core - {name} <= seed for core in self.barred):
                seed.add(name)
        while (answer := self.questions.can_hold(*self._signs(seed | self.peaceful))) is False:
            if not (in_the_way := {self.name_of[sign] for sign in self.questions.core()} - seed):
                break
            self.peaceful -= in_the_way
        if answer is False and (core := self.questions.smallest_core(self._signs(seed))) is not None:
            self._judge([self.name_of[sign] for sign in core])
        else:
            settled = seed | (self._true(self.holds) if answer else set())
            self._demand(either(*(sign for name, sign in self.chosen.items() if name not in settled)))
        return False

    def try_each_when(self) -> None:
        ask = self.questions
        obeyed = {ask.switch(f"(=> {self.applies[name]} {self.holds[name]})"): name for name in self.group}
        for name in {self.flow.applies[name].term: name for name in self.group}.values():
            when = self.applies[name]
            while len(self.faults) < _MOST_FAULTS and (core := ask.smallest_core([when, *obeyed], 3)):
                if not (names := [obeyed[one] for one in core if one != when]):
                    break
                self._judge(names)
                obeyed = {switch: one for switch, one in obeyed.items() if one != names[-1]}

    def _judge(self, core: list[str]) -> None:
        can_hold, applying = self.questions.can_hold, [self.applies[name] for name in core]
        is_fault = can_hold(*applying, self.questions.switch(passing(self.flow, core).term)) is False and all(
            can_hold(*applying, *self._signs(set(core) - {name})) for name in core
        )
        if is_fault:
            self.faults.append(core)
        # Under another `when`, a check of a long fault may be part of a shorter one.
        is_final = is_fault and (len(core) <= 2 or len(self.faults) > _FEW)
        for barred in [{name} for name in core] if is_final else [set(core)]:
            self.barred.append(barred)
            self.peaceful -= barred
            self._demand(negation(both(*(self.chosen[name] for name in sorted(barred)))))

    def _demand(self, term: str) -> None:
        self.questions.demand(f"(=> {self.choosing} {term})")

    def _signs(self, names: set[str]) -> list[str]:
        return [sign for name, sign in self.holds.items() if name in names]

    def _true(self, signs: dict[str, str]) -> set[str]:
        truths = self.questions.truths(list(signs.values()))
        return {name for name, holds in zip(signs, truths, strict=True) if holds}


def _finding(flow: Flow, names: list[str], is_overlap: bool) -> Finding | None:
    rules = tuple(flow.rules[name] for name in names)
    applies = all_of(flow.applies[name] for name in names)
    whens = {flow.applies[name].term for name in names} - {"true"}
    if (
        whens
        and flow.solver.can_hold(
            applies, flow.in_loop(), *(~flow.acts(one) for name in names for one in flow.rejects_before(name))
        )
        is False
    ):
        return None
    if is_overlap and applies.each(Unknown):
        flow.prover.undecided.append(
            f"{named(*rules)}: no row can pass them all, should one meet all their `when`s."
        )
        return None
    conditions = all_of(flow.condition[name].is_true for name in names)
    failing = any_of(flow.condition[name].is_false for name in names)
    rows = f"row that {'they all apply' if names[1:] else 'it applies'} to" if whens else "row"
    message = f"No {rows} can pass {named(*rules)}{' together' if names[1:] else ''}"
    message += ", unless a cell is empty." if conditions.each(Gap) else "."
    if is_overlap:
        message += " Such a row is always flagged. If it may be right, narrow a `when`."
    example = flow.prover.example(applies & failing) if whens else None
    return Finding("contradiction", not is_overlap, rules, message, example)

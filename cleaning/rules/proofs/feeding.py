"""Of two rules that each read what the other writes, whether one changes what the other does."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import partial
from itertools import compress

from cleaning.rules.chains.findings import named
from cleaning.rules.chains.ordering import Bearings, Order
from cleaning.rules.chains.reach import Pair
from cleaning.rules.errors import RuleError
from cleaning.rules.expressions.expression import Call, Column, Constant, columns_in
from cleaning.rules.model import Check, Lookup, Rule, Set
from cleaning.rules.proofs.flow import Prover, conjuncts
from cleaning.rules.proofs.formula import (
    TRUE,
    Formula,
    Like,
    Unknown,
    Value,
    all_of,
    any_of,
    either,
    negation,
    parts_of,
    same,
)
from cleaning.rules.proofs.meaning import Meaning
from cleaning.rules.proofs.solver import Questions

# After so many further questions, each rule gets one, and the pairs that it does not settle stay in doubt.
_SPARE_QUESTIONS = 150


def bearings_in(prover: Prover, order: Order) -> Bearings:
    step = _Step(prover, order)
    found = Bearings(indifferent={pair for pair in order.mutual if step.is_indifferent(*pair)})
    feeds = step.feeds()
    # Where both ways are mere doubt, as with two fixes, sharing a pass favours neither.
    doubted = {pair for pair, is_sure in feeds.items() if not is_sure and feeds.get(pair[::-1]) is False}
    if doubted:
        rules = (order.rules[name] for name in sorted({name for name, _ in doubted}))
        prover.undecided.append(
            f"{named(*rules)}: cannot tell whether one writes what another's `when` asks for. "
            "They share a pass; if one is to see another's result, say so with `after`."
        )
    found.feeds.update((pair, is_sure) for pair, is_sure in feeds.items() if pair not in doubted)
    for body in order.bodies.values():
        inner = bearings_in(prover, body)
        found.feeds.update(inner.feeds)
        found.indifferent.update(inner.indifferent)
    return found


class _Step:
    """Any row, before and after one rule has written to it."""

    def __init__(self, prover: Prover, order: Order) -> None:
        self.prover, self.solver, self.order = prover, prover.solver, order
        self._spare = _SPARE_QUESTIONS
        self.before, self.after = (
            Meaning(prover.solver, partial(prover.cell, moment)) for moment in ("before", "after")
        )

    def feeds(self) -> dict[Pair, bool]:
        """Pairs with exclusive `when`s where the first can make the second's true, and if that is sure."""
        rules, readers = self.order.rules, self._readers()
        names = sorted({name for first, others in readers.items() for name in (first, *others)})
        if not names:
            return {}
        columns = columns_in(*(rules[name].when for name in names))
        was, now = ({name: self._when(rules[name], at) for name in names} for at in (self.before, self.after))
        steps = {name: was[name] & self._written(rules[name], columns) for name in readers}
        is_plain = {name: not when.each(Unknown) for name, when in now.items()}
        has_like = {name: bool(when.each(Like)) for name, when in now.items()}
        feeds = {}
        with self.solver.given(TRUE, *was.values(), *now.values(), *steps.values()) as questions:
            met, meets = ({name: questions.sign(at[name].term) for name in names} for at in (was, now))
            for name, others in readers.items():
                step = questions.switch(steps[name].term)
                if fed := self._possible(questions, step, {one: meets[one] for one in others}):
                    # Rules that share a row are for the search for collisions.
                    shared = self._possible(questions, met[name], {one: met[one] for one in fed})
                    is_exact = isinstance(rules[name].action, Set) and not steps[name].each(Unknown)
                    # How a computed number is spelt is not known.
                    is_spelt = _sets_constants(rules[name])
                    for one in fed.keys() - shared.keys():
                        is_known = is_exact and is_plain[one] and (is_spelt or not has_like[one])
                        feeds[name, one] = fed[one] and is_known
                questions.demand(negation(step))
        return feeds

    def _readers(self) -> dict[str, list[str]]:
        """By rule, the peers whose `when` it bears on. z3 is slow to rule out long lists of codes."""
        rules, readers = self.order.rules, defaultdict(list)
        asks = {name: columns_in(rule.when) for name, rule in rules.items()}
        wants = {name: dict(self._wants(rule)) for name, rule in rules.items()}
        for pair in self.order.peers:
            if all(rules[one].when and not isinstance(rules[one].action, Check) for one in pair):
                for first, second in (pair, pair[::-1]):
                    if asks[second] & self.order.writes[first] and not _misses(rules[first], wants[second]):
                        readers[first].append(second)
        return readers

    def _wants(self, rule: Rule) -> Iterator[tuple[str, str | Decimal]]:
        for part in conjuncts(rule.when):
            match part:
                case Call("=", (Column(name), Constant(Decimal() | str() as value))):
                    if isinstance(value, Decimal) or self.prover.kinds.get(name, "text") == "text":
                        yield name, value

    def _possible(self, questions: Questions, given: str, signs: Mapping[str, str]) -> dict[str, bool]:
        """The names whose sign may hold with what is given, and for each whether a row was found."""
        left, found = dict(signs), dict[str, bool]()
        while left:
            asked = questions.switch(either(*left.values()))
            answer = questions.can_hold(given, asked)
            holding = list(compress(left, questions.truths(list(left.values())))) if answer else []
            questions.demand(negation(asked))
            if answer is False:
                return found
            for name in holding:
                found[name] = True
                del left[name]
            if not answer or self._spare <= 0:
                break
            self._spare -= bool(left)
        return found | dict.fromkeys(left, False)

    def is_indifferent(self, one: str, other: str) -> bool:
        """Whether each does the same before and after the other, as two that fill each other's gaps do."""
        first, second = self.order.rules[one], self.order.rules[other]
        return not self._may_change(first, second) and not self._may_change(second, first)

    def _may_change(self, first: Rule, second: Rule) -> bool:
        if not (isinstance(first.action, Set) and isinstance(second.action, Set)):
            return True
        was, now = self._when(second, self.before), self._when(second, self.after)
        changes = [was & ~now, now & ~was]
        for expression in second.action.values.values():
            old, new = (at.of(self.prover.typed(expression, None)) for at in (self.before, self.after))
            changes.append(was & ~_same(old, new))
        step = self._when(first, self.before) & self._written(first, second.reads)
        return self.solver.can_hold(step, any_of(changes)) is not False

    def _when(self, rule: Rule, meaning: Meaning) -> Formula:
        return meaning.of(self.prover.typed(rule.when, "bool")).is_true if rule.when else TRUE

    def _written(self, rule: Rule, columns: frozenset[str]) -> Formula:
        return all_of(part for column in sorted(columns) for part in self._about(rule, column))

    def _about(self, rule: Rule, column: str) -> Iterator[Formula]:
        old, new = self.prover.cell("before", column), self.prover.cell("after", column)
        if column not in self.order.writes[rule.id]:
            yield Formula(f"(and (= {old.term} {new.term}) (= {old.null} {new.null}))")
        elif isinstance(rule.action, Lookup):
            yield Formula(either(old.null, negation(new.null)))
        elif isinstance(rule.action, Set):
            try:
                yield self.prover.holds(new, rule.action.values[column], self.before)
            except RuleError:
                # The engine refuses a value of the wrong kind, and says why.
                return


def _misses(rule: Rule, wants: Mapping[str, str | Decimal]) -> bool:
    """Whether it sets a cell to one constant where another is wanted."""
    values = rule.action.values if isinstance(rule.action, Set) else {}
    return any(
        isinstance(value := values.get(name), Constant)
        and type(value.value) is type(wanted)
        and value.value != wanted
        for name, wanted in wants.items()
    )


def _sets_constants(rule: Rule) -> bool:
    return isinstance(rule.action, Set) and not columns_in(*rule.action.values.values())


def _same(one: Value, other: Value) -> Formula:
    return Formula(same(one, other), parts_of([one, other]))

"""Rules that do nothing that another does not do, and which of them can be left out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress

from cleaning.rules.chains.findings import Finding, named
from cleaning.rules.model import Check, Reject, Repeat, Rule
from cleaning.rules.proofs.flow import COMPARISONS, PLAIN, Flow, uses_only
from cleaning.rules.proofs.formula import TRUE, Cell, Gap, Unknown, negation


def redundancies(flow: Flow, skipped: dict[str, str]) -> Iterator[Finding]:
    """Adds to `skipped` the rules whose absence changes no cell, and loses no flagged or rejected row."""
    redundant: dict[str, str | None] = {}
    for group, asked in _alike(flow).items():
        with flow.prover.asking("whether any is redundant", *(flow.rules[name] for name in asked[::-1])):
            _find_covers(flow, group, asked, redundant)
    for name, other in sorted(redundant.items()):
        rule = flow.rules[name]
        if other is None:
            yield Finding("redundant", False, (rule,), f"{named(rule)} can never fail.")
            continue
        if _can_skip(flow, rule, flow.rules[other]):
            skipped[name] = other
        fate = (
            "It is skipped"
            if name in skipped
            else "It still runs, as it might flag a cell that the other does not"
        )
        message = f"{named(rule)} adds nothing to {named(flow.rules[other])}. {fate}."
        yield Finding("redundant", False, (rule, flow.rules[other]), message)


def _alike(flow: Flow) -> dict[tuple[str, ...], list[str]]:
    """Groups of rules of one type that share a column, each with those of them that are to be asked about."""
    columns: dict[str, set[str]] = {}
    users: dict[tuple[type, str], list[str]] = defaultdict(list)
    for name, rule in flow.rules.items():
        if not isinstance(rule.action, Repeat) and not flow.order.rivals[name]:
            columns[name] = {cell.column for cell in flow.trigger(name).each(Cell)}
            if not isinstance(rule.action, Check | Reject):
                columns[name] = set(rule.writes or rule.reads)
            for column in columns[name]:
                users[type(rule.action), column].append(name)
    groups = defaultdict(list)
    for name in reversed(columns):
        # Shipped rules are not the user's to tidy up, and their flags should not vanish.
        if (rule := flow.rules[name]).layer == "custom" and columns[name]:
            group = {one for column in columns[name] for one in users[type(rule.action), column]}
            groups[tuple(sorted(group))].append(name)
    return groups


def _find_covers(
    flow: Flow, group: Sequence[str], asked: list[str], redundant: dict[str, str | None]
) -> None:
    """Notes for each rule another that acts wherever it does, or None if it never acts."""
    covers = {name: {one for one in group if one != name and _may_cover(flow, one, name)} for name in asked}
    for name in asked:
        if (
            not covers[name]
            and isinstance(flow.rules[name].action, Check)
            and flow.solver.can_hold(flow.acts(name)) is False
        ):
            redundant[name] = None
    acts = {
        one: flow.acts(one)
        for one in sorted({one for name in asked if covers[name] for one in (name, *covers[name])})
    }
    with flow.solver.given(TRUE, *acts.values()) as questions:
        signs = {name: questions.sign(formula.term) for name, formula in acts.items()}
        for name in asked:
            for other in group:
                if other not in covers[name] or other in redundant:
                    continue
                if (answer := questions.can_hold(signs[name], negation(signs[other]))) is False:
                    redundant[name] = None if questions.can_hold(signs[name]) is False else other
                    break
                # Each row that is found rules out all the pairs that it tells apart.
                acting = set(compress(signs, questions.truths(list(signs.values())))) if answer else set()
                for one in acting & covers.keys():
                    covers[one] &= acting


def _may_cover(flow: Flow, other: str, name: str) -> bool:
    if any(flow.pins[name].get(cell, text) != text for cell, text in flow.pins[other].items()):
        return False
    mine, theirs = flow.rules[name].action, flow.rules[other].action
    lead = flow.stage_of[name] - flow.stage_of[other]
    if isinstance(mine, Check) and isinstance(theirs, Check):
        return lead == 0 and set(mine.empties) <= set(theirs.empties) if mine.empties else lead >= 0
    return lead == 0 and (isinstance(mine, Reject) or mine == theirs)


def _can_skip(flow: Flow, rule: Rule, other: Rule) -> bool:
    """A rule also flags the cells that it cannot read, and rounding is no part of the proof."""
    mine, theirs = (
        one.action.condition if isinstance(one.action, Check | Reject) else None for one in (rule, other)
    )
    if other.when not in (None, rule.when):
        return False
    if (rule.when, mine) == (other.when, theirs):
        return flow.acts(rule.id).each(Cell) == flow.acts(other.id).each(Cell)
    own = flow.trigger(rule.id) if other.when else flow.acts(rule.id)
    readings = {gap for gap in own.each(Gap) if _can_be_unreadable(flow, gap)}
    # Where one side of `and` or `or` decides, the other's cells are not flagged. The row must then be anyway.
    reads_all = uses_only(theirs, (*COMPARISONS, "and" if isinstance(rule.action, Check) else "or"))
    return (
        all(uses_only(one, PLAIN) for one in (None if other.when else rule.when, mine, theirs))
        and not own.each(Unknown)
        and (not readings or (reads_all and readings <= flow.trigger(other.id).parts))
    )


def _can_be_unreadable(flow: Flow, gap: Gap) -> bool:
    """Text that is read as another kind can, and so can a float that is NaN."""
    cell = gap.cells[0]
    return gap.term != cell.null or (cell.kind == "number" and flow.prover.schema[cell.column].is_float())

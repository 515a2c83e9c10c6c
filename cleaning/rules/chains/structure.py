"""The faults in the order of rules, whatever the rows hold."""

from collections.abc import Iterator

from cleaning.rules.chains.findings import Finding, listed, named
from cleaning.rules.chains.net import net_of_links, starved
from cleaning.rules.chains.ordering import Order


def structural_faults(order: Order) -> Iterator[Finding]:
    yield from _deadlocks(order)
    for (first, second), link in sorted(order.links.items()):
        if link.is_explicit and second in order.rivals[first]:
            one, other = order.rules[first], order.rules[second]
            message = (
                f"{named(other)} cannot be reached: it is to follow {named(one)}, but they are in conflict, "
                "so no row takes both. Remove the order or the conflict."
            )
            yield Finding("unreachable", True, (one, other), message)
    for body in order.bodies.values():
        yield from structural_faults(body)


def _deadlocks(order: Order) -> Iterator[Finding]:
    stuck = {step.rule for step in starved(net_of_links(order.rules, order.links)) if step.rule}
    while ring := order.ring(stuck):
        links = [order.links[pair] for pair in ring]
        start = ring[0][0]
        # One ring is enough for each knot of rules that all wait for each other.
        stuck -= {name for name in stuck if order.reach.leads(start, name) and order.reach.leads(name, start)}
        rules = tuple({rule.id: rule for link in links for rule in link.rules}.values())
        message = (
            f"{named(*rules)} {'wait for each other' if len(rules) > 1 else 'waits for itself'}: "
            f"{'; '.join(link.reason for link in links)}."
        )
        if behind := sorted(name for name in stuck if order.reach.leads(start, name)):
            message += f" So {listed(behind, 5)} cannot be reached."
        if any(pair in order.feeds for pair in ring):
            message += " Say which comes first with `after`, or give a row only one of them with `conflicts`."
        elif not all(link.is_explicit for link in links):
            message += " Say which comes first with `after`."
        yield Finding("deadlock", True, rules, message)


def isolated(order: Order) -> Iterator[Finding]:
    """One warning for all the user's rules that have no link, and share no column, with another."""
    related = {name for pair in order.links for name in pair}
    used = {name: order.reads[name] | order.writes[name] for name in order.rules}
    alone = tuple(
        rule
        for name, rule in order.rules.items()
        if rule.layer == "custom"
        and name not in related
        and not order.rivals[name]
        and all(other == name or columns.isdisjoint(used[name]) for other, columns in used.items())
    )
    if alone and len(order.rules) > 1:
        ending = (
            "are linked to no other rule. They still run"
            if alone[1:]
            else "is linked to no other rule. It still runs"
        )
        yield Finding("isolated", False, alone, f"{listed((rule.id for rule in alone), 8)} {ending}.")

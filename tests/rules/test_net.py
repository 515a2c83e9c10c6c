"""The structural check, against listing every marking of small random nets."""

from collections import Counter
from random import Random

from kit.effort import rounds

from benchmarks.rules.rule_sets import rule
from cleaning.rules.chains.net import Net, net_of, net_of_links, starved
from cleaning.rules.chains.ordering import Order
from cleaning.rules.soundness import judge


def moves(net):
    """By each marking that can be reached, the transitions that can fire there and where they lead."""
    found, waiting = {}, [frozenset([net.start])]
    while waiting:
        if (marking := waiting.pop()) not in found:
            ready = [step for step in net.transitions if marking.issuperset(step.takes)]
            assert all((marking - set(step.takes)).isdisjoint(step.gives) for step in ready), "two tokens"
            found[marking] = [(step, marking - set(step.takes) | set(step.gives)) for step in ready]
            waiting += [later for _, later in found[marking]]
    return found


def never_fired(net, found):
    return set(net.transitions) - {step for ways in found.values() for step, _ in ways}


def is_sound(net):
    found, ending = moves(net), {frozenset([net.end])}
    while more := {one for one, ways in found.items() if any(later in ending for _, later in ways)} - ending:
        ending |= more
    return ending == found.keys() and not never_fired(net, found)


def random_rules(random, conflicts=0.0):
    names = "abcdef"[: random.randint(2, 6)]
    rules = [
        rule(
            name,
            when=f"w{name} > 0",
            set={f"x{name}": f"x{random.choice(names)}" if random.random() < 0.3 else "1"},
            after=[other for other in names if other != name and random.random() < 0.2],
            conflicts=[other for other in names if other < name and random.random() < conflicts],
        )
        for name in names
    ]
    return rules + [rule("loop", repeat=random.sample(names, 2))] * (random.random() < 0.3)


def test_the_listing_itself_sees_a_choice_that_is_joined_like_a_fork():
    net = Net(places=4)
    for takes, gives in [([0], [2]), ([0], [3]), ([2, 3], [1])]:
        net.add(takes, gives)
    assert not is_sound(net)


def test_a_deadlock_is_reported_just_where_listing_the_markings_finds_one():
    outcomes = Counter()
    for seed in range(rounds(100, thorough=5000)):
        rules = random_rules(Random(seed))
        order = Order({one.id: one for one in rules})
        nets = [net_of_links(one.rules, one.links) for one in (order, *order.bodies.values())]
        for net in nets:
            assert set(starved(net)) == never_fired(net, moves(net))
        is_stuck = any(finding.kind == "deadlock" for finding in judge(rules).findings)
        assert is_stuck != all(map(is_sound, nets)), seed
        outcomes[is_stuck] += 1
    assert min(outcomes[True], outcomes[False]) > 20


def test_the_net_of_a_chain_always_ends_and_no_row_takes_two_rivals():
    branched = 0
    for seed in range(rounds(120, thorough=3000)):
        rules = random_rules(Random(seed), conflicts=0.3)
        if not (chain := judge(rules).chain):
            continue
        net = net_of(chain)
        assert is_sound(net), seed
        assert not starved(net)
        assert Counter(step.rule for step in net.transitions if step.rule) == Counter(one.id for one in rules)
        found = moves(net)
        for name, firsts in chain.yields_to.items():
            branched += 1
            for one, other in [pair for first in firsts for pair in ((first, name), (name, first))]:
                assert other not in fired_after(found, one), seed
    assert branched > 20


def fired_after(found, name):
    waiting = [later for ways in found.values() for step, later in ways if step.rule == name]
    seen = set(waiting)
    for marking in waiting:
        waiting += (more := {later for _, later in found[marking]} - seen)
        seen |= more
    return {step.rule for marking in seen for step, _ in found[marking]}

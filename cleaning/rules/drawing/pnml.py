"""A chain as a place/transition net in PNML (ISO/IEC 15909-2), with the rules in it for reading back."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from hashlib import sha256
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cleaning.rules.chains.net import Net, net_of
from cleaning.rules.drawing.wording import printable
from cleaning.rules.model import Chain

TOOL = "gleanery"
_GRAMMAR = "http://www.pnml.org/version-2009/grammar/"


def as_pnml(chain: Chain, definitions: Mapping[str, str]) -> str:
    """`definitions` are by id, and must hold no control characters but line breaks."""
    net = net_of(chain)
    root = Element("pnml", xmlns=_GRAMMAR + "pnml")
    whole = SubElement(root, "net", id="rules", type=_GRAMMAR + "ptnet")
    _label(whole, "name", "rules")
    ours = SubElement(whole, "toolspecific", tool=TOOL, version="1")
    SubElement(ours, "arcs", digest=digest_of(net))
    for name in sorted(definitions.keys() - {step.rule for step in net.transitions}):
        SubElement(ours, "rule", name=printable(name)).text = definitions[name]
    page, spots = SubElement(whole, "page", id="page"), _spots(net)

    def node(tag: str, id: str, name: str | None) -> Element:
        element = SubElement(page, tag, id=id)
        if name:
            _label(element, "name", printable(name))
        SubElement(SubElement(element, "graphics"), "position", x=str(spots[id][0]), y=str(spots[id][1]))
        return element

    for place in range(net.places):
        element = node("place", f"p{place}", {net.start: "start", net.end: "end"}.get(place))
        if place == net.start:
            _label(element, "initialMarking", "1")
    for at, step in enumerate(net.transitions):
        element = node("transition", f"t{at}", step.rule)
        if step.rule is None:
            # Process-mining tools draw a transition with this mark as silent.
            SubElement(element, "toolspecific", tool="ProM", version="6.4", activity="$invisible$")
        elif step.rule in definitions:
            own = SubElement(element, "toolspecific", tool=TOOL, version="1")
            SubElement(own, "rule", name=printable(step.rule)).text = definitions[step.rule]
    for number, (source, target) in enumerate(_arcs(net)):
        SubElement(page, "arc", id=f"a{number}", source=source, target=target)
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode")


def digest_of(net: Net) -> str:
    """Changes with the arcs, but not with the ids or the order that another tool gives to the nodes."""
    sides: dict[int, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for step in net.transitions:
        for side, near in enumerate((step.takes, step.gives)):
            for place in near:
                sides[place][side].append(printable(step.rule or ""))
    places = {place: [sorted(names) for names in both] for place, both in sides.items()}
    steps = [
        [
            printable(step.rule or ""),
            sorted(places[one] for one in step.takes),
            sorted(places[one] for one in step.gives),
        ]
        for step in net.transitions
    ]
    return sha256("".join(sorted(map(json.dumps, steps))).encode()).hexdigest()[:16]


def _label(parent: Element, tag: str, text: str) -> None:
    SubElement(SubElement(parent, tag), "text").text = text


def _arcs(net: Net) -> list[tuple[str, str]]:
    return [
        arc
        for at, step in enumerate(net.transitions)
        for arc in [
            *((f"p{one}", f"t{at}") for one in step.takes),
            *((f"t{at}", f"p{one}") for one in step.gives),
        ]
    ]


def _spots(net: Net) -> dict[str, tuple[int, int]]:
    """Each node goes in the column at which a token can first get to it."""
    onward = defaultdict(list)
    for source, target in _arcs(net):
        onward[source].append(target)
    waits = Counter({f"t{at}": len(step.takes) for at, step in enumerate(net.transitions)})
    column, reached = {f"p{net.start}": 0}, [f"p{net.start}"]
    for node in reached:
        for later in onward[node]:
            waits[later] -= 1
            if later not in column and waits[later] <= 0:
                column[later] = column[node] + 1
                reached.append(later)
    filled: Counter[int] = Counter()
    spots = {}
    for node, at in column.items():
        filled[at] += 1
        spots[node] = (60 + 90 * at, 70 * filled[at])
    return spots

"""PNML read back: the rules that an export holds, or the order of another tool's net."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from cleaning.rules.chains.net import Net
from cleaning.rules.drawing.foreign_net import stand_ins
from cleaning.rules.drawing.pnml import TOOL, digest_of
from cleaning.rules.drawing.wording import clipped, printable
from cleaning.rules.errors import RuleError

LARGEST = 20_000_000
_MOST_ELEMENTS = 500_000
_DEEPEST = 50
_OTHER_TYPES = ("highlevel", "symmetric", "hlpng")


def from_pnml(content: bytes) -> dict[str, str]:
    """By id, each rule's definition. Raises RuleError, with a message that does not name the file."""
    nets = _tree(content).findall("net")
    if len(nets) != 1:
        raise RuleError(f"a PNML file must hold one net, and this holds {len(nets)}.")
    (whole,) = nets
    if any(word in whole.get("type", "").lower() for word in _OTHER_TYPES):
        raise RuleError("only a place/transition net can be read, and this is a high-level net.")
    nodes = list(_nodes(whole))
    transitions = [node for node in nodes if node.tag == "transition"]
    ours = f"toolspecific[@tool='{TOOL}']"
    rules = [rule for owner in (*transitions, whole) for rule in owner.findall(f"{ours}/rule")]
    if not rules and whole.find(ours) is None:
        net, places = _net(nodes, [_name(one) for one in transitions])
        marked = {at for at, place in enumerate(places) if _count(place, "initialMarking", 0)}
        return stand_ins(net, [_name(place) for place in places], marked)
    definitions = {rule.get("name", ""): rule.text or "" for rule in rules}
    if len(definitions) < len(rules):
        raise RuleError("two transitions hold the same rule.")
    found = [one.find(f"{ours}/rule") for one in transitions]
    net, _ = _net(nodes, [None if rule is None else rule.get("name") for rule in found])
    if (arcs := whole.find(f"{ours}/arcs")) is not None and arcs.get("digest") != digest_of(net):
        raise RuleError(
            "the net was changed after it was exported, and its rules would not follow the change. "
            "Change their `after`, `before` and `conflicts` instead."
        )
    return definitions


def _tree(content: bytes) -> Element:
    if len(content) > LARGEST:
        raise RuleError(f"a PNML file can have at most {LARGEST // 10**6} MB.")
    builder, parser = TreeBuilder(), expat.ParserCreate(namespace_separator=" ")
    depth = count = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth, count
        depth, count = depth + 1, count + 1
        if depth > _DEEPEST or count > _MOST_ELEMENTS:
            raise RuleError(f"a PNML file can have at most {_MOST_ELEMENTS:,} elements, {_DEEPEST} deep.")
        builder.start(tag.rpartition(" ")[2], attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.rpartition(" ")[2])

    def refuse_doctype(*_: object) -> None:
        raise RuleError("a PNML file cannot have a DOCTYPE, as that could define entities.")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = builder.data, refuse_doctype
    try:
        parser.Parse(content, True)
    except RuleError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise RuleError(f"this cannot be read as XML: {error}.") from None
    if (root := builder.close()).tag != "pnml":
        raise RuleError(f"this is not PNML: it starts with <{clipped(root.tag, 40)}>.")
    return root


def _nodes(parent: Element) -> Iterator[Element]:
    for child in parent:
        yield from _nodes(child) if child.tag == "page" else [child]


def _text(node: Element, label: str) -> str:
    # Older tools write <value>.
    return (node.findtext(f"{label}/text") or node.findtext(f"{label}/value") or "").strip()


def _name(node: Element) -> str:
    return printable(" ".join(_text(node, "name").split())[:80] or node.get("id", "")[:80])


def _count(node: Element, label: str, default: int) -> int:
    text = _text(node, label).removeprefix("Default,") or str(default)
    if text not in ("0", "1") or (default and text == "0"):
        raise RuleError(
            f'the {label} of "{_name(node)}" is {clipped(text, 20)}. A row is one token, so only 1 fits.'
        )
    return int(text)


def _net(nodes: list[Element], names: list[str | None] | list[str]) -> tuple[Net, list[Element]]:
    places = [node for node in nodes if node.tag == "place"]
    place_at = {node.get("id"): at for at, node in enumerate(places)}
    step_at = {node.get("id"): at for at, node in enumerate(one for one in nodes if one.tag == "transition")}
    if len(place_at.keys() | step_at.keys()) < len(places) + len(names):
        raise RuleError("two places or transitions have the same id.")
    stands_for = {node.get("id"): node.get("ref") for node in nodes if node.tag.startswith("reference")}
    sides: list[tuple[set[int], set[int]]] = [(set(), set()) for _ in names]
    for arc in (node for node in nodes if node.tag == "arc"):
        source, target = arc.get("source"), arc.get("target")
        for _ in range(_DEEPEST if stands_for else 0):
            source, target = stands_for.get(source, source), stands_for.get(target, target)
        _count(arc, "inscription", 1)
        kind = (
            next((one.get("value") for one in arc.findall("type")), None)
            or _text(arc, "arctype")
            or arc.get("type")
        )
        if kind not in (None, "normal"):
            raise RuleError(
                f'the arc "{_name(arc)}" is of the type {clipped(kind or "", 20)}, which has no meaning here.'
            )
        if source in place_at and target in step_at:
            sides[step_at[target]][0].add(place_at[source])
        elif source in step_at and target in place_at:
            sides[step_at[source]][1].add(place_at[target])
        else:
            raise RuleError(f'the arc "{_name(arc)}" does not join a place and a transition.')
    net = Net(places=len(places))
    for name, (takes, gives) in zip(names, sides, strict=True):
        net.add(sorted(takes), sorted(gives), name)
    return net, places

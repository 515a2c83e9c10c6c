"""A chain as a picture that needs no script, font file or other program."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from math import ceil

from cleaning.rules.chains.findings import listed
from cleaning.rules.chains.net import choices
from cleaning.rules.drawing.layout import Slot, laid_out
from cleaning.rules.drawing.wording import clipped, printable, skips, verb_of, what_it_does, when_it_applies
from cleaning.rules.model import Chain, Rule

COLOURS = {
    "check": "#1a7f37",
    "set": "#0969da",
    "fix": "#8250df",
    "reject": "#cf222e",
    "lookup": "#9a6700",
    "repeat": "#57606a",
}
_LETTERS, _WIDTH, _LINE, _PAD = 36, 262, 15, 7
_MARGIN, _HEADING, _BETWEEN = 20, 26, 64
# More stages than this do not fit side by side on a screen.
_MOST_ACROSS = 6
_MOST_LOOSE = 4
_CROWDED = 8
_STYLE = (
    "text{font:11px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#1f2328}"
    ".id,.stage{font-weight:bold}.stage{font-size:13px}.note{fill:#59636e}"
    ".box{fill:#fff;stroke:#afb8c1}.branch{stroke:#1f2328;stroke-dasharray:4 3}.band{fill:#f3f5f7}"
    ".link{fill:none;stroke:#6e7781;stroke-opacity:.75;stroke-width:1.2}.verb{text-anchor:end}"
) + "".join(f".{verb}{{fill:{colour}}}" for verb, colour in COLOURS.items())


@dataclass(frozen=True)
class _Entry:
    """A rule's lines within a box. Those in a loop's body are indented."""

    rule: Rule
    notes: tuple[str, ...]
    depth: int

    @property
    def height(self) -> int:
        return _LINE * (2 + len(self.notes)) + _PAD


@dataclass(frozen=True)
class _Box:
    entries: tuple[_Entry, ...]
    is_branch: bool

    @property
    def height(self) -> int:
        return sum(entry.height for entry in self.entries) + _PAD

    def drawn(self, x: float, y: float) -> Iterator[str]:
        style = "box branch" if self.is_branch else "box"
        yield _rect(x, y, _WIDTH, self.height, style)
        for entry in self.entries:
            rule, verb, left = entry.rule, verb_of(entry.rule), x + 14 + 13 * entry.depth
            room, does = _LETTERS - 2 * entry.depth, what_it_does(rule)
            whole = (f"{rule.id} ({rule.layer}) {rule.place}", *entry.notes, f"{verb} {does}")
            yield f"<g><title>{escape(chr(10).join(clipped(line, 500) for line in whole))}</title>"
            yield _rect(left - 9, y + _PAD, 3, entry.height - _PAD, verb)
            y += _LINE + 3
            yield _text(left, y, clipped(rule.id, room - len(verb) - 1), "id")
            yield _text(x + _WIDTH - 8, y, verb, f"verb {verb}")
            for line, style in [*((note, "note") for note in entry.notes), (does, "does")]:
                yield _text(left, y := y + _LINE, clipped(line, room), style)
            yield "</g>"
            y += _PAD - 3


def _rect(x: float, y: float, width: float, height: float, style: str) -> str:
    size = f'width="{width:.0f}" height="{height:.0f}" rx="{min(5, width / 2)}"'
    return f'<rect class="{style}" x="{x:.0f}" y="{y:.0f}" {size}/>'


def _text(x: float, y: float, text: str, style: str) -> str:
    return f'<text class="{style}" x="{x:.0f}" y="{y:.0f}">{escape(printable(text))}</text>'


def _entries(rule: Rule, chain: Chain, depth: int, is_choice: bool = False) -> Iterator[_Entry]:
    notes = [when_it_applies(rule, chain)]
    if not is_choice and (rivals := chain.yields_to.get(rule.id)):
        notes = [notes[0].removeprefix("else").strip(), f"not on the rows of {listed(rivals, 3)}"]
    yield _Entry(rule, tuple(note for note in notes if note), depth)
    if body := chain.loops.get(rule.id):
        yield from (
            entry for stage in body.stages for one in stage for entry in _entries(one, body, depth + 1)
        )


def _boxes(chain: Chain) -> tuple[dict[str, _Box], list[tuple[str, str]]]:
    """Each box by its first rule, and the links. In a crowded stage, rules with the same links share one."""
    rules = {rule.id: rule for stage in chain.stages for rule in stage}
    branches = {name: group for group in choices(chain) for name in group}
    onward, alike = defaultdict(list), defaultdict(list)
    for name, firsts in chain.follows.items():
        for first in firsts:
            onward[first].append(name)
    for at, stage in enumerate(chain.stages):
        for name in (rule.id for rule in stage if rule.id not in branches and len(stage) > _CROWDED):
            if name in chain.follows or name in onward:
                alike[at, chain.follows.get(name), *onward.get(name, ())].append(name)
    groups = (
        {name: [name] for name in rules}
        | {name: group for group in alike.values() for name in group}
        | branches
    )
    boxes = {
        name: _Box(
            tuple(entry for one in group for entry in _entries(rules[one], chain, 0, one in branches)),
            name in branches,
        )
        for name, group in groups.items()
        if name == group[0]
    }
    return boxes, sorted({(groups[first][0], groups[name][0]) for first in onward for name in onward[first]})


def as_svg(chain: Chain) -> str:
    boxes, links = _boxes(chain)
    stages = [[rule.id for rule in stage if rule.id in boxes] for stage in chain.stages]
    linked = {name for link in links for name in link}
    loose = [name for stage in stages[:1] for name in stage if name not in linked]
    loose = loose if loose[_MOST_LOOSE:] else []
    stages = [[name for name in stage if name not in loose] for stage in stages]
    parts, width, y = _graph(stages if any(stages) else [], links, boxes)
    if loose:
        parts.append(
            _text(_MARGIN, y + 16, "Also in stage 1, with no links" if links else "Stage 1", "stage")
        )
        across = max(int((width - _MARGIN) // (_WIDTH + 14)), min(4, ceil(len(loose) / 3)))
        y += _HEADING
        for at in range(0, len(loose), across):
            row = [boxes[name] for name in loose[at : at + across]]
            parts += [part for k, box in enumerate(row) for part in box.drawn(_MARGIN + k * (_WIDTH + 14), y)]
            y += max(box.height for box in row) + 14
        width = max(width, 2 * _MARGIN + across * (_WIDTH + 14) - 14)
    for line in skips(chain) if boxes else ["There are no rules."]:
        parts.append(_text(_MARGIN, y := y + _LINE, clipped(line, int((width - 2 * _MARGIN) / 6.7)), "note"))
    size = f'width="{width:.0f}" height="{y + _MARGIN:.0f}"'
    view = f'viewBox="0 0 {width:.0f} {y + _MARGIN:.0f}"'
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} {view} role="img">',
        f"<title>The chain of rules</title><style>{_STYLE}</style>",
        '<marker id="tip" refX="6" refY="3" markerWidth="6" markerHeight="6" orient="auto">',
        f'<path d="M0 0L6 3L0 6z" fill="#6e7781"/></marker><rect {size} fill="#fff"/>',
        *parts,
        "</svg>",
    ])  # fmt: skip


def _graph(
    stages: Sequence[Sequence[str]], links: Sequence[tuple[str, str]], boxes: dict[str, _Box]
) -> tuple[list[str], float, float]:
    """Its parts, width and height. Stages run from left to right, or downwards if that is narrower."""
    runs_down = len(stages) > max(_MOST_ACROSS, *map(len, stages), 0)
    rows = laid_out(
        [{name: _WIDTH if runs_down else boxes[name].height for name in stage} for stage in stages], links
    )
    offset = _MARGIN + (84 if runs_down else _HEADING)
    across = offset + max((slot.middle + slot.size / 2 for row in rows for slot in row), default=-offset) + 10
    between = _BETWEEN + min(3 * max((sum(len(slot.after) for slot in row) for row in rows), default=0), 90)
    starts, depths = [float(_MARGIN)], []
    for stage in stages:
        depths.append(max(boxes[name].height for name in stage) if runs_down else _WIDTH)
        starts.append(starts[-1] + depths[-1] + between * (0.6 if runs_down else 1))

    def point(along: float, slot: Slot) -> str:
        return (
            f"{offset + slot.middle:.0f} {along:.0f}"
            if runs_down
            else f"{along:.0f} {offset + slot.middle:.0f}"
        )

    bands, lines = [], []
    drawn: list[str] = []
    for at, row in enumerate(rows):
        start, end = starts[at], starts[at] + depths[at]
        x, y, w, h = (
            (10, start - 8, across - 10, depths[at] + 16)
            if runs_down
            else (start - 10, 10, _WIDTH + 20, across - 10)
        )
        bands.append(_rect(x, y, w, h, "band"))
        bands.append(_text(x + 10, y + 22, f"Stage {at + 1}", "stage"))
        for slot in row:
            near = offset + slot.middle - slot.size / 2
            if slot.name:
                drawn += boxes[slot.name].drawn(*((near, start) if runs_down else (start, near)))
            if slot.after:
                lines.append(f'<path class="link" d="M{point(start, slot)}L{point(end, slot)}"/>')
            for later in slot.after:
                half, tip = (end + starts[at + 1]) / 2, ' marker-end="url(#tip)"' if later.name else ""
                bend = f"{point(half, slot)} {point(half, later)} {point(starts[at + 1] - 7, later)}"
                curve = f"M{point(end, slot)}C{bend}"
                lines.append(f'<path class="link" d="{curve}L{point(starts[at + 1], later)}"{tip}/>')
    along = starts[-2] + depths[-1] + _MARGIN if stages else _WIDTH
    width, height = (across + 10, along) if runs_down else (along, across + 10 * bool(stages))
    return bands + lines + drawn, width, height

import json
from itertools import combinations, pairwise
from random import Random
from xml.etree import ElementTree

import pytest

from benchmarks.rules.rule_sets import rule, sound_set
from cleaning.rules.drawing.dot import as_dot
from cleaning.rules.drawing.pnml import as_pnml
from cleaning.rules.drawing.pnml_import import LARGEST, from_pnml
from cleaning.rules.drawing.svg import as_svg
from cleaning.rules.drawing.text import as_text
from cleaning.rules.drawing.wording import as_sql
from cleaning.rules.errors import RuleError
from cleaning.rules.expressions.sql import parse
from cleaning.rules.soundness import judge

RULES = [
    rule("plausible", check="t between -50 and 60"),
    rule("wider", check="t < 99"),
    rule("hot", when="t > 30", set={"band": "'hot'"}, after=["plausible"], conflicts=["mild"]),
    rule("mild", set={"band": "'温和'"}),
    rule("wrap", repeat=["turn"]),
    rule("turn", when="angle >= 360", set={"angle": "angle - 360"}),
]
DEFINITIONS = {one.id: json.dumps({"id": one.id, "about": "<&> ]]> 温"}) for one in RULES}


def test_text():
    assert as_text(judge(RULES).chain).splitlines() == [
        "Stage 1: 2 rules in one pass",
        "  plausible  check t between -50 and 60",
        "  wrap       repeat until nothing changes, at most 10 times",
        "    | Step 1",
        "    |   turn  set angle = angle - 360",
        "    |         when angle >= 360",
        "Stage 2: 2 rules in one pass",
        "  hot        set band = 'hot'",
        "             when t > 30",
        "             after plausible",
        "  mild       set band = '温和'",
        "             not on the rows of hot",
        "wider is skipped: plausible does its work.",
    ]


@pytest.mark.parametrize(
    "text", ["a - (b - c) * -d > 1", "not (a = 1 or b is null) and \"c d\" in ('it''s', null)"]
)
def test_an_expression_is_shown_as_it_was_meant(text):
    assert as_sql(parse(text)) == text


@pytest.mark.parametrize("size", [0, 5, 60, "sequence"])
def test_the_picture_has_every_rule_and_no_boxes_overlap(size):
    sequence = [rule(f"r{at}", set={"t": "t + 1"}, after=[f"r{at - 1}"][:at]) for at in range(9)]
    rules = sequence + RULES if size == "sequence" else sound_set(Random(5), size)
    picture = ElementTree.fromstring(as_svg(chain := judge(rules).chain))
    shown = {one.text for one in picture.iterfind(".//*[@class='id']")}
    assert shown == {one.id for one in rules} - chain.skipped.keys()
    rects = [one for one in picture.iterfind("{*}rect") if "box" in one.get("class", "")]
    boxes = [[float(one.get(key)) for key in ("x", "y", "width", "height")] for one in rects]
    for x, y, w, h in boxes:
        assert 0 < x < x + w < float(picture.get("width"))
        assert 0 < y < y + h < float(picture.get("height"))
    for (x, y, w, h), (x2, y2, w2, h2) in combinations(boxes, 2):
        assert x + w <= x2 or x2 + w2 <= x or y + h <= y2 or y2 + h2 <= y


def test_a_users_text_stays_text():
    chain = judge([rule('<b>"a\\', check="s = '</text><script>\x1b[2J'")]).chain
    picture = ElementTree.fromstring(as_svg(chain))
    assert picture.find(".//{*}script") is None
    assert picture.find(".//*[@class='id']").text == '<b>"a\\'
    assert '"<b>\\"a\\\\" [label=' in as_dot(chain)
    assert "\x1b" not in as_text(chain) + as_dot(chain)


def test_an_export_is_a_plain_net_that_gives_its_rules_back():
    exported = as_pnml(judge(RULES).chain, DEFINITIONS)
    assert from_pnml(exported.encode()) == DEFINITIONS
    root = ElementTree.fromstring(exported)
    assert root.find("{*}net").get("type") == "http://www.pnml.org/version-2009/grammar/ptnet"
    tags = {one.get("id"): one.tag.rpartition("}")[2] for one in root.iterfind(".//*[@id]")}
    for arc in root.iterfind(".//{*}arc"):
        assert {tags[arc.get("source")], tags[arc.get("target")]} == {"place", "transition"}


def test_an_export_may_be_rearranged_but_not_rewired():
    root = ElementTree.fromstring(as_pnml(judge(RULES).chain, DEFINITIONS))
    page = root.find(".//{*}page")
    page[:] = page[::-1]
    assert from_pnml(ElementTree.tostring(root)) == DEFINITIONS
    page.remove(page.find("{*}arc"))
    with pytest.raises(RuleError, match="changed after it was exported"):
        from_pnml(ElementTree.tostring(root))


def foreign(paths, more=""):
    """Small letters are places, of which s has a token, and capitals are transitions."""
    token = "<initialMarking><text>1</text></initialMarking>"
    names = sorted(set(paths) - {" "})
    nodes = [
        f'<transition id="{one}"/>' if one.isupper() else f'<place id="{one}">{token * (one == "s")}</place>'
        for one in names
    ]
    arcs = [
        f'<arc id="{a}{b}" source="{a}" target="{b}"/>' for path in paths.split() for a, b in pairwise(path)
    ]
    return f'<pnml><net id="n"><page id="page">{"".join(nodes + arcs)}{more}</page></net></pnml>'.encode()


def verdict_on(content):
    return judge([rule(**json.loads(one)) for one in from_pnml(content).values()])


def test_a_foreign_net_gives_its_order_and_branches():
    chain = verdict_on(foreign("sApBqDe pCq ArEtD")).chain
    assert [[one.id for one in stage] for stage in chain.stages] == [["A"], ["E", "B", "C"], ["D"]]
    assert chain.yields_to == {"C": ("B",)}


def test_a_foreign_net_that_waits_in_a_circle_is_a_deadlock():
    (finding,) = verdict_on(foreign("sApBqA Be")).findings
    assert (finding.kind, [one.id for one in finding.rules]) == ("deadlock", ["A", "B"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (foreign("sApCe sBqC"), "can deadlock"),
        (foreign("sApBqCp qDe"), "nothing bounds it"),
        (foreign("sApBe qB"), "never gets a token"),
        (foreign("sApBr AqCrDe"), "two tokens"),
        (foreign("sAe", '<arc id="x" source="s" target="e"/>'), "does not join"),
        (
            foreign(
                "sAe", '<arc id="x" source="s" target="A"><inscription><text>2</text></inscription></arc>'
            ),
            "only 1",
        ),
        (foreign("sAe", '<arc id="x" source="e" target="A"><type value="inhibitor"/></arc>'), "inhibitor"),
        (foreign("sAe", '<place id="A"/>'), "same id"),
        (b'<!DOCTYPE pnml [<!ENTITY a "b">]><pnml>&a;</pnml>', "DOCTYPE"),
        ('<!DOCTYPE pnml [<!ENTITY a "b">]><pnml/>'.encode("utf-16"), "DOCTYPE"),
        (b'<?xml version="1.0" encoding="nothing"?><pnml/>', "as XML"),
        (b"<pnml>" + b"<page>" * 99, "50 deep"),
        (b"<svg/>", "not PNML"),
        (b"<pnml/>", "one net"),
        (b"", "as XML"),
    ],
    ids=lambda one: one if isinstance(one, str) else "",
)
def test_what_cannot_be_a_chain_is_refused_with_its_cause(content, cause):
    with pytest.raises(RuleError, match=cause):
        from_pnml(content)


def test_too_large_a_file_is_refused():
    with pytest.raises(RuleError, match="at most 20 MB"):
        from_pnml(bytes(LARGEST + 1))

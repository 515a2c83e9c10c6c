"""Rule sets that are sound by the way they are built, and faults to plant in them."""

from dataclasses import replace
from random import Random

from cleaning.rules.expressions.sql import parse
from cleaning.rules.model import Check, Lookup, Reject, Repeat, Rule, Set


def rule(id, *, when=None, check=None, empty=(), set=None, reject=None, repeat=None, until=None, **more):
    """A rule, much as a file writes it."""
    if check is not None:
        action = Check(parse(check), tuple(empty))
    elif set is not None:
        action = Set({name: parse(value) for name, value in set.items()})
    elif reject is not None:
        action = Reject(parse(reject))
    elif repeat is not None:
        action = Repeat(tuple(repeat), until and parse(f"not ({until})"), 10)
    else:
        action = more.pop("action")
    lists = {key: tuple(value) for key, value in more.items() if key != "layer"}
    return Rule(id, action, when and parse(when), place=f"{id}.yml:1", **more | lists)


def sound_set(random: Random, size: int) -> list[Rule]:
    """Data flows only from lower to higher columns, and one hidden row passes all the checks."""
    width = max(4, size // random.choice((2, 4, 8)))
    hidden = [random.randint(-50, 50) for _ in range(width)]
    rules, at_level = [], []

    def add(level, **keys):
        rules.append(rule(f"r{random.randrange(10**6)}_{len(rules)}", **keys))
        at_level.append(level)
        return rules[-1].id

    def guard():
        return random.choice(
            (
                f"device = 'd{random.randrange(9)}'",
                f"site like 's{random.randrange(9)}%'",
                f"load > {random.randrange(90)}",
                f"time >= '20{random.randint(10, 30)}-01-01'",
                None,
                None,
            )
        )

    for at in random.sample(range(1, width), min(width - 1, size // 6)):
        name, source = f"c{at}", f"c{random.randrange(at)}"
        shape, last = random.randrange(6), []
        for k in range(random.randint(1, 4) if shape < 4 else 0):
            value = {name: random.choice((f"{name} * 2 + {k}", f"{source} - {k}", f"coalesce({name}, {k})"))}
            if shape == 0:
                last = [add(2 * at + k / 9, when=guard(), set=value, after=last)]
            elif shape == 1:
                add(2 * at, when=f"device in ('d{k}', 'e{k}')", set={name: f"{name} + {k}"})
            elif shape == 2:
                add(2 * at, when=f"{source} >= {k} and {source} < {k + 1}", set={name: str(k)})
            else:
                last = [*last, add(2 * at, when=f"{source} > {k}", set={name: str(k)}, conflicts=last)]
        if shape == 4:
            add(2 * at, repeat=[add(None, set={name: f"{name} - 360"})], until=f"{name} < 360")
        elif shape == 5:
            add(2 * at, action=Lookup("devices", {"device": "id"}, "fill", {name: "value"}))
    while len(rules) < size:
        one, other = sorted(random.sample(range(width), 2))
        low, high = hidden[other] - random.randint(1, 99), hidden[other] + random.randint(1, 99)
        gap = hidden[other] - hidden[one]
        condition = random.choice(
            (
                f"c{other} between {low} and {high}",
                f"c{other} is null or c{other} > {low}",
                f"c{other} - c{one} <= {gap + 3}",
                f"c{one} {'<=' if gap >= 0 else '>'} c{other}",
                f"abs(c{other}) < {abs(low) + abs(high)}",
            )
        )
        earlier = [
            r.id for r, level in zip(rules, at_level, strict=True) if level is not None and level <= 2 * other
        ]
        after = random.sample(earlier, 1) if earlier and random.random() < 0.3 else []
        if random.random() < 0.1:
            add(0, reject=f"quality = 'bad{len(rules)}'")
        else:
            add(2 * other + 1, when=guard(), check=condition, after=after)
    return rules


def faults(random: Random, rules: list[Rule]) -> dict[str, tuple[str, list[Rule]]]:
    """By name, the kind of finding that is due, and rules to add, which use the set's columns and rules."""
    numbers = sorted({name for one in rules for name in one.reads | one.writes if name[0] == "c"})
    a, b, c = random.sample([*numbers, "x", "y"], 3)
    n, length, host = random.randint(-99, 99), random.randint(2, 6), random.choice(rules)
    inner = {name for one in rules if isinstance(one.action, Repeat) for name in one.action.rules}
    outer = random.choice([one for one in rules if one.id not in inner])
    over = random.choice(
        (
            (f"{a} > {n}", f"{a} <= {n + 0.5}"),
            ("tag like 'ab%'", "tag like '%yz'"),
            ("tag in ('p', 'q')", "tag <> 'p'"),
            ("seen < '2021-01-02'", "seen > '2021-01-01'"),
            (f"{a} is null", None),
        )
    )
    never = random.choice(
        (
            f"{a} > {n} and {a} < {n}",
            "tag like 'a%b' and tag not like '%b'",
            f"{a} = null",
            "tag in ('p', 'q') and tag like 'r%'",
            f"{a} + {b} > 9 and {a} < 4 and {b} < 5",
            f"abs({a}) < 0",
        )
    )
    writes = {"new": "1"}
    return {
        "cycle of after": (
            "deadlock",
            [rule(f"p{k}", check="true", after=[f"p{(k + 1) % length}"]) for k in range(length)],
        ),
        "cycle through a rule of the set": (
            "deadlock",
            [rule("p0", check="true", after=[outer.id], before=[outer.id])],
        ),
        "cycle of data flow": (
            "deadlock",
            [rule(f"p{k}", set={f"n{k}": f"n{(k + 1) % length} + {a}"}) for k in range(length)],
        ),
        "values that feed each other": (
            "deadlock",
            [
                rule(f"p{k}", when=f"tag = 'v{k}'", set={"tag": f"'v{(k + 1) % length}'"})
                for k in range(length)
            ],
        ),
        "ruled out by a constant": (
            "dead",
            [rule("p0", set={"z": str(n)}), rule("p1", when=f"z > {n} and {a} > 0", set=writes)],
        ),
        "follows its rival": (
            "unreachable",
            [rule("p0", when=f"{a} > 0", set=writes, after=[outer.id], conflicts=[outer.id])],
        ),
        "when never holds": ("dead", [rule("p0", when=never, set=writes)]),
        "rejected before": (
            "dead",
            [
                rule("p0", reject=f"{a} > {n}"),
                rule("p1", reject=f"{b} > {n}"),
                rule("p2", when=f"{a} + {b} > {2 * n}", set=writes, after=["p0", "p1"]),
            ],
        ),
        "taken by a branch": (
            "dead",
            [
                rule("p0", when=f"{a} > {n}", set=writes),
                rule("p1", when=f"{n} < {a}", set={"new": "2"}, conflicts=["p0"]),
            ],
        ),
        "unknown rule": (
            "unknown",
            [rule("p0", check="true", **{random.choice(("after", "before", "conflicts")): [host.id + "x"]})],
        ),
        "duplicate id": ("duplicate", [replace(rule("p0", check="true"), id=host.id)]),
        "redefined": ("layers", [replace(rule("p0", check="true", layer="field"), id=host.id)]),
        "lower names higher": ("layers", [rule("p0", check="true", layer="general", before=[host.id])]),
        "different values": (
            "collision",
            [rule("p0", when=over[0], set=writes), rule("p1", when=over[1], set={"new": f"{c} + 1"})],
        ),
        "two checks": ("contradiction", [rule("p0", check=f"{a} > {n}"), rule("p1", check=f"{a} < {n}")]),
        "guarded checks": (
            "contradiction",
            [
                rule("p0", when=" and ".join(filter(None, over)), check=f"z > {n} + {c}"),
                rule("p1", when=over[1], check=f"z <= {n} + {c}"),
            ],
        ),
        "ring of checks": (
            "contradiction",
            [
                rule("p0", check=f"{a} < {b}"),
                rule("p1", when="device = 'd1'", check=f"{b} < {c}"),
                rule("p2", check=f"{c} < {a}"),
            ],
        ),
    }


def is_found(verdict, kind: str, planted: list[Rule]) -> bool:
    """The finding must blame a planted rule, and no more rules than the fault was made with."""
    most = len(planted) + (kind in ("deadlock", "unreachable", "duplicate", "layers"))
    return verdict.chain is None and any(
        one.kind == kind
        and one.is_error
        and len(one.rules) <= most
        and any(it in planted for it in one.rules)
        for one in verdict.findings
    )


def shapes(count: int) -> dict[str, list[Rule]]:
    """Sound sets that are hard in different ways."""
    ks, half = range(count), range(count // 2)
    return {
        "mixed": sound_set(Random(1), count),
        "independent checks": [rule(f"r{k}", check=f"c{k} between 0 and {k + 1}") for k in ks],
        "one sequence on one column": [
            rule(f"r{k}", when=f"t > {k}", set={"t": "t - 1"}, after=[f"r{k - 1}"][:k]) for k in ks
        ],
        "overlapping checks on three columns": [
            rule(f"r{k}", check=f"c{k % 3} - c{(k + 1) % 3} between {-k - 1} and {count - k}") for k in ks
        ],
        "nested limits on one column": [rule(f"r{k}", check=f"t < {k * 37 % count}") for k in ks],
        "a range for each device": [
            rule(f"r{k}", when=f"device = 'd{k}'", check=f"t between {k} and {k}.5") for k in ks
        ],
        "two linked ranges for each device": [
            rule(
                f"r{k}",
                when=f"device = 'd{k // 2}'",
                check=f"t between {k} and {k}.5" if k % 2 else f"h - t between {k} and {k}.5",
            )
            for k in ks
        ],
        "a range for each range of another column": [
            rule(f"r{k}", when=f"load >= {k} and load < {k + 1}", check=f"t between {k} and {k}.5")
            for k in ks
        ],
        "a calibration for each device": [
            rule(f"r{k}", when=f"device = 'd{k}'", set={"t": f"t * 1.{k} + {k}"}) for k in ks
        ],
        "a new name for each value": [rule(f"r{k}", when=f"s = 'v{k}'", set={"s": f"'w{k}'"}) for k in ks],
        "each value feeds the next": [
            rule(f"r{k}", when=f"s = 'v{k}'", set={"s": f"'v{k + 1}'"}) for k in ks
        ],
        "a limit for each device": [
            rule(f"r{k}", when=f"device = 'd{k}' and t > {k}", set={"t": f"t / 2 - {k}"}) for k in ks
        ],
        "a band for each range": [
            rule(f"r{k}", when=f"t >= {k} and t < {k + 1}", set={"band": f"'b{k}'"}) for k in ks
        ],
        "a site for each LIKE": [
            rule(f"r{k}", when=f"device like 'd{k}-%'", set={"site": f"'s{k}'"}) for k in ks
        ],
        "one branch of nested limits": [
            rule(f"r{k}", when=f"t > {k}", set={"band": str(k)}, conflicts=[f"r{j}" for j in range(k)])
            for k in ks
        ],
        "rejects, then rules that read": [
            rule(f"x{k}", reject=f"t between {k} and {k}.5", after=[f"x{k - 1}"][:k]) for k in half
        ]
        + [rule(f"r{k}", when=f"t > {k}", set={f"c{k}": "1"}, after=[f"x{half[-1]}"]) for k in half],
    }

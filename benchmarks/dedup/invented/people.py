"""People, as registers list them."""

from collections.abc import Iterator
from random import Random

from invented.typos import typo
from invented.words import Row, known_names, some_name, term

_LAYOUTS = (
    "first last number street building town postcode state born card",
    "first last born town email",
    "first last born town postcode sex job",
    "first last town postcode",
    "name email phone town",
    "name street town born",
)


def _person(rng: Random) -> Row:
    first, last, town = (
        known_names()[start + int(count * rng.random() ** 3)]
        for start, count in ((0, 900), (900, 9000), (3000, 1500))
    )
    box = rng.choice([f"{first}.{last}", f"{first[0]}{last}{rng.randrange(99)}", f"{last}{first[0]}"])
    return {
        "first": first,
        "last": last,
        "name": f"{first} {last}",
        "number": str(int(300 ** rng.random())),
        "street": f"{some_name(rng)} {rng.choice(['Street', 'Road', 'Place', 'Crescent'])}",
        "building": f"{some_name(rng)} {rng.choice(['', 'Court', 'Farm'])}".strip() * (rng.random() < 0.8),
        "town": town,
        "postcode": f"{town[:2].upper()}{rng.randint(1, 9)} {rng.randrange(400)}",
        "state": town[0] * (1 + len(town) % 2) if town < "F" else "N",
        "born": f"{rng.randint(1930, 2005)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
        "card": str(rng.randrange(10**6, 10**7)),
        "email": f"{box}@{some_name(rng)}.example".lower(),
        "phone": f"0{rng.randrange(10**8, 10**9)}",
        "sex": "fm"[len(first) % 2],
        "job": term(rng),
    }


def people(rng: Random) -> Iterator[Row]:
    """In some tables, relatives share a name and a home."""
    layout, relatives = rng.choice(_LAYOUTS).split(), rng.choice([0, 0, 0.03, 0.15])
    person = _person(rng)
    while True:
        home = {
            name: person[name]
            for name in ("last", "number", "street", "building", "town", "postcode", "state")
        }
        person = _person(rng)
        if rng.random() < relatives:
            person |= home | {"name": f"{person['first']} {home['last']}"}
        yield {name: person[name] for name in layout}


def reregistered(rng: Random, row: Row, harm: float) -> Row:
    """The same person as another clerk has it. A value may be wholly different, or in the wrong place."""
    copy, other, names = dict(row), _person(rng), list(row)
    for name, text in row.items():
        if rng.random() < harm:
            twice = typo(rng, typo(rng, text, digits=True), digits=True)
            slips = [typo(rng, text, digits=True) for _ in range(4)]
            near = text[:-2] + other[name][-2:]
            copy[name] = rng.choice([*slips, twice, "", "", "", other[name], near, text.replace(" ", "")])
    if rng.random() < harm / 3:
        first, second = names[(at := rng.choice([0, rng.randrange(len(names) - 1)])) : at + 2]
        copy[first], copy[second] = copy[second], copy[first]
    return copy


def ancestors(rng: Random) -> Iterator[Row]:
    """Many have a common name, and only the year of their birth is known."""
    while True:
        person = _person(rng)
        person["first"] = known_names()[int(300 ** rng.random())]
        person["born"] = person["born"][:4] + "-01-01" if rng.random() < 0.4 else person["born"]
        yield {name: person[name] for name in _LAYOUTS[2].split()}


def remembered(rng: Random, row: Row, harm: float) -> Row:
    """The same person in an archive with many gaps, perhaps under another name."""
    copy, other = reregistered(rng, row, harm / 2), next(ancestors(rng))
    copy |= {name: other[name] for name in ("first", "last") if rng.random() < harm / 3}
    return copy | {name: "" for name in list(row)[1:] if rng.random() < harm / 2}


def voters(rng: Random) -> Iterator[Row]:
    """No field says much, and only all together tell two people apart."""
    layout = rng.choice(
        ["year month day", "year month day", "born", "town", "town year", "town postcode"]
    ).split()
    common = rng.choice([150, 400, 1500])
    while True:
        first, last = (known_names()[start + int(common * rng.random() ** 2)] for start in (0, 2000))
        person = _person(rng)
        person |= zip(("year", "month", "day"), person["born"].replace("-0", "-").split("-"), strict=True)
        yield {"first": first, "last": last} | {name: person[name] for name in layout}


def misspelt(rng: Random, row: Row, harm: float) -> Row:
    copy = dict(row)
    for name in rng.sample(list(row), 1 + (rng.random() < harm)):
        text = row[name]
        is_short = text.isdigit() and len(text) < 3
        wrong = text[:-1] + str(rng.randrange(10)) if is_short else typo(rng, text, digits=True)
        copy[name] = "" if rng.random() < harm / 3 else wrong
    return copy

"""Institutes, firms and restaurants."""

from collections.abc import Iterator
from random import Random

from invented.typos import abbreviated, lightly
from invented.words import Row, known_names, some_name, term, terms

_SUBJECTS = "Physics,Chemistry,Computer Science,Biology,Medicine,Geology,Mathematics,Economics".split(",")
_WAYS = ["Street", "Road", "Avenue"]


def affiliations(rng: Random) -> Iterator[Row]:
    while True:
        stem, city = some_name(rng), known_names()[rng.randrange(400)]
        forms = [
            "University of {}",
            "{} University",
            "{} Institute of Technology",
            "{} Research Center",
            "{} Corporation",
        ]
        body = rng.choice(forms).format(stem + rng.choice(["", " " + some_name(rng)]))
        yield {"name": f"{body}, {city}, {known_names()[len(city)]}"}


def resigned(rng: Random, row: Row, harm: float) -> Row:
    """The same body as another author writes it."""
    body, city, country = row["name"].split(", ")
    unit = f"{rng.choice(['Department of', 'School of', 'Dept.'])} {rng.choice(_SUBJECTS[:3])}"
    extras = [(unit, 0.35), (body, 1), (f"{len(body) * 7} {city} Road", 0.1), (city, 0.6), (country, 0.5)]
    return lightly(rng, {"name": ", ".join(part for part, chance in extras if rng.random() < chance)}, harm)


def organisations(rng: Random) -> Iterator[Row]:
    while True:
        city, stem = known_names()[rng.randrange(150)], some_name(rng)
        kind = rng.choice(
            ["University", "Institute of Technology", "Company Limited", "Corporation", "Laboratory"]
        )
        for branch in rng.sample(_SUBJECTS, rng.choice([1, 1, 1, 2, 3])):
            yield {
                "name": f"{stem} {branch} {kind}"
                if rng.random() < 0.5
                else f"{stem} and {some_name(rng)} {kind}",
                "address": f"{rng.randint(1, 400)} {some_name(rng)} {rng.choice(_WAYS)}",
                "city": city,
                "phone": f"{len(city) * 37}-{rng.randint(200, 999)}-{rng.randrange(10**4):04}",
            }


def eateries(rng: Random) -> Iterator[Row]:
    """Some share a hotel's address and telephone, and some are branches of one name."""
    streets, name = [some_name(rng) for _ in range(150)], ""
    in_hotels = rng.choice([40, 100])
    while True:
        city = rng.randrange(6)
        house = {
            "address": f"{rng.randint(1, 3000)} {rng.choice(streets)} {rng.choice(_WAYS)}",
            "phone": f"{210 + 97 * city}-{rng.randint(200, 999)}-{rng.randrange(10**4):04}",
            "city": known_names()[city],
        }
        count, hotel = rng.choice([1] * in_hotels + [2, 3, 5]), rng.choice(["", " ".join(terms(rng, 2, 2))])
        for _ in range(count):
            kind = rng.choice(["", "", "", "", " Cafe", " Grill", " House", " Restaurant"])
            own = f"{hotel * (count > 1)} {some_name(rng)} {term(rng) * (rng.random() < 0.5)}".strip()
            name = name if name and count == 1 and rng.random() < 0.02 else own.title() + kind
            line = {"phone": house["phone"][:-2] + str(rng.randint(10, 99))} if rng.random() < 0.3 else {}
            yield {"name": name, **house, **line, "food": known_names()[20 + int(30 ** rng.random())]}


def reviewed(rng: Random, row: Row, harm: float) -> Row:
    """The same restaurant in another guide."""
    habits = {
        "name": rng.choice([f"The {row['name']}", f"{row['name']} ({row['city']})", row["name"].split()[0]]),
        "address": rng.choice(
            [f"{row['address']} near {some_name(rng)} Street", abbreviated(rng, row["address"])]
        ),
        "phone": row["phone"][: -4 if rng.random() < 0.3 else None].ljust(12, "0").replace("-", "/", 1),
        "city": rng.choice([f"{row['city']} City", known_names()[6 + rng.randrange(14)]]),
        "food": rng.choice([f"{row['food']} (new)", known_names()[20 + rng.randrange(30)]]),
    }
    if rng.random() < harm / 4:
        habits["address"] = f"{rng.randint(1, 900)} {some_name(rng)} Street"
    odds = {"name": harm, "phone": harm}
    return row | {name: text for name, text in habits.items() if rng.random() < odds.get(name, 2 * harm)}

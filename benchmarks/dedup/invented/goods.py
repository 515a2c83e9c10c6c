"""Products and devices."""

from collections.abc import Iterator
from random import Random

from invented.words import Row, known_names, some_name, some_words, term, terms

_GOODS = (
    "Camera,LCD TV,Router,Headphones,Microwave Oven,Printer,Speaker System,Dishwasher,Hard Drive,Lens".split(
        ","
    )
)


_COLOURS = "Black,White,Silver,Red,Blue,Stainless Steel".split(",")
_MARKS = (
    ["Pro", "Home", "Deluxe", "Mini", "Plus", "Upgrade", "2 Pack"],
    _COLOURS,
    [f"{version}.0" for version in range(1, 9)],
    [f"{2**power}GB" for power in range(7)],
)


def products(rng: Random) -> Iterator[Row]:
    while True:
        brand, goods, blurb = (
            known_names()[100 + rng.randrange(40)],
            rng.choice(_GOODS),
            some_words(rng, rng.randint(8, 50)),
        )
        line, series = "".join(rng.choices("ABCDKLMPRSTVWX", k=3)), some_name(rng)
        for number in rng.sample(range(10, 990, 5), rng.choice([1, 1, 2, 3, 5])):
            for colour in rng.sample(_COLOURS, rng.choice([1, 1, 1, 2])):
                model = f"{line}-{number}{colour[0]}{colour[-1].upper()}"
                yield {
                    "name": f"{brand} {series} {colour} {goods} {model}",
                    "description": f"{blurb} {some_words(rng, 4)} {colour} finish",
                    "price": f"{rng.lognormvariate(5, 1):.2f}",
                }


def relisted(rng: Random, row: Row, harm: float) -> Row:
    """The same product in another shop."""
    brand, *words, model = row["name"].split()
    words = [word for word in words if rng.random() > harm] + some_words(rng, rng.randint(0, 3)).split()
    spellings = [model, model.replace("-", ""), model.replace("-", " "), model[:-2] + "/" + model[-2:]]
    words.insert(rng.choice([0, len(words)]), rng.choice(spellings) if rng.random() > harm / 3 else "")
    told = " ".join(word for word in row["description"].split() if rng.random() < 0.2)
    return {
        "name": " ".join([brand, *words]),
        "description": rng.choice(["", f"{told} {some_words(rng, 6)}", row["description"][:60]]),
        "price": rng.choice(["", f"{float(row['price']) * rng.uniform(0.75, 1.2):.2f}"]),
    }


def devices(rng: Random) -> Iterator[Row]:
    number = 0
    while True:
        site, model = (
            f"{some_name(rng)} {rng.choice(['Farm', 'Plant', 'Depot'])}",
            rng.choice(["DHT22", "BME280", "SDS011"]),
        )
        owner = f"{some_name(rng)} {some_name(rng)}"
        for _ in range(rng.randint(1, 9)):
            yield {
                "device": f"sensor-{(number := number + 1):04}",
                "model": model,
                "site": site,
                "owner": owner,
            }


def wares(rng: Random) -> Iterator[Row]:
    """Products of many kinds. Within a line, only an edition, a size or a colour may tell two apart."""
    with_codes, sorts = (
        rng.choice([0.1, 0.6, 0.95]),
        [(terms(rng, 1, 4), terms(rng, 10, 40)) for _ in range(120)],
    )
    while True:
        brand, (sort, features) = (
            known_names()[200 + int(150 ** rng.random())],
            sorts[int(120 ** rng.random()) - 1],
        )
        line, price = terms(rng, 0, 3) + sort, rng.lognormvariate(4, 1)
        blurb = [word for word in features if rng.random() < 0.6] + terms(rng, 0, 30)
        has_code, alike = rng.random() < with_codes, rng.choice([0.75, 0.9, 1, 1])
        marks = rng.sample(rng.choice(_MARKS), rng.choice([1, 1, 1, 1, 2, 2, 3, 4]))
        for mark, code in zip(marks, _codes(rng, marks), strict=True):
            words = [word if rng.random() < alike else term(rng) for word in line]
            name = f"{brand} {' '.join(words).title()} {mark}{f' - {code}' * has_code}"
            told = [word if rng.random() < alike else term(rng) for word in blurb]
            yield {
                "name": name,
                "description": " ".join([name] * (with_codes > 0.9) + told),
                **({"maker": brand} if with_codes < 0.9 else {}),
                "price": f"{price * rng.choice([1, rng.uniform(0.6, 1.6)]):.2f}"
                if rng.random() < 0.6
                else "",
            }


def _codes(rng: Random, marks: list[str]) -> list[str]:
    letters = "".join(rng.choices("ABCDEFGHKLMNPRSTVWX", k=rng.randint(0, 4)))
    stem, number = letters + rng.choice(["", "-"]) * bool(letters), rng.randrange(10 ** (7 - len(letters)))
    by_ending = [f"{stem}{number}{ending}" for ending in rng.sample(["", "B", "R", "WH", "SL"], len(marks))]
    by_number = [f"{stem}{number + step}" for step in rng.sample([0, 1, 2, 10, 100, 1000], len(marks))]
    return rng.choice([by_ending, by_number])


def resold(rng: Random, row: Row, harm: float) -> Row:
    """The same ware as another seller words it."""
    title, _, code = row["name"].partition(" - ")
    brand, *words, mark = title.split()
    # A seller words a whole line alike, so that its own listings are closer than the true copies are.
    habits = rng if rng.random() < 0.4 else Random(f"{brand} {words[-1:]}")
    lost = 1.5 * harm if code else harm / 2
    words = [word for word in words if habits.random() > lost] + terms(habits, 0, int(25 * lost / 2))
    if habits.random() < harm:
        habits.shuffle(words)
    cut = rng.randrange(len(code) + 1)
    code = rng.choice(
        [code, code, code.replace("-", ""), f"{code[:cut]}-{code[cut:]}", code, code.rstrip("BWH"), ""]
    )
    words.insert(rng.choice([0, len(words)]), code)
    told = [word for word in row["description"].split() if rng.random() < 0.1] + terms(habits, 1, 14)
    return row | {
        "name": " ".join([brand] * (rng.random() > harm / 3) + words + [mark] * (rng.random() > harm / 2)),
        "description": rng.choice(["", " ".join(told), " ".join(told[-3:])]),
        **({"maker": rng.choice(["", "", brand, f"{brand} Inc"])} if "maker" in row else {}),
        "price": row["price"] and rng.choice(["", f"{float(row['price']) * rng.uniform(0.7, 1.2):.2f}"]),
    }

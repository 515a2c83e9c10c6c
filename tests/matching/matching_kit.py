"""Invented shops, and the mistakes of someone who types them in again."""

import json
from random import Random

import polars as pl

_SYLLABLES = [c + v for c in "bcdfghklmnprstvwz" for v in ("a", "e", "i", "o", "u", "an", "or", "el")]
_TRADES = ("Bakery", "Hardware", "Books", "Garage", "Pharmacy", "Florist")


def word(rng, syllables=3):
    return "".join(rng.choices(_SYLLABLES, k=syllables))


def mistyped(rng, text):
    at = rng.choice([at for at, letter in enumerate(text) if letter.isalpha()])
    return text[:at] + rng.choice(["", "x", text[at] * 2]) + text[at + 1 :]


def shops(count, copied=0.25, seed=0):
    """Return rows in random order, with an `id`. Each has the number of its shop in `truth`."""
    rng = Random(seed)
    cities, rows = [word(rng).title() for _ in range(15)], []
    for number in range(count):
        shop = {
            "name": f"{word(rng)} {word(rng, 2)} {rng.choice(_TRADES)}".title(),
            "street": f"{rng.randint(1, 300)} {word(rng).title()} Road",
            "city": rng.choice(cities),
            "phone": f"{rng.randint(200, 999)}-{rng.randrange(10**4):04}",
            "truth": number,
        }
        rows.append(shop)
        if rng.random() < copied:
            field = rng.choice(["name", "street"])
            rows.append(shop | {field: mistyped(rng, shop[field])} | rng.choice([{}, {"phone": None}]))
    rng.shuffle(rows)
    return pl.DataFrame(rows).with_row_index("id", 1)


def groups_of(names, labels):
    """Return the groups as a set of sets, so that two clusterings compare whatever their labels."""
    groups = {}
    for name, label in zip(names, labels, strict=True):
        groups.setdefault(label, set()).add(name)
    return set(map(frozenset, groups.values()))


def page(rows):
    return json.dumps(rows.drop("truth", strict=False).to_dicts() if isinstance(rows, pl.DataFrame) else rows)

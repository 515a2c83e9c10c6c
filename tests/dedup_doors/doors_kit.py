"""A small table with known duplicates, and a way to run the command without starting a process."""

import csv
import random
from io import StringIO
from pathlib import Path

import polars as pl

_SYLLABLES = ["ka", "lo", "mi", "ren", "tas", "vu", "bor", "ne", "shi", "dal", "pe", "gru", "zo", "fin", "ha"]
PEOPLE, COPIES = 60, 12


def people():
    """Rows 1 to 60 are different people. Row 100 + n is row n retyped, and without its phone."""
    dice = random.Random(7)

    def word():
        return "".join(dice.choices(_SYLLABLES, k=3)).title()

    rows = [
        {
            "id": str(number),
            "name": f"{word()} {word()}",
            "street": f"{dice.randint(1, 99)} {word()} Road",
            "city": word(),
            "phone": f"0{dice.randint(10**8, 10**9 - 1)}",
        }
        for number in range(1, PEOPLE + 1)
    ]
    copies = [
        row | {"id": str(100 + int(row["id"])), "name": row["name"].upper()[:-1], "phone": None}
        for row in rows[:COPIES]
    ]
    return pl.DataFrame(rows + copies)


def lines(path):
    return list(csv.DictReader(StringIO(Path(path).read_text(), newline="")))


def clusters(path):
    return {line["id"]: line["cluster"] for line in lines(path)}

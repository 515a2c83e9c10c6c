"""Names and words, from the two catalogues."""

import lzma
from collections.abc import Callable, Iterator
from functools import cache
from random import Random

import polars as pl
from labelled import SHARED

Row = dict[str, str]


Things = Callable[[Random], Iterator[Row]]


_COMMON = """
    the of and a to in is it for on with this that was my at not but very after again when from since still
    sensor reading battery signal water pump valve station unit display cable door alarm level value night
    day love time heart home light good bad high low new old works failed stopped shows needs replaced
    checked fine
""".split()


@cache
def catalogue(language: str) -> pl.DataFrame:
    data = lzma.decompress((SHARED / f"deepweb/catalog_{language}.csv.xz").read_bytes())
    return pl.read_csv(data, infer_schema=False).drop("id").fill_null("")


@cache
def known_names() -> list[str]:
    words = catalogue("en")["name"].str.extract_all(r"\b[A-Z][a-z]{3,}\b").explode().drop_nulls()
    return words.unique(maintain_order=True).to_list()


def some_name(rng: Random) -> str:
    return known_names()[int(len(known_names()) * rng.random() ** 2.5)]


def some_words(rng: Random, count: int) -> str:
    return " ".join(
        rng.choice(_COMMON) if rng.random() < 0.6 else some_name(rng).lower() for _ in range(count)
    )


def from_catalogue(language: str, by: str) -> Things:
    def things(rng: Random) -> Iterator[Row]:
        rows = catalogue(language).sample(fraction=1, shuffle=True, seed=rng.randrange(2**30))
        if rng.random() < 0.6:
            rows = pl.concat(rows.partition_by(by))
        return rows.iter_rows(named=True)

    return things


def term(rng: Random) -> str:
    """Return a word of some trade. A few are very common, and most are rare."""
    return known_names()[-int(6000 ** rng.random())].lower()


def terms(rng: Random, least: int, most: int) -> list[str]:
    return [
        rng.choice(_COMMON[:9]) if rng.random() < 0.2 else term(rng) for _ in range(rng.randint(least, most))
    ]

"""Tables of distinct things and their copies. Many things have near relatives, as real ones do."""

from collections.abc import Callable
from itertools import islice
from random import Random

import polars as pl
from labelled import Labelled

from invented import bodies, goods, papers, people, places, prose, songs
from invented.typos import lightly, miscopied, slipped
from invented.words import Row, Things, from_catalogue

KINDS: dict[str, tuple[Things, Callable[[Random, Row, float], Row]]] = {
    "airports": (from_catalogue("en", "region"), miscopied),
    "townships": (from_catalogue("zh", "city"), miscopied),
    "places": (places.places, miscopied),
    "gazetteers": (places.places, places.relabelled),
    "songs": (songs.songs, miscopied),
    "catalogues": (songs.songs, songs.recatalogued),
    "affiliations": (bodies.affiliations, bodies.resigned),
    "organisations": (bodies.organisations, miscopied),
    "products": (goods.products, goods.relisted),
    "devices": (goods.devices, lightly),
    "eateries": (bodies.eateries, bodies.reviewed),
    "wares": (goods.wares, goods.resold),
    "people": (people.people, people.reregistered),
    "ancestors": (people.ancestors, people.remembered),
    "voters": (people.voters, people.misspelt),
    "papers": (papers.papers, papers.cited),
    "comments": (prose.sentences(5, 25), prose.retyped_row),
    "reports": (prose.sentences(100, 400), prose.retyped_row),
    "chinese": (prose.chinese_texts, prose.retyped_row),
    "letters": (prose.form_letters, prose.retyped_row),
}


def invent(
    kind: str,
    things: int,
    *,
    copied: float = 0.25,
    most: int = 3,
    harm: float = 0.3,
    seed: int = 0,
    gently: bool = False,
) -> Labelled:
    """Of so many things, the share `copied` gets from 1 to `most` copies, with typos alone if `gently`."""
    rng, (make, copy) = Random(f"{kind} {seed}"), KINDS[kind]
    copy = slipped if gently else copy
    rows: list[tuple[Row, int]] = []
    for number, thing in enumerate(islice(make(rng), things)):
        copies = rng.randint(1, most) if int((number + 1) * copied) > int(number * copied) else 0
        first = (
            copy(rng, thing, harm)
            if copy in (songs.recatalogued, places.relabelled, bodies.resigned, papers.cited)
            else thing
        )
        rows += [(first, number), *((copy(rng, thing, harm), number) for _ in range(copies))]
    rng.shuffle(rows)
    return Labelled(kind, pl.DataFrame([row for row, _ in rows]), pl.Series([n for _, n in rows]).to_numpy())

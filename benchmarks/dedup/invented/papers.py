"""Papers, as libraries list them and as authors cite them."""

from collections.abc import Iterator
from random import Random

from invented.typos import typo, word_lost
from invented.words import Row, some_name, term, terms

_DETAILS = ("editor", "place", "month", "note", "publisher")


def papers(rng: Random) -> Iterator[Row]:
    """A circle writes many on one subject, publishes some twice, and has a column in each issue."""
    venues = [" ".join(terms(rng, 3, 9)).title() for _ in range(rng.choice([5, 40]))]
    is_cited, again = rng.random() < 0.5, rng.choice([0.02, 0.06, 0.2])
    while True:
        circle = [f"{some_name(rng)} {some_name(rng)}" for _ in range(rng.choice([4, 9]))]
        subjects, paper = [terms(rng, 1, 4) for _ in range(3)], {}
        for _ in range(rng.choice([1, 1, 1, 1, 2, 3, 6, 60 if is_cited else 3])):
            page = rng.randrange(1, 600)
            printing = {"venue": rng.choice(venues), "year": str(rng.randint(1994, 2002))}
            if is_cited:
                printing |= {
                    "pages": f"{page}-{page + rng.randint(5, 30)}",
                    "volume": str(rng.randint(1, 40)),
                }
                printing |= {name: _detail(name, rng.choice(venues)) for name in _DETAILS}
            if not paper or rng.random() > again:
                title = terms(rng, 0, 5) + rng.choice([*subjects, terms(rng, 2, 4)]) + terms(rng, 0, 3)
                team = dict.fromkeys(
                    circle[int(len(circle) * rng.random() ** 2)] for _ in range(rng.randint(1, 4))
                )
                paper = {"title": " ".join(title).title(), "authors": ", ".join(team)}
            elif rng.random() < 0.4:
                paper["title"] += f" {' '.join(terms(rng, 1, 3))}"
            yield paper | printing


def _detail(name: str, venue: str) -> str:
    return " ".join(terms(Random(name + venue), 1, 4))


def cited(rng: Random, row: Row, harm: float) -> Row:
    authors = [author.split() for author in row["authors"].split(", ")]
    if rng.random() < harm:
        rng.shuffle(authors)
    form = rng.choice(["{0} {1}", "{0} {1}", "{0[0]}. {1}", "{1}, {0[0]}."][: 4 if "pages" in row else 3])
    title, initials = row["title"], "".join(word[0] for word in row["venue"].split())
    copy = row | {
        "authors": " and ".join(
            form.format(*one) for one in authors[: 2 if rng.random() < harm / 4 else None]
        ),
        "venue": rng.choice([row["venue"], initials, f"In Proc. of the {word_lost(rng, row['venue'])}"]),
    }
    if rng.random() < harm / 2:
        copy["title"] = rng.choice([typo(rng, title), word_lost(rng, title), f"{title} ({term(rng)})"])
    if "pages" not in row:
        return copy
    odds = {"venue": harm / 3, "year": harm / 3, "pages": harm, "volume": 1.5 * harm} | dict.fromkeys(
        _DETAILS, 0.85
    )
    copy["year"] = str(int(row["year"]) + (rng.random() < harm / 4))
    copy["pages"] = rng.choice(["", "pp. ", "pages "]) + row["pages"]
    if rng.random() < harm / 3:
        copy["title"], copy["venue"] = f"{copy['title']}. {copy['venue']}", ""
    return copy | {name: "" for name, chance in odds.items() if rng.random() < chance}

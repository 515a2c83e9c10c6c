"""Recordings."""

from collections.abc import Iterator
from random import Random

from invented.typos import miscopied
from invented.words import Row, some_name, some_words


def songs(rng: Random) -> Iterator[Row]:
    while True:
        artist = f"{some_name(rng)} {some_name(rng)}"
        for _ in range(rng.randint(1, 3)):
            album = {
                "artist": artist,
                "album": some_words(rng, rng.randint(1, 4)).title(),
                "year": str(rng.randint(1960, 2020)),
            }
            for number in rng.sample(range(1, 15), rng.choice([1, 1, 1, 2, 4, 11])):
                length = f"{rng.randint(1, 6)}:{rng.randrange(60):02}"
                yield {
                    "number": str(number),
                    "title": some_words(rng, rng.randint(2, 5)).title(),
                    **album,
                    "length": length,
                }


def recatalogued(rng: Random, row: Row, harm: float) -> Row:
    """The same song in a catalogue with other habits."""
    minutes, seconds = map(int, row["length"].split(":"))
    whole = 60 * minutes + seconds
    lengths = [
        str(whole),
        f"{whole}000",
        f"{minutes}m {seconds}s",
        f"{minutes:02}:{seconds:02}",
        f"{whole / 60:.3f}",
    ]
    merged = [
        {},
        {"title": f"{row['artist']} - {row['title']}", "artist": ""},
        {"title": f"{row['title']} ({row['album']})", "album": ""},
        {
            "title": f"{int(row['number']):02} {row['title']}",
            "album": f"{row['album']} ({row['year']})",
            "year": "",
        },
        {"artist": ", ".join(reversed(row["artist"].split())), "number": row["number"].zfill(2)},
    ]
    habits = {"length": rng.choice(lengths), "year": rng.choice([row["year"], row["year"][2:], ""])}
    return miscopied(rng, row | habits | rng.choice(merged), harm / 2)

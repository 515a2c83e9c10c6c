"""Places."""

from collections.abc import Iterator
from random import Random

from invented.typos import typo
from invented.words import Row, some_name


def places(rng: Random) -> Iterator[Row]:
    while True:
        north, east, country = rng.uniform(-40, 60), rng.uniform(-120, 140), some_name(rng)
        for _ in range(rng.randint(1, 80)):
            name = rng.choice(["", "", "", "", "North ", "Saint ", "New "]) + some_name(rng)
            at = {"lat": f"{north + rng.gauss(0, 1):.5f}", "lon": f"{east + rng.gauss(0, 1):.5f}"}
            yield {"name": name, "country": country, **at}


def relabelled(rng: Random, row: Row, harm: float) -> Row:
    """The same place in another gazetteer."""
    name, country = row["name"], row["country"]
    label = rng.choice([name, name, f"{name}, {country}", f"{name} ({country})", f"{name} City"])
    at = {axis: f"{float(row[axis]) + rng.gauss(0, 0.02):.{rng.randint(2, 6)}f}" for axis in ("lat", "lon")}
    at = dict.fromkeys(at, "") if rng.random() < harm / 2 else at
    return {"name": typo(rng, label) if rng.random() < harm / 3 else label, **at}

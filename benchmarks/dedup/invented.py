"""Tables of distinct things, made from the two catalogues' names. Many have near relatives, as real things do."""

import lzma
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from random import Random

import polars as pl
from labelled import SHARED, Labelled
from typos import abbreviated, miscopied, retyped, typo

Row = dict[str, str]
Things = Callable[[Random], Iterator[Row]]

_COMMON = (
    "the of and a to in is it for on with this that was my at not but very after again when from since still "
    "sensor reading battery signal water pump valve station unit display cable door alarm level value night day "
    "love time heart home light good bad high low new old works failed stopped shows needs replaced checked fine"
).split()
_GOODS = (
    "Camera,LCD TV,Router,Headphones,Microwave Oven,Printer,Speaker System,Dishwasher,Hard Drive,Lens".split(
        ","
    )
)
_COLOURS = "Black,White,Silver,Red,Blue,Stainless Steel".split(",")
_SUBJECTS = "Physics,Chemistry,Computer Science,Biology,Medicine,Geology,Mathematics,Economics".split(",")


@cache
def catalogue(language: str) -> pl.DataFrame:
    data = lzma.decompress((SHARED / f"deepweb/catalog_{language}.csv.xz").read_bytes())
    return pl.read_csv(data, infer_schema=False).drop("id").fill_null("")


@cache
def _names() -> list[str]:
    words = catalogue("en")["name"].str.extract_all(r"\b[A-Z][a-z]{3,}\b").explode().drop_nulls()
    return words.unique(maintain_order=True).to_list()


def _name(rng: Random) -> str:
    return _names()[int(len(_names()) * rng.random() ** 2.5)]


def _words(rng: Random, count: int) -> str:
    return " ".join(rng.choice(_COMMON) if rng.random() < 0.6 else _name(rng).lower() for _ in range(count))


def _from_catalogue(language: str, by: str) -> Things:
    def things(rng: Random) -> Iterator[Row]:
        rows = catalogue(language).sample(fraction=1, shuffle=True, seed=rng.randrange(2**30))
        if rng.random() < 0.6:
            rows = pl.concat(rows.partition_by(by))
        return rows.iter_rows(named=True)

    return things


def places(rng: Random) -> Iterator[Row]:
    while True:
        north, east, country = rng.uniform(-40, 60), rng.uniform(-120, 140), _name(rng)
        for _ in range(rng.randint(1, 80)):
            name = rng.choice(["", "", "", "", "North ", "Saint ", "New "]) + _name(rng)
            at = {"lat": f"{north + rng.gauss(0, 1):.5f}", "lon": f"{east + rng.gauss(0, 1):.5f}"}
            yield {"name": name, "country": country, **at}


def songs(rng: Random) -> Iterator[Row]:
    while True:
        artist = f"{_name(rng)} {_name(rng)}"
        for _ in range(rng.randint(1, 3)):
            album = {
                "artist": artist,
                "album": _words(rng, rng.randint(1, 4)).title(),
                "year": str(rng.randint(1960, 2020)),
            }
            for number in rng.sample(range(1, 15), rng.choice([1, 1, 1, 2, 4, 11])):
                length = f"{rng.randint(1, 6)}:{rng.randrange(60):02}"
                yield {
                    "number": str(number),
                    "title": _words(rng, rng.randint(2, 5)).title(),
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


def relabelled(rng: Random, row: Row, harm: float) -> Row:
    """The same place in another gazetteer."""
    name, country = row["name"], row["country"]
    label = rng.choice([name, name, f"{name}, {country}", f"{name} ({country})", f"{name} City"])
    at = {axis: f"{float(row[axis]) + rng.gauss(0, 0.02):.{rng.randint(2, 6)}f}" for axis in ("lat", "lon")}
    at = dict.fromkeys(at, "") if rng.random() < harm / 2 else at
    return {"name": typo(rng, label) if rng.random() < harm / 3 else label, **at}


def affiliations(rng: Random) -> Iterator[Row]:
    while True:
        stem, city = _name(rng), _names()[rng.randrange(400)]
        forms = [
            "University of {}",
            "{} University",
            "{} Institute of Technology",
            "{} Research Center",
            "{} Corporation",
        ]
        yield {
            "name": f"{rng.choice(forms).format(stem + rng.choice(['', ' ' + _name(rng)]))}, {city}, {_names()[len(city)]}"
        }


def resigned(rng: Random, row: Row, harm: float) -> Row:
    """The same body as another author writes it."""
    body, city, country = row["name"].split(", ")
    unit = f"{rng.choice(['Department of', 'School of', 'Dept.'])} {rng.choice(_SUBJECTS[:3])}"
    extras = [(unit, 0.35), (body, 1), (f"{len(body) * 7} {city} Road", 0.1), (city, 0.6), (country, 0.5)]
    return _lightly(rng, {"name": ", ".join(part for part, chance in extras if rng.random() < chance)}, harm)


def organisations(rng: Random) -> Iterator[Row]:
    while True:
        city, stem = _names()[rng.randrange(150)], _name(rng)
        kind = rng.choice(
            ["University", "Institute of Technology", "Company Limited", "Corporation", "Laboratory"]
        )
        for branch in rng.sample(_SUBJECTS, rng.choice([1, 1, 1, 2, 3])):
            yield {
                "name": f"{stem} {branch} {kind}"
                if rng.random() < 0.5
                else f"{stem} and {_name(rng)} {kind}",
                "address": f"{rng.randint(1, 400)} {_name(rng)} {rng.choice(['Street', 'Road', 'Avenue'])}",
                "city": city,
                "phone": f"{len(city) * 37}-{rng.randint(200, 999)}-{rng.randrange(10**4):04}",
            }


def products(rng: Random) -> Iterator[Row]:
    while True:
        brand, goods, blurb = (
            _names()[100 + rng.randrange(40)],
            rng.choice(_GOODS),
            _words(rng, rng.randint(8, 50)),
        )
        line, series = "".join(rng.choices("ABCDKLMPRSTVWX", k=3)), _name(rng)
        for number in rng.sample(range(10, 990, 5), rng.choice([1, 1, 2, 3, 5])):
            for colour in rng.sample(_COLOURS, rng.choice([1, 1, 1, 2])):
                model = f"{line}-{number}{colour[0]}{colour[-1].upper()}"
                yield {
                    "name": f"{brand} {series} {colour} {goods} {model}",
                    "description": f"{blurb} {_words(rng, 4)} {colour} finish",
                    "price": f"{rng.lognormvariate(5, 1):.2f}",
                }


def relisted(rng: Random, row: Row, harm: float) -> Row:
    """The same product in another shop."""
    brand, *words, model = row["name"].split()
    words = [word for word in words if rng.random() > harm] + _words(rng, rng.randint(0, 3)).split()
    spellings = [model, model.replace("-", ""), model.replace("-", " "), model[:-2] + "/" + model[-2:]]
    words.insert(rng.choice([0, len(words)]), rng.choice(spellings) if rng.random() > harm / 3 else "")
    told = " ".join(word for word in row["description"].split() if rng.random() < 0.2)
    return {
        "name": " ".join([brand, *words]),
        "description": rng.choice(["", f"{told} {_words(rng, 6)}", row["description"][:60]]),
        "price": rng.choice(["", f"{float(row['price']) * rng.uniform(0.75, 1.2):.2f}"]),
    }


def devices(rng: Random) -> Iterator[Row]:
    number = 0
    while True:
        site, model = (
            f"{_name(rng)} {rng.choice(['Farm', 'Plant', 'Depot'])}",
            rng.choice(["DHT22", "BME280", "SDS011"]),
        )
        owner = f"{_name(rng)} {_name(rng)}"
        for _ in range(rng.randint(1, 9)):
            yield {
                "device": f"sensor-{(number := number + 1):04}",
                "model": model,
                "site": site,
                "owner": owner,
            }


def _texts(shortest: int, longest: int) -> Things:
    def things(rng: Random) -> Iterator[Row]:
        openings = [_words(rng, rng.randint(2, 2 + shortest // 2)) for _ in range(30)]
        while True:
            opening = rng.choice(openings) + ", " if rng.random() < 0.5 else ""
            yield {"text": f"{opening}{_words(rng, rng.randint(shortest, longest))}.".capitalize()}

    return things


def chinese_texts(rng: Random) -> Iterator[Row]:
    names = catalogue("zh")["name"].to_list()
    phrases = "水位上涨,设备离线,电池电量不足,数据恢复正常,请尽快派人检查,信号很差,温度读数偏高,今天已经更换传感器".split(
        ","
    )
    while True:
        parts = (rng.choice(names) + rng.choice(phrases) for _ in range(rng.choice([2, 2, 3, 4, 9])))
        yield {"text": "，".join(parts) + "。"}


def form_letters(rng: Random) -> Iterator[Row]:
    """Texts that share most of their words, and still say different things."""
    forms = [
        f"{_words(rng, rng.randint(1, 4))} {{}} {_words(rng, rng.randint(2, 6))} {{}} {_words(rng, 2)} {{}}"
        for _ in range(12)
    ]
    for row in _from_catalogue("en", "region")(rng):
        yield {"text": rng.choice(forms).format(row["name"], row["region"], row["elevation_ft"])}


def _retyped(rng: Random, row: Row, _: float) -> Row:
    return {"text": retyped(rng, row["text"])}


def _lightly(rng: Random, row: Row, harm: float) -> Row:
    return {
        name: abbreviated(rng, typo(rng, text)) if rng.random() < harm else text for name, text in row.items()
    }


KINDS: dict[str, tuple[Things, Callable[[Random, Row, float], Row]]] = {
    "airports": (_from_catalogue("en", "region"), miscopied),
    "townships": (_from_catalogue("zh", "city"), miscopied),
    "places": (places, miscopied),
    "gazetteers": (places, relabelled),
    "songs": (songs, miscopied),
    "catalogues": (songs, recatalogued),
    "affiliations": (affiliations, resigned),
    "organisations": (organisations, miscopied),
    "products": (products, relisted),
    "devices": (devices, _lightly),
    "comments": (_texts(5, 25), _retyped),
    "reports": (_texts(100, 400), _retyped),
    "chinese": (chinese_texts, _retyped),
    "letters": (form_letters, _retyped),
}


def invent(
    kind: str, things: int, *, copied: float = 0.25, most: int = 3, harm: float = 0.3, seed: int = 0
) -> Labelled:
    """Of so many things, the share `copied` gets from 1 to `most` copies."""
    rng, (make, copy) = Random(f"{kind} {seed}"), KINDS[kind]
    rows: list[tuple[Row, int]] = []
    for number, thing in enumerate(islice(make(rng), things)):
        copies = rng.randint(1, most) if int((number + 1) * copied) > int(number * copied) else 0
        first = copy(rng, thing, harm) if copy in (recatalogued, relabelled, resigned) else thing
        rows += [(first, number), *((copy(rng, thing, harm), number) for _ in range(copies))]
    rng.shuffle(rows)
    return Labelled(kind, pl.DataFrame([row for row, _ in rows]), pl.Series([n for _, n in rows]).to_numpy())

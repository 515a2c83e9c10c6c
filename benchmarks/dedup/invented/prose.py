"""Comments, reports and form letters."""

from collections.abc import Iterator
from random import Random

from invented.typos import retyped
from invented.words import Row, Things, catalogue, from_catalogue, some_words


def sentences(shortest: int, longest: int) -> Things:
    def things(rng: Random) -> Iterator[Row]:
        openings = [some_words(rng, rng.randint(2, 2 + shortest // 2)) for _ in range(30)]
        while True:
            opening = rng.choice(openings) + ", " if rng.random() < 0.5 else ""
            yield {"text": f"{opening}{some_words(rng, rng.randint(shortest, longest))}.".capitalize()}

    return things


def chinese_texts(rng: Random) -> Iterator[Row]:
    names = catalogue("zh")["name"].to_list()
    phrases = """
        水位上涨 设备离线 电池电量不足 数据恢复正常
        请尽快派人检查 信号很差 温度读数偏高 今天已经更换传感器
    """.split()
    while True:
        parts = (rng.choice(names) + rng.choice(phrases) for _ in range(rng.choice([2, 2, 3, 4, 9])))
        yield {"text": "，".join(parts) + "。"}


def form_letters(rng: Random) -> Iterator[Row]:
    """Texts that share most of their words, and still say different things."""
    forms = [
        " {} ".join(some_words(rng, rng.randint(*counts)) for counts in ((1, 4), (2, 6), (2, 2))) + " {}"
        for _ in range(12)
    ]
    for row in from_catalogue("en", "region")(rng):
        yield {"text": rng.choice(forms).format(row["name"], row["region"], row["elevation_ft"])}


def retyped_row(rng: Random, row: Row, _: float) -> Row:
    return {"text": retyped(rng, row["text"])}

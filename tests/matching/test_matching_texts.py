"""Comments and reports: retyped copies go, and texts that say something else stay."""

from random import Random

import polars as pl
import pytest
from matching_kit import mistyped, word

import gleanery


def english(rng, count, length):
    vocabulary = [word(rng, rng.randint(1, 3)) for _ in range(1500)]
    weights = [1 / (rank + 5) for rank in range(len(vocabulary))]
    return [
        " ".join(rng.choices(vocabulary, weights, k=rng.randint(*length))).capitalize() + "."
        for _ in range(count)
    ]


def chinese(rng, count, length):
    return [
        "".join(chr(0x4E00 + rng.randrange(900)) for _ in range(2 * rng.randint(*length))) + "。"
        for _ in range(count)
    ]


def retyped(rng, text):
    for _ in range(rng.randint(0, 1 + len(text) // 100)):
        text = mistyped(rng, text)
    text = rng.choice(["", "", "RT: ", "Fwd: ", "转发："]) + text
    return rng.choice([text, text.upper(), text.lower(), text[:-1] + "!!"])


def clusters(texts):
    return gleanery.dedup(pl.DataFrame({"text": texts})).clusters["cluster"].to_list()


@pytest.mark.parametrize("write", [english, chinese])
@pytest.mark.parametrize(("count", "length"), [(800, (6, 20)), (80, (150, 600))])
def test_retyped_copies_go_and_no_text_is_lost(write, count, length):
    rng = Random(count)
    texts = write(rng, count, length)
    found = clusters(texts + [retyped(rng, text) for text in texts[: count // 4]])
    assert len(set(found[:count])) == count
    assert found[count:] == found[: count // 4]


@pytest.mark.parametrize(
    ("form", "one", "other"),
    [
        ("The pressure in the main line was {} bar when the night shift took over.", "4.2", "4.7"),
        ("The backup generator did {} start when the power failed on Friday.", "", "not"),
        ("The gateway on the north tower has been {} since the storm.", "stable", "unstable"),
        ("The technician replaced the {} in the cabinet beside the east gate.", "battery", "antenna"),
        ("Water is leaking from valve {} in the basement of the old school.", "A", "B"),
        ("值班人员报告说二号水池的水位今天上午明显{}，请尽快派人检查。", "上涨", "下降"),
        ("更换传感器以后，东区泵站的读数{}正常，已经通知了值班人员。", "", "不"),
    ],
)
def test_one_word_makes_another_text(form, one, other):
    texts = (chinese if "。" in form else english)(Random(0), 200, (8, 20))
    *_, first, second, copy = clusters(
        [*texts, form.format(one), form.format(other), "Re: " + form.format(one).upper()]
    )
    assert first == copy != second


def test_form_letters_stay_apart():
    rng = Random(0)
    towns = sorted({word(rng, 4).title() for _ in range(300)})
    texts = [f"Dear customer, the meter at your house in {town} will be read next week." for town in towns]
    assert len(set(clusters(texts))) == len(towns)

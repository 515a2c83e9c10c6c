"""The ways in which people and machines copy text wrongly."""

import re
from random import Random

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_SHORT_FORMS = {
    "airport": "Arpt", "international": "Intl", "municipal": "Muni", "regional": "Rgnl", "street": "St.",
    "road": "Rd", "avenue": "Ave", "university": "Univ.", "department": "Dept.", "institute": "Inst.",
    "laboratory": "Lab", "company": "Co.", "limited": "Ltd", "corporation": "Corp", "saint": "St", "and": "&",
    "north": "N", "south": "S", "field": "Fld", "county": "Co", "center": "Centre", "technology": "Tech",
}  # fmt: skip


def typo(rng: Random, text: str, *, digits: bool = False) -> str:
    places = [at for at, c in enumerate(text) if c.isalpha() or (digits and c.isdigit())]
    if len(places) < 3:
        return text
    at = rng.choice(places)
    old = text[at]
    wide = chr(0x4E00 + rng.randrange(3000))
    new = rng.choice("0123456789") if old.isdigit() else wide if ord(old) > 0x2E80 else rng.choice(_LETTERS)
    head, tail = text[:at], text[at + 1 :]
    swapped = head + tail[:1] + old + tail[1:] if tail[:1].isalnum() else head + new + tail
    return rng.choice([head + tail, head + new + tail, head + old + new + tail, swapped])


def recased(rng: Random, text: str) -> str:
    return rng.choice([str.upper, str.lower, str.title])(text)


def repunctuated(rng: Random, text: str) -> str:
    return rng.choice([re.sub(r"[.,!?，。！？]", "", text), text.replace(",", ";"), text + "!!", f'"{text}"'])


def abbreviated(_: Random, text: str) -> str:
    return " ".join(_SHORT_FORMS.get(word.lower(), word) for word in text.split())


def word_lost(rng: Random, text: str) -> str:
    words = text.split()
    if len(words) < 3:
        return text[:-1] if len(text) > 3 and ord(text[-1]) > 0x2E80 else text
    words.pop(rng.choice([-1, rng.randrange(len(words))]))
    return " ".join(words)


def reordered(rng: Random, text: str) -> str:
    words = text.split()
    at = rng.randrange(len(words) or 1)
    return " ".join([*words[at:], *words[:at]])


def retyped(rng: Random, text: str) -> str:
    """Copy a comment or report: other case and punctuation, some typos, perhaps a prefix."""
    is_chinese = any(ord(c) > 0x2E80 for c in text)
    for _ in range(rng.randint(0, 2 + len(text) // 60)):
        text = typo(rng, text)
    if rng.random() < 0.4:
        prefixes = (
            ["转发：", "回复：", "【转】", "同问，"]
            if is_chinese
            else ["RT: ", "Fwd: ", "Re: ", "UPDATE - ", "[copy] "]
        )
        text = rng.choice(prefixes) + text
    for change in (recased, repunctuated):
        text = change(rng, text) if rng.random() < 0.5 else text
    return text


def miscopied(rng: Random, row: dict[str, str], harm: float) -> dict[str, str]:
    """Copy a record. `harm` is the chance that a field suffers."""
    copy = dict(row)
    for name, text in row.items():
        if not text or rng.random() > harm:
            continue
        if rng.random() < 0.25:
            copy[name] = ""
        elif re.fullmatch(r"-?\d+\.\d+", text):
            decimals = len(text.partition(".")[2])
            shifted = (
                float(text) * rng.uniform(0.9, 1.1) if decimals <= 2 else float(text) + rng.gauss(0, 0.01)
            )
            copy[name] = f"{shifted:.{rng.randint(2, max(decimals, 2))}f}"
        elif re.fullmatch(r"[\d\W]+", text):
            copy[name] = rng.choice([typo(rng, text, digits=True), re.sub(r"\W", "", text), ""])
        else:
            changes = [typo, typo, typo, typo, recased, abbreviated, abbreviated, word_lost, reordered]
            for change in rng.sample(changes, rng.choice([1, 1, 2])):
                copy[name] = change(rng, copy[name])
    if len(row) > 3 and rng.random() < harm / 8:
        first, second = list(row)[(at := rng.randrange(len(row) - 1)) : at + 2]
        copy[first], copy[second] = rng.choice(
            [(copy[second], copy[first]), (f"{copy[first]} {copy[second]}", "")]
        )
    return copy if any(copy.values()) else dict(row)


def lightly(rng: Random, row: dict[str, str], harm: float) -> dict[str, str]:
    return {
        name: abbreviated(rng, typo(rng, text)) if rng.random() < harm else text for name, text in row.items()
    }


def slipped(rng: Random, row: dict[str, str], harm: float) -> dict[str, str]:
    """Copy a record with a typo, or with a cell other than its first left blank, or both."""
    copy, names = dict(row), list(row)
    if len(names) > 2 and rng.random() < harm:
        copy[rng.choice(names[1:])] = ""
    if copy == row or rng.random() < 0.5:
        name = rng.choice([name for name in names if re.search(r"[^\W\d]{3}", row[name])] or names)
        copy[name] = typo(rng, copy[name])
    return copy

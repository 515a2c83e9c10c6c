"""A form as numbers: answers to rules for the tree, and those with its spelling for the SVMs."""

import math
import re
from collections import Counter
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from crawler.search.forms.parsing import Form
from crawler.search.forms.ranges import range_pairs
from crawler.search.recognition.guard import purpose_in
from crawler.search.recognition.vocabulary import EMAIL, KEYWORD, PERSONAL, QUANTITY, SEARCHES, SHOWS
from crawler.search.recognition.wording import FormWording, fields_of, form_wording, plain

Vector = NDArray[np.float64]

BUCKETS = 2048
_RULE_WEIGHT = 0.5
_MOST_PAIRED = 60


def features_of(form: Form) -> tuple[dict[str, bool], Vector]:
    words = form_wording(form)
    rules = _shape_rules(form) | _word_rules(form, words)
    answers = np.array(list(rules.values())) * _RULE_WEIGHT
    markup = f"{words.action} | {words.own} | {words.buttons} | {words.names} | {words.hidden}"
    shown = f"{words.captions} | {words.labels} | {words.text[:300]}"
    return rules, np.concatenate([answers, _spelling("m", markup) + _spelling("s", shown)])


def _shape_rules(form: Form) -> dict[str, bool]:
    fields = fields_of(form)
    kinds = Counter(field.kind for field in fields)
    boxes = kinds["text"] + kinds["search"]
    return {
        "posts": form.method == "POST",
        "no field": not fields,
        "one field": len(fields) == 1,
        "no box": not boxes,
        "one box": boxes == 1,
        "many boxes": boxes > 3,
        "a list": kinds["select"] > 0,
        "several lists": kinds["select"] > 1,
        "a range": bool(range_pairs(form.fields[:_MOST_PAIRED])),
        "no button": not form.buttons,
        "sent on change": any("onchange" in field.attributes for field in fields),
        **{
            f"a {kind} field": kinds[kind] > 0
            for kind in ("search", "password", "textarea", "radio", "checkbox")
        },
    }


def _word_rules(form: Form, words: FormWording) -> dict[str, bool]:
    places = {
        "action": f"{words.action} | {words.orders}",
        "form": words.own,
        "button": f"{words.captions} | {words.buttons}",
        "field": words.names,
        "label": words.labels,
        "text": words.text,
    }
    searches = {f"{place} says search": bool(SEARCHES.search(said)) for place, said in places.items()}
    boxes = [field for field in fields_of(form) if field.kind in ("text", "search")]
    firsts = plain(*(option.text for field in fields_of(form) for option in field.options[:1]))
    asked = f"{words.names} | {words.labels}"
    return searches | {
        "says search": any(searches.values()),
        "says search twice": sum(searches.values()) > 1,
        "button says show": bool(SHOWS.search(words.captions)),
        "keyword box": any(KEYWORD.match(plain(box.name)) for box in boxes),
        "a list offers all": bool(re.search(r"\b(all|any|alle|tou[st]|tod[oa]s|все|люб)|全部|不限", firsts)),
        "asks for email": bool(EMAIL.search(asked)) or any(each.kind == "email" for each in form.controls),
        "asks for a person": bool(PERSONAL.search(asked)),
        "asks for a quantity": bool(QUANTITY.search(f"{words.names} | {words.hidden}")),
        "sets a preference": bool(
            re.search(r"\b(lang|locale|currenc|theme|style|jump|sort|per ?page)", asked)
        ),
        "button does else": bool(purpose_in(words.captions)),
        "markup does else": bool(purpose_in(f"{places['action']} | {words.own} | {words.buttons}")),
    }


def _spelling(place: str, words: str) -> Vector:
    """Letter groups, hashed so that the model holds no page's text."""
    padded = {f" {word} " for word in words.split() if word != "|" and not word.isdecimal()}
    groups = {
        word[at : at + size] for word in padded for size in (3, 4, 5) for at in range(len(word) - size + 1)
    }
    vector = np.zeros(BUCKETS)
    for group in groups:
        code = crc32(f"{place}{group}".encode(errors="replace"))
        vector[code % BUCKETS] += 1 if code >> 31 else -1
    return vector / math.sqrt(len(groups) or 1)

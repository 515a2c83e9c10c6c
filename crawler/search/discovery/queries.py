"""Queries that are likely to find something in a database of which nothing is known."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import TypeVar

from crawler.search.discovery.records import Records
from crawler.search.discovery.visitor import Visited
from crawler.search.model import Interface, Query
from crawler.search.recognition.vocabulary import SEARCHES
from pipelines.formats.pages.html_tree import text_of

T = TypeVar("T")

_LONGEST_TEXT = 20_000
_HAN = re.compile(r"[\u4e00-\u9fff]")
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W\d_\u4e00-\u9fff]{4,20}")
_EXAMPLE = re.compile(r"(?i)(?:e\.g\.|example|z\. ?B\.|如)[\s:：,\"“]*(\w+)")
_EVERYTHING = {"date": ("1900-01-01", "2099-12-31"), "int": ("0", "2000000000"), "float": ("0", "2000000000")}


def probe_queries(interface: Interface, at: Visited, unasked: list[Records]) -> list[Query]:
    """The widest comes first. Then keywords take turns with options and ranges."""
    widest, bounds = Query(), {}
    for name, options in interface.categories.items():
        widest = widest.with_category(name, options[0]) if name in interface.required and options else widest
    for name, span in interface.ranges.items():
        low, high = _EVERYTHING[span.kind]
        bounds[name] = span.minimum or low, span.maximum or high
        widest = widest.with_range(name, *bounds[name]) if name in interface.required else widest
    spans = [widest.with_range(name, *ends) for name, ends in bounds.items()]
    lists = interface.categories.items()
    chosen = [widest.with_category(name, option) for name, options in lists for option in options[:3]]
    words = (word for word in _keywords(at, unasked) if len(word) >= interface.shortest_keyword)
    typed = [widest.with_keyword(word) for word in words if interface.keywords]
    needs_word = not interface.required.isdisjoint(interface.keywords)
    return in_turns([] if needs_word else [widest, *chosen[:1], *spans, *chosen[1:]], typed)


def commonest_words(records: Records) -> list[str]:
    texts = [" ".join(column.values) for column in records.columns]
    # The column that is searched, a name, is the one whose values differ most.
    wordiest = max(texts, key=lambda text: len(set(_WORD.findall(text))), default="")
    return _commonest(wordiest, 2)


def _keywords(at: Visited, unasked: list[Records]) -> list[str]:
    """The page's own words find rows where whole words must match, and letters where parts may."""
    examples = _EXAMPLE.findall(" ".join(at.root.xpath("//input/@placeholder")))[:1]
    # A list that the page shows anyway proves nothing until a query changes it.
    listed = [word for records in unasked[:1] if records.columns[1:] for word in commonest_words(records)[1:]]
    common = _commonest(text_of(at.root, frozenset(("nav", "footer", "form"))), 3)
    is_chinese = _HAN.search(text_of(at.root)[:_LONGEST_TEXT]) or "gb" in at.page.content_type.lower()
    letters = ["山", "1", "站", "a"] if is_chinese else ["a", "ion", "1", "山"]
    return [*examples, *listed, *in_turns(common, letters)]


def _commonest(text: str, count: int) -> list[str]:
    counted = Counter(_WORD.findall(text[:_LONGEST_TEXT].lower()))
    return [word for word, _ in counted.most_common(3 * count) if not SEARCHES.search(word)][:count]


def in_turns(first: Iterable[T], second: Iterable[T]) -> list[T]:
    mixed = chain.from_iterable(zip_longest(first, second))
    return list(dict.fromkeys(each for each in mixed if each is not None))

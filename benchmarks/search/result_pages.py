"""Database against site search, on model-labelled result pages: each design in 4 sites and 3 lengths."""

from collections.abc import Iterator
from itertools import product

from invented_results import CHROMES, page_of
from result_designs import FIRST, SECOND, UNSEEN

from crawler.search.discovery.results import repeated_in, results_among
from pipelines.pages.page import Page

COUNTS = (3, 10, 40)


def verdicts(design: tuple[str, object]) -> Iterator[str | None]:
    for seed, (chrome, count) in enumerate(product(CHROMES, COUNTS)):
        text, kind = page_of(design, chrome, count, seed)
        # The form's own page has the same menus.
        unasked = repeated_in(_page(f"<html><body>{chrome.format('')}</body></html>", "text/html"))
        results = results_among(repeated_in(_page(text, kind)), {records.content for records in unasked})
        yield results and results.kind


def _page(text: str, kind: str) -> Page:
    return Page("https://example.org/results", body=text.encode(), content_type=f"{kind}; charset=utf-8")


def report(name: str, designs: dict[str, list[tuple[str, object]]]) -> None:
    marks = []
    for label, design in ((kind, each) for kind, own in designs.items() for each in own):
        marks += (own := [verdict == label for verdict in verdicts(design)])
        if not all(own):
            print(f"  {own.count(False)} of {len(own)} missed, {label}: {str(design[1])[:100]}")
    count = sum(map(len, designs.values()))
    print(f"{name}: {sum(marks) / len(marks):.3f} of {len(marks)} pages in {count} designs")


if __name__ == "__main__":
    report("In view while the rule was written", FIRST)
    report("In view while it was mended", SECOND)
    report("Written after it was fixed", UNSEEN)

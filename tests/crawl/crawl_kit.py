"""A process is slow to start, so one crawl visits many addresses, each a case with its own outcome."""

from dataclasses import dataclass

from kit.harvest import Harvest
from kit.site import Site

COLUMNS = "columns: {case: {value: '{case}'}, n: {type: int}}\nkey: [case, n]\n"
NO_RETRY = "settings: {RETRY_TIMES: 0}\n"


@dataclass
class Outcome:
    numbers: list
    problems: str


def items(numbers, **envelope):
    return {"items": [{"n": n} for n in numbers], **envelope}


def table(numbers, after="", title="Readings"):
    rows = "".join(f"<tr><td>{n}</td></tr>" for n in numbers)
    return f"<html><title>{title}</title><table><tr><th>n</th></tr>{rows}</table>{after}</html>"


def crawl_cases(harvest, site, cases, keys, *, query="", exits=1):
    """Serve each case at /NAME, and return its outcome by name, with the process under None."""
    for name, answer in cases.items():
        site[f"/{name}"] = answer
    start = f"url: '{site.url}/{{case}}{query}'\nparams: {{case: [{', '.join(cases)}]}}\n"
    harvest.source("cases", f"{start}{COLUMNS}{NO_RETRY}{keys}")
    process = harvest.crawl("cases", exits=exits)
    return {None: process} | {name: _outcome(harvest, name) for name in cases}


def crawl_cases_apart(tmp_path_factory, cases, keys, **options):
    site = Site()
    try:
        return crawl_cases(Harvest(tmp_path_factory.mktemp("harvest")), site, cases, keys, **options)
    finally:
        site.close()


def _outcome(harvest, name):
    problems = "SELECT problem FROM gleanery_fetches WHERE params ->> 'case' = ? AND problem IS NOT NULL"
    return Outcome(
        harvest.column('SELECT n FROM cases WHERE "case" = ? ORDER BY n', name),
        "\n".join(harvest.column(problems, name)),
    )


def assert_outcome(outcome, numbers, problem=None):
    assert outcome.numbers == list(numbers), outcome.problems
    assert problem in outcome.problems if problem else not outcome.problems, outcome.problems


def in_turn(*answers):
    """Give each answer once, and then the last for ever."""
    waiting = list(answers)
    return lambda _: waiting.pop(0) if waiting[1:] else waiting[0]

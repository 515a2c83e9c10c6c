"""A set of rules, judged: its chain, or what is wrong with it in words."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import polars as pl

from cleaning.rules.chains.findings import Finding, Verdict
from cleaning.rules.errors import RuleError
from cleaning.rules.model import Chain
from pipelines.errors import SourceError
from pipelines.rules.rule_set import RuleSet


@contextmanager
def as_source_error() -> Iterator[None]:
    try:
        yield
    except RuleError as error:
        raise SourceError(str(error)) from None


def verdict_on(rule_set: RuleSet, schema: pl.Schema | None) -> Verdict:
    from cleaning.rules.chains.slips import slips  # slow to import
    from cleaning.rules.soundness import judge  # needs the extra

    with as_source_error():
        verdict = judge(rule_set.rules, schema, rule_set.off)
    return replace(verdict, findings=(*verdict.findings, *slips(rule_set.rules, schema or ())))


def described(finding: Finding) -> Iterator[str]:
    yield f"{'error' if finding.is_error else 'warning'}: {finding.message}"
    if finding.example:
        cells = (
            f"{name} = {'NULL' if cell is None else repr(cell)}" for name, cell in finding.example.items()
        )
        yield f"  for example: {', '.join(cells)}"


def errors_in(verdict: Verdict) -> list[str]:
    return [line for finding in verdict.findings if finding.is_error for line in described(finding)]


def sound_chain(rule_set: RuleSet, schema: pl.Schema, warn: Callable[[str], None] | None = None) -> Chain:
    """`warn` is told the warnings, but for those on isolated rules, which do no harm."""
    verdict = verdict_on(rule_set, schema)
    if verdict.chain is None:
        raise SourceError("\n".join([*errors_in(verdict), "The rules are not sound, so none was run."]))
    for finding in verdict.findings:
        if warn and finding.kind != "isolated":
            for line in described(finding):
                warn(line)
    return verdict.chain

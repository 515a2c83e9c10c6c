"""`rules check`: the verdict on a set of rules."""

import json
from collections.abc import Sequence
from pathlib import Path

from cleaning.rules.chains.findings import Verdict
from gleanery.files.inputs import Inputs
from gleanery.rules.preparing import engine_for, named_rules
from gleanery.terminal.lines import printable, say
from pipelines.rules.verdicts import described, verdict_on
from pipelines.wording import plural


def check(names: Sequence[str], data: Path | None, inputs: Inputs, db: str | None, *, as_json: bool) -> int:
    schema = None
    if data:
        with inputs.only(data) as table:
            schema = next(inputs.batches(str(data), table)).cells.schema
    rule_set = named_rules(names, schema)
    verdict = verdict_on(rule_set, schema)
    if schema is not None and verdict.chain:
        engine_for(rule_set, verdict.chain, schema, db)
    if as_json:
        say(json.dumps(_as_data(verdict), ensure_ascii=False, indent=2))
    else:
        lines = [line for finding in verdict.findings for line in described(finding)]
        lines += [f"not proved: {sentence}" for sentence in verdict.undecided]
        for line in [*lines, *rule_set.notes, _summary(verdict, len(rule_set.rules))]:
            say(printable(line))
    return int(verdict.chain is None)


def _summary(verdict: Verdict, count: int) -> str:
    errors = sum(finding.is_error for finding in verdict.findings)
    warnings = len(verdict.findings) - errors
    if verdict.chain is None:
        return f"Not sound: {plural(errors, 'error')} in {plural(count, 'rule')}."
    lead = "Sound, as far as could be proved" if verdict.undecided else "Sound"
    stages = plural(len(verdict.chain.stages), "stage")
    warned = f", {plural(warnings, 'warning')}" if warnings else ""
    return f"{lead}: {plural(count, 'rule')} in {stages}{warned}."


def _as_data(verdict: Verdict) -> dict[str, object]:
    findings = [
        {
            "level": "error" if finding.is_error else "warning",
            "kind": finding.kind,
            "rules": [rule.id for rule in finding.rules],
            "message": finding.message,
            "example": finding.example and dict(finding.example),
        }
        for finding in verdict.findings
    ]
    return {"sound": verdict.chain is not None, "findings": findings, "undecided": verdict.undecided}

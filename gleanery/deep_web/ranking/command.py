"""`gleanery rank`: measure each source, decide, and show every factor."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from gleanery.deep_web.ranking.deciding import Decision, decide
from gleanery.deep_web.ranking.factors import FACTORS, Factor
from gleanery.deep_web.ranking.measuring import Measure, rated
from gleanery.deep_web.visits import keep, recent, search_source, visit_form
from gleanery.terminal.lines import printable, say
from gleanery.terminal.tables import print_table
from pipelines.errors import GleaneryError, suggest
from pipelines.source.folder import Folder

Measures = Mapping[str, Mapping[str, Measure]]


def run_rank(
    names: Sequence[str], queries: int, seed: int, weights: Sequence[str], *, fresh: bool, as_json: bool
) -> int:
    """Return the exit code."""
    folder, importance = Folder.around(), _importance(weights)
    files = [search_source(folder, name) for name in dict.fromkeys(names)]
    measures: dict[str, dict[str, Measure]] = {}
    problems: dict[str, str] = {}
    for file in files:
        kept = None if fresh else recent(folder, file, queries)
        visit = visit_form(folder, file.name, queries, seed, kept.first_answer if kept else None)
        # With nothing measured, an empty source would stand level with the others.
        if problem := visit.problem or (None if visit.first_answer else "no query found a row."):
            problems[file.name] = problem
            say(f"{file.name} is not ranked: {printable(problem)}", to_stderr=True)
            continue
        if visit.sample or not kept:
            kept = keep(folder, file, visit, queries)
        else:
            say(f"{file.name}: its recent sample is used. --fresh takes a new one.", to_stderr=True)
        for caveat in kept.caveats:
            say(f"{file.name}: {printable(caveat)}", to_stderr=True)
        measures[file.name] = kept.measures | rated(file.source.ratings)
    decision = decide(measures, importance)
    if as_json:
        ranked = [_entry(name, measures[name], decision) for name in decision.closeness]
        down = [
            {"source": name, "rank": None, "score": None, "problem": why} for name, why in problems.items()
        ]
        say(json.dumps(ranked + down))
    elif measures:
        _print(measures, decision)
    return 1 if problems else 0


def _importance(weights: Sequence[str]) -> dict[str, float]:
    known = list(dict.fromkeys(name for factor in FACTORS for name in (factor.dimension, factor.name)))
    importance = {}
    for pair in weights:
        name, _, number = pair.partition("=")
        if not re.fullmatch(r"\d{1,6}(\.\d*)?|\.\d+", number):
            raise GleaneryError(f'Write --weight NAME=NUMBER, like freshness=3, not "{printable(pair)}".')
        if name not in known:
            raise GleaneryError(
                f'There is no factor or dimension "{printable(name)}". {suggest(name, known)}'
            )
        importance[name] = float(number)
    return importance


def _entry(source: str, measures: Mapping[str, Measure], decision: Decision) -> dict[str, Any]:
    def figures(factor: Factor) -> dict[str, Any]:
        measure = measures.get(factor.name)
        return {
            "dimension": factor.dimension,
            "value": measure and measure.value,
            "error": measure and measure.error,
            "score": decision.scores[factor.name].get(source),
            "weight": decision.weights[factor.name],
        }

    entry = {"source": source, "rank": decision.place_of(source), "score": decision.closeness[source]}
    return entry | {"problem": None, "factors": {factor.name: figures(factor) for factor in FACTORS}}


def _print(measures: Measures, decision: Decision) -> None:
    order = list(decision.closeness)

    def cell(source: str, factor: Factor) -> str:
        measure = measures[source].get(factor.name)
        return factor.in_words(measure.value) if measure else "not measured"

    rows: list[list[Any]] = [
        ["rank", "", "", *(decision.place_of(source) for source in order)],
        ["score", "", "", *(f"{decision.closeness[source]:.3f}" for source in order)],
    ]
    for factor in FACTORS:
        weight = f"{decision.weights[factor.name]:.0%}"
        rows.append([factor.dimension, factor.name, weight, *(cell(source, factor) for source in order)])
    print_table(["", "factor", "weight", *order], rows)
    if order[1:] and not any(decision.weights.values()):
        say("No factor differs by more than chance, so the sources share first place.")

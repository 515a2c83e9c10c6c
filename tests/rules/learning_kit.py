"""Learns rules, and runs them the way that `clean` does: from their file, once they are proved sound."""

import tempfile
from pathlib import Path

import polars as pl

from cleaning.rules.learning import learn
from gleanery.rules.preparing import engine_for, named_rules
from pipelines.rules.proposals import as_rule_file
from pipelines.rules.verdicts import sound_chain


def table(columns):
    return pl.DataFrame([pl.Series(name, cells, pl.String) for name, cells in columns.items()])


def run_file(text, rows):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "learned.yml")
        path.write_text(text, encoding="utf-8")
        rule_set = named_rules([str(path)])
    return engine_for(rule_set, sound_chain(rule_set, rows.schema), rows.schema, None).run(rows)


def outcome(rows):
    return run_file(as_rule_file(learn(rows))[0], rows)


def changes(**columns):
    """What became of each value that a learned rule changed."""
    return dict(outcome(table(columns)).changes.select("before", "after").rows())


def flagged(**columns):
    rows = table(columns)
    return {cell for index in outcome(rows).flags["index"] for cell in rows.row(index)}

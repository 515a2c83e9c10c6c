"""The steps from a table to its groups of duplicates. Every door goes through `find_duplicates`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from cleaning.dedup.partitions import IN_THIS_PROCESS, Partitions
from cleaning.dedup.records import groups
from cleaning.dedup.records.arrays import Array, Pairs, distinct, pair_keys
from cleaning.dedup.records.distinct import Distinct, as_text
from cleaning.dedup.records.evidence import Agreement
from cleaning.dedup.records.fields import choose_fields
from cleaning.dedup.records.filtering import undecided
from cleaning.dedup.records.identifiers import told_apart, with_respellings
from cleaning.dedup.records.judge import shipped_judges
from cleaning.dedup.records.model import Model
from cleaning.dedup.records.options import RARE_WORDS, Options
from cleaning.dedup.records.outcome import Matching, Verdicts
from cleaning.dedup.records.passes import candidates, choose_sort_keys, sharing_a_code, within_groups
from cleaning.dedup.records.scoring import Scoring
from cleaning.dedup.records.table import Table
from cleaning.dedup.records.texts import Retypings, text_field

RowPairs = Sequence[tuple[int, int]]
_CONTEXT_REACH = 4


@dataclass(frozen=True)
class Known:
    """What is settled before matching. Rows are named by their place in the table, from 0."""

    same: RowPairs = ()
    different: RowPairs = ()
    model: Model | None = None
    # For each row that was matched before, the row that stayed for it. New rows have -1.
    kept: Array | None = None
    # Columns of labels, of which rows need the same one to match.
    labels: Collection[str] = field(default_factory=tuple)
    # For each row, the number of its class. No group has rows of two, whatever `same` says.
    classes: Array | None = None


def find_duplicates(
    rows: pl.DataFrame,
    options: Options,
    known: Known | None = None,
    *,
    uncompared: Collection[str] = (),
    partitions: Partitions = IN_THIS_PROCESS,
) -> Matching:
    """Group the rows. There must be one, a column to compare, and no mistake in `options`.

    The result goes on using `partitions`, when it is asked for scores.
    """
    known, cells = known or Known(), as_text(rows)
    model = known.model
    columns = model.columns if model else [n for n in options.match or cells.columns if n not in uncompared]
    different = np.array(known.different, np.int64).reshape(-1, 2)
    unique = Distinct.of(cells, sorted(columns), different, known.classes, partitions)
    table = table_of(unique, options, model, known.labels, partitions)
    sort_by = model.sort_by if model else list(options.sort_by or choose_sort_keys(table))
    labels, is_new = _start(unique, known)

    pairs = _within_classes(pairs_to_score(table, sort_by, options), unique, known)
    if not is_new.all():
        # An old row's own group shows how close its true matches are.
        context = within_groups(labels, _CONTEXT_REACH)
        pairs = Pairs.of_keys(
            distinct(np.concatenate([pairs[is_new[pairs.left] | is_new[pairs.right]].keys, context]))
        )
    pairs, chance, agreement = _judged(Scoring(table, pairs), model)
    text = model.text if model else text_field(table, unique.raw)
    if text:
        retypings = Retypings(table, text, pairs, chance)
        text, chance = (text, retypings.chance()) if model or retypings.are_the_rule() else (None, chance)

    chance = with_respellings(table, pairs, chance)
    vetoes = told_apart(table, unique.raw, pairs, chance)
    pinned = _pairs_of(unique.of_row[different])
    cut = model.cut if model else options.cut or groups.choose_cut(pairs, chance * (vetoes < 0), table.height)
    links = groups.Links(pairs, chance, vetoes >= 0, cut).with_apart(pinned)
    bound = model.max_variance if model else options.max_variance
    bound = links.otsu_bound(table.height) if bound is None else bound
    labels = links.regroup(labels, bound, is_new)

    model = model or Model(
        columns, table.fields, sort_by, options.window, table.rarities, agreement, text, cut, bound
    )
    verdicts = Verdicts(table, pairs, chance, vetoes, labels, links.variances(labels))
    return Matching(model, cells, unique, verdicts, known.kept)


def table_of(
    unique: Distinct,
    options: Options,
    model: Model | None = None,
    labels: Collection[str] = (),
    partitions: Partitions = IN_THIS_PROCESS,
) -> Table:
    fields = model.fields if model else choose_fields(unique.raw, unique.text, options, labels)
    return Table(fields, unique.raw, unique.text, model.rarities if model else {}, partitions)


def pairs_to_score(table: Table, sort_by: Sequence[str], options: Options) -> Pairs:
    pairs = candidates(table, sort_by, options.window)
    pairs = undecided(table, pairs) if options.field_filtering else pairs
    if RARE_WORDS in sort_by:
        return Pairs.of_keys(distinct(np.concatenate([pairs.keys, sharing_a_code(table)])))
    return pairs


def _judged(scoring: Scoring, model: Model | None) -> tuple[Pairs, Array, Agreement]:
    judges = shipped_judges()
    chance = scoring.first_round(judges.first)
    agreement = model.agreement if model else scoring.fit(chance)
    return scoring.pairs, scoring.chance(judges.second, scoring.second_evidence(chance, agreement)), agreement


def _start(unique: Distinct, known: Known) -> tuple[Array, Array]:
    """Return the groups that pins and earlier matching make, and which distinct rows are new."""
    height, joined = unique.text.height, np.array(known.same, np.int64).reshape(-1, 2)
    is_new = np.ones(height, bool)
    if known.kept is not None:
        old = np.flatnonzero(known.kept >= 0)
        joined = np.concatenate([joined, np.column_stack([old, known.kept[old]])])
        is_new[unique.of_row[old]] = False
    return _within_classes(_pairs_of(unique.of_row[joined]), unique, known).components(height), is_new


def _within_classes(pairs: Pairs, unique: Distinct, known: Known) -> Pairs:
    if known.classes is None:
        return pairs
    classes = np.empty(unique.text.height, np.int64)
    classes[unique.of_row] = known.classes
    return pairs[classes[pairs.left] == classes[pairs.right]]


def _pairs_of(ends: Array) -> Pairs:
    a, b = ends.T
    return Pairs.of_keys(distinct(pair_keys(a, b)[a != b]))

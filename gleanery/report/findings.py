"""All that the report has to say of one source, read from its snapshot."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from gleanery.report.accounts import Accounts
from gleanery.report.classes import Balance, balances
from gleanery.report.comparisons import Comparison, compare
from gleanery.report.readings import Readings, read_rows, shape_of
from gleanery.report.room import Room
from gleanery.report.run_history import History, history_of
from gleanery.stored.subjects import Subject
from pipelines.health.model import SourceHealth
from pipelines.source.quality_plan import plan_of
from pipelines.store.overview.fixes import FixTally, examples_of
from pipelines.store.overview.hand_flags import hand_flags
from pipelines.store.overview.removed import Cause, RemovedRows
from pipelines.store.overview.rows import ChosenRows
from pipelines.store.overview.runs import RunHistory
from pipelines.store.quality.spans import Span
from pipelines.store.rows.stored_table import Choice, StoredTable

_MOST_GROUPS = 3


@dataclass
class Findings:
    health: SourceHealth
    room: Room
    accounts: Accounts | None = None
    history: History | None = None
    readings: Readings | None = None
    descriptions: dict[str, str | None] = field(default_factory=dict)
    balances: list[Balance] = field(default_factory=list)
    hand_flags: list[Span] = field(default_factory=list)
    hand_flag_count: int = 0
    fixes: list[FixTally] = field(default_factory=list)
    # Of the first fixes.
    examples: list[list[tuple[str | None, str | None]]] = field(default_factory=list)
    causes: list[Cause] = field(default_factory=list)
    rejected: int = 0
    near_duplicates: int = 0
    group_count: int = 0
    groups: list[Comparison] = field(default_factory=list)
    revisions: list[Comparison] = field(default_factory=list)

    @property
    def flags(self) -> Counter[str]:
        """How many cells have each kind of flag."""
        return sum(self.readings.survey.flags.values(), Counter[str]()) if self.readings else Counter()


def find_out(
    subject: Subject,
    health: SourceHealth,
    choice: Choice | None,
    fixes: list[FixTally],
    size: int,
    on_rows: Callable[[int], None],
) -> Findings:
    """Without a choice, no rows are charted. `size` is the number of bytes that the section may take."""
    found = Findings(health, Room.within(size, 1), fixes=fixes)
    if not subject.database or health.status == "never_ran":
        return found
    source, lines = subject.file.source if subject.file else None, found.room.lines
    with subject.database.reading() as connection:
        table, removed = StoredTable.find(connection, subject.name), RemovedRows(connection, subject.name)
        found.history = history_of(RunHistory(connection, subject.name), health)
        totals = found.history.totals
        found.accounts = Accounts(totals.counts, totals.recleans, table.count(Choice()) if table else 0)
        found.examples = [examples_of(connection, fix) for fix in fixes[:lines]]
        found.causes, found.rejected = removed.causes(lines)
        near, key = removed.near_duplicates(_MOST_GROUPS), table.layout.key if table else []
        found.near_duplicates, found.group_count = near.rows, near.groups
        found.groups = [compare(group, key) for group in near.largest]
        found.revisions = [compare(group, key) for group in removed.revisions(_MOST_GROUPS)]
        if table and choice:
            rows, plan = ChosenRows(connection, table, choice), plan_of(source) if source else None
            shape = shape_of(rows, declares_gaps=bool(plan and plan.gap))
            length = rows.count // max(rows.series_count, 1)
            found.room = Room.within(size, rows.series_count * len(shape.charted), length)
            found.hand_flags, found.hand_flag_count = hand_flags(connection, table)
            found.descriptions = rows.descriptions()
            found.readings = read_rows(rows, shape, found.room, health.series, on_rows)
            found.balances = balances(found.readings, source)
    return found

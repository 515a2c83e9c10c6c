"""Writes the report: shares the page's size out among the sources, and has each one's section printed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markupsafe import Markup

from gleanery.report.choices import Choices, as_typed, choose_rows
from gleanery.report.discretion import Discretion
from gleanery.report.findings import find_out
from gleanery.report.page import Press
from gleanery.report.room import PAGE_BYTES
from gleanery.stored.export import check_output
from gleanery.stored.filters import Filters
from gleanery.stored.subjects import Subject, find_subjects, opened
from gleanery.terminal.lines import printable
from gleanery.terminal.progress import Progress
from pipelines.clock import utc_now
from pipelines.errors import GleaneryError
from pipelines.health.model import SourceHealth
from pipelines.local_files.outputs import write_whole
from pipelines.store.overview.fixes import FixTally, tally_fixes
from pipelines.wording import plural

EVERYTHING = Filters([], [], None, None)
# Further sources only have a line in the overview, and yet further ones are only counted.
_MOST_SECTIONS, _MOST_LINES = 50, 200
_LINE_BYTES = 2_500
_URGENCY = ("failing", "stale", "never_ran", "ok", "no_file")


@dataclass(frozen=True)
class Written:
    path: Path
    sources: int
    size: int
    notes: list[str]

    def __str__(self) -> str:
        return f"{self.path}: a report on {plural(self.sources, 'source')}, {self.size / 1e6:.1f} MB"


def write_report(
    names: Sequence[str],
    output: Path,
    filters: Filters = EVERYTHING,
    *,
    db: str | None,
    folder: Path | None = None,
) -> Written:
    if output.suffix.lower() not in (".html", ".htm"):
        raise GleaneryError(f"The report is a web page, so -o needs a name that ends in .html, not {output}.")
    if not (subjects := find_subjects(names, db, folder)):
        raise GleaneryError("There are no source files in sources/ yet.")
    for address in {subject.address for subject in subjects}:
        check_output(output, address)
    with opened(subjects, frozen=True):
        choices = choose_rows(subjects, filters)
        page, notes = _page(subjects, choices, as_typed(filters))
    write_whole({output: lambda file: file.write(page)})
    return Written(output, len(subjects), len(page), [*map(printable, [*choices.notes, *notes])])


def _page(subjects: Sequence[Subject], choices: Choices, options: str) -> tuple[bytes, list[str]]:
    press, now = Press(Discretion(subjects)), utc_now()
    judged = sorted(
        ((s, s.judge(s.place)) for s in subjects), key=lambda pair: _URGENCY.index(pair[1].status)
    )
    listed, detailed = judged[:_MOST_LINES], judged[:_MOST_SECTIONS]
    heading: dict[str, Any] = {
        "now": now,
        "options": options,
        "places": list(dict.fromkeys(subject.place for subject, _ in listed)),
        "states": Counter(health.status for _, health in judged),
        "only_source": subjects[0].name if len(subjects) == 1 else None,
        "notes": choices.notes,
    }
    rows = {s.name: press.overview_row(health=health, found=None) for s, health in listed[len(detailed) :]}
    spare = PAGE_BYTES - len(press.page([*rows.values()], [], **heading)) - _LINE_BYTES * len(detailed)
    sections: dict[str, Markup] = {}
    fixes, notes = _fixes([subject for subject, _ in detailed]), []
    # The small ones come first, and leave what they do not need to the large ones.
    for subject, health in sorted(detailed, key=lambda pair: _rows(pair[1])):
        name, size = subject.name, spare // (len(detailed) - len(sections))
        with Progress(printable(name)) as progress:
            found = find_out(
                subject, health, choices.by_source.get(name), fixes.get(name, []), size, progress
            )
        rows[name] = press.overview_row(health=health, found=found)
        size -= max(0, len(rows[name].encode()) - _LINE_BYTES)
        sections[name], drawn = press.section(found, size, options=options, misfit=choices.misfits.get(name))
        spare -= len(sections[name].encode()) + max(0, len(rows[name].encode()) - _LINE_BYTES)
        if found.readings and 0 < drawn < (count := found.readings.rows.series_count):
            notes.append(
                f"{name}: {drawn:,} of {count:,} series are drawn, the oddest first. --device draws others."
            )
    if len(detailed) < len(judged):
        notes.append(
            f"{len(detailed)} of {len(judged):,} sources are shown in full. Name others to see them."
        )
    ordered = [rows[s.name] for s, _ in listed], [sections[s.name] for s, _ in detailed]
    return press.page(*ordered, **heading), notes


def _rows(health: SourceHealth) -> int:
    return sum(series.rows for series in health.series)


def _fixes(subjects: Sequence[Subject]) -> dict[str, list[FixTally]]:
    fixes: dict[str, list[FixTally]] = {}
    for database in {subject.database for subject in subjects if subject.database}:
        with database.reading() as connection:
            fixes |= tally_fixes(connection, [s.name for s in subjects if s.database is database])
    return fixes

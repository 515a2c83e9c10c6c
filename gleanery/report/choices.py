"""What `--device`, `--where`, `--from` and `--to` choose in each source."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gleanery.stored.filters import Filters, choice_of
from gleanery.stored.subjects import Subject
from pipelines.errors import GleaneryError
from pipelines.source.typed_words import word_of
from pipelines.store.rows.stored_table import Choice, StoredTable


@dataclass
class Choices:
    by_source: dict[str, Choice] = field(default_factory=dict)
    # Why the options do not apply to a source.
    misfits: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def choose_rows(subjects: Sequence[Subject], filters: Filters) -> Choices:
    """Options that fit none of the tables are a mistake."""
    choices, is_found = Choices(), dict[tuple[str, str], bool]()
    for subject in subjects:
        if not subject.database:
            continue
        with subject.database.reading() as connection:
            if not (table := StoredTable.find(connection, subject.name)):
                continue
            try:
                choice = choices.by_source[subject.name] = choice_of(table, filters)
            except GleaneryError as error:
                choices.misfits[subject.name] = str(error)
                continue
            for column, values in choice.values.items():
                for value in values:
                    named = "device" if column == table.device else column, word_of(value)
                    is_found[named] = is_found.get(named) or table.has(Choice({column: [value]}))
    if choices.misfits and not choices.by_source:
        raise GleaneryError(next(iter(choices.misfits.values())))
    choices.notes = [
        f'No row has "{word}" as its {column}.' for (column, word), found in is_found.items() if not found
    ]
    return choices


def as_typed(filters: Filters) -> str:
    options = [
        *(("--device", device) for device in filters.devices),
        *(("--where", pair) for pair in filters.where),
        ("--from", filters.start),
        ("--to", filters.end),
    ]
    return " ".join(f"{option} {value}" for option, value in options if value is not None)

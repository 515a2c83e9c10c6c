"""What is worth telling about the cleaned columns."""

from collections.abc import Iterator, Mapping

from cleaning.cells import CleanColumn
from cleaning.zones import DISPUTED_ABBREVIATION
from pipelines.formats.base import excerpt
from pipelines.source.model import Source
from pipelines.wording import plural

_SHOWN_CODES = 10


def notes_on_zones(source: Source, columns: Mapping[str, CleanColumn]) -> list[str]:
    return [
        f"{name}: {DISPUTED_ABBREVIATION} was read as US Central time (-06:00); `zones` can change that"
        for name, column in columns.items()
        if column.times is not None
        and DISPUTED_ABBREVIATION not in source.columns[name].zones
        and (column.times["zone"] == DISPUTED_ABBREVIATION).any()
    ]


def notes_on_codes(unknown: Mapping[str, set[str]]) -> Iterator[str]:
    for name, codes in unknown.items():
        if codes:
            shown = ", ".join(excerpt(code, 30) for code in sorted(codes)[:_SHOWN_CODES])
            more = ", ..." * (len(codes) > _SHOWN_CODES)
            yield f"{name}: {plural(len(codes), 'unknown code')} left untranslated ({shown}{more})"

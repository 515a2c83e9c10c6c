"""Fields that come and go without being drift. They are worth a note, since one may be another renamed."""

from pipelines.batches.batch import Batch
from pipelines.formats.base import excerpt
from pipelines.source.model import Source

_MOST_REMEMBERED = 1_000
_MOST_NAMED = 8


class FieldWatch:
    def __init__(self, source: Source, remembered: dict[int, list[str]]) -> None:
        """`remembered` has the fields of each part, and is added to."""
        self._source, self._remembered = source, remembered
        self._new: dict[str, None] = {}
        self._gone: dict[str, str] = {}

    def watch(self, batch: Batch) -> None:
        for at, page in enumerate(batch.pages):
            if not page.rows or at in batch.drift:
                continue
            part, known = self._source.each_part[page.part - 1], self._remembered.setdefault(page.part, [])
            if len(known) >= _MOST_REMEMBERED:
                continue
            # An element's classes are mostly for looks, and what stands around the rows for paging.
            names = {name[:200] for name in page.rows.origin.field_names() if not name.startswith((".", "/"))}
            new = sorted(names.difference(known))[:_MOST_REMEMBERED]
            self._new |= dict.fromkeys(new if known else ())
            known += new
            for column, lacking in page.rows.absent.items():
                for field in part.fields_of(column) if len(lacking) == len(page.rows) else ():
                    if field in known and field not in names:
                        self._gone.setdefault(field, page.url)

    def notes(self) -> list[str]:
        named = ", ".join(f'"{excerpt(name, 60)}"' for name in list(self._new)[:_MOST_NAMED])
        more = f" and {len(self._new) - _MOST_NAMED:,} more" if len(self._new) > _MOST_NAMED else ""
        gone = [f'"{field}" is absent from {url}' for field, url in self._gone.items()]
        return [*([f"new fields: {named}{more}"] if named else []), *gone[:_MOST_NAMED]]

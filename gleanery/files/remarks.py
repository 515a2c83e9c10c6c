"""What a reader set aside, mended or guessed, in words."""

from collections.abc import Iterator, Sequence

from pipelines.formats.readers.model import Kind, Remarks
from pipelines.wording import plural

# Each of these could be a row that was misjudged, so its text is shown.
_SHOWN: dict[Kind, str] = {"title": "set aside above the table", "footnote": "set aside below the table"}
_COUNTED: dict[Kind, tuple[str, str]] = {
    "blank": ("set aside", "blank row"),
    "comment": ("set aside", "comment"),
    "header": ("set aside", "repeated header"),
    "rejoined": ("rejoined", "broken record"),
}
_LINES_NAMED = 8


def sentences(label: str, remarks: Remarks, header: Sequence[str | None] = ()) -> Iterator[str]:
    if header and not any(header):
        yield f"{label}: it has no header, so its columns are numbered from column_1."
    for kind, examples in remarks.examples.items():
        count = remarks.counts[kind]
        if kind in _COUNTED:
            verb, noun = _COUNTED[kind]
            lines = [str(line) for line, _ in examples[:_LINES_NAMED] if line]
            where = f", at {', '.join(lines)}{', ...' * (count > len(lines))}" if lines else ""
            yield f"{label}: {verb} {plural(count, noun)}{where}"
            continue
        lead = f"{_SHOWN[kind]}: " if kind in _SHOWN else ""
        for line, text in examples:
            yield f"{label}{f':{line}' if line else ''}: {lead}{text}"
        if count > len(examples):
            yield f"{label}: {lead}{count - len(examples):,} more like these"

"""Text whose columns are made by spaces, by drawn boxes or by fixed widths."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path, PurePosixPath

from pipelines.formats.readers.content import Content
from pipelines.formats.readers.framing import FIRST_ROWS
from pipelines.formats.readers.model import BadFile, Table
from pipelines.formats.readers.text.aligned import boxes, spaces
from pipelines.formats.readers.text.aligned.layout import FixedCutter, Layout, read_layout
from pipelines.formats.readers.text.aligned.rows import CutPlan, Lines, bare, table_of

LAYOUT_SUFFIX = ".layout.csv"
_RULER_SIGNS = ("--", "==", "──", "━━", "══")
_DASHES = re.compile(r" *-{2,}(?: +-+)+ *")
_LONGEST_SPACED_LINE, _SAMPLE_CHARACTERS = 100_000, 400_000


def layout_of(content: Content) -> Path | None:
    if content.hints.layout or content.hints.sep or content.folder is None:
        return content.hints.layout
    name = PurePosixPath(content.name)
    if name.suffix.lower() in (".csv", ".tsv"):
        return None
    beside = (content.folder / f"{stem}{LAYOUT_SUFFIX}" for stem in (name.stem, name.name))
    # The name may be too long for a file.
    with suppress(OSError):
        return next(filter(Path.is_file, beside), None)
    return None


def is_boxed(first_text: str) -> bool:
    """Whether rulers show that this is no delimited text, whatever its cells hold."""
    start = first_text[:8192]
    if not any(sign in start for sign in _RULER_SIGNS):
        return False
    lines = start.splitlines()
    return boxes.plan_of(lines) is not None or any(
        _DASHES.fullmatch(line) and "  " in above.strip() and len(above.split()) >= len(line.split())
        for above, line in pairwise(lines[:12])
    )


def aligned_table(content: Content, lines: Lines, *, surely: bool = False) -> Table | None:
    """Return None for what is one column. `surely` is for a user who says that spaces separate."""
    sample = _sample(content, lines)
    texts = list(map(bare, sample))
    if max(map(len, texts), default=0) > _LONGEST_SPACED_LINE:
        return None
    plan = boxes.plan_of(texts)
    if plan and content.hints.header == 0:
        plan = replace(plan, header=[None] * len(plan.header), header_at=None, first_row=0)
    plan = plan or spaces.plan_of(texts, content.hints.header, surely=surely)
    return _table(content, plan, lines, sample) if plan else None


def fixed_table(content: Content, layout: Path, lines: Lines) -> Table:
    found, sample = read_layout(layout), _sample(content, lines)
    texts, skipped = list(map(bare, sample)), content.hints.header
    if skipped is None:
        skipped = next((at + 1 for at, line in enumerate(texts[:20]) if _is_header(line, found)), 0)
    cutter = FixedCutter(found, texts[skipped:])
    misfit = "it is shorter than the other lines, or has text where the layout has no column"
    plan = CutPlan([*found.names], cutter, misfit, skipped - 1 if skipped else None, skipped)
    table = _table(content, plan, lines, sample)
    table.remarks.add("note", None, f"It is cut by the layout {layout.name}, {found.reading}.")
    for gap in cutter.left_out:
        where = (
            f"characters {gap.start + 1} to {gap.stop}" if gap.stop else f"all after character {gap.start}"
        )
        table.remarks.add("note", None, f"The layout leaves out {where}, where there is text.")
    return table


def _is_header(line: str, layout: Layout) -> bool:
    """Whether the line spells the layout's names, perhaps cut to their widths."""
    cells = [line[start:end].strip().casefold() for start, end in layout.spans]
    names = [name.casefold() for name in layout.names]
    is_cut = all(
        cell == name[: end - start].strip()
        for cell, name, (start, end) in zip(cells, names, layout.spans, strict=True)
    )
    return is_cut or line.casefold().split() == " ".join(names).split()


def _sample(content: Content, lines: Lines) -> list[str]:
    header = content.hints.header or 0
    sample, size = [], 0
    for line in islice(lines(), header + FIRST_ROWS):
        sample.append(line)
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(sample) > header + 3:
            break
    if header > len(sample):
        raise BadFile(f"--header is {header}, but the last line is {len(sample)}.")
    return sample


def _table(content: Content, plan: CutPlan, lines: Lines, sample: list[str]) -> Table:
    name = PurePosixPath(content.name).stem
    return table_of(name, plan, lines, sample, content.hints)

"""How the lines of spaced text are best cut: at every space, at wide gaps, or by position."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from pipelines.formats.readers import framing
from pipelines.formats.readers.framing.columns import is_value, kind_of
from pipelines.formats.readers.text.aligned.gutters import GutterCutter, columns_of, spans_of
from pipelines.formats.readers.text.aligned.rows import COMMENT, Cut, CutPlan
from pipelines.formats.readers.text.aligned.start import SpacedStart, uncommented
from pipelines.formats.readers.text.aligned.words import (
    RULER,
    by_gaps,
    by_moments,
    by_words,
    count_values,
    has_gap,
    usual_count,
)

_ENOUGH = 0.7
_FRAMED_ROWS = 40


@dataclass(frozen=True)
class _Way:
    cut: Cut
    width: int
    names: list[str] | None
    # Of the rows that it can cut. It is 0 if the header does not fit.
    share: float


def plan_of(lines: list[str], header: int | None, *, surely: bool) -> CutPlan | None:
    """`header` is the user's word: its line from 1, or 0 for none."""
    texts = [at for at, line in enumerate(lines) if line.strip() and not RULER.fullmatch(line)]
    plain = [at for at in texts if not COMMENT.match(lines[at])]
    if not (places := plain or texts):
        return None
    if header is not None:
        tries = [(header - 1 if header else None, header)]
    else:
        top, above = SpacedStart(lines, places).find()
        if above is not None and len(by_words(lines[above])) == 1 and not (surely or has_gap(lines[top])):
            # The heading of one column, whose cells hold spaces.
            return None
        tries = [*([] if above is None else [(above, above + 1)]), (top, top + 1), (None, top)]
    for header_at, first_row in tries:
        body = _without_notes([lines[at] for at in places if at >= first_row])
        heading = None if header_at is None else uncommented(lines[header_at]).replace("\xa0", " ")
        if not body or not (surely or _is_table(heading, body)):
            continue
        if (way := _best_way(heading, lines[first_row], body, surely=surely)) is None:
            continue
        rows = [cells for line in body[:_FRAMED_ROWS] if (cells := way.cut(line))]
        if way.names is None or header or framing.top_of([way.names, *rows]).header_at == 0:
            rulers = {line for line in lines[: first_row + 1] if RULER.fullmatch(line)}
            return CutPlan(
                [*way.names] if way.names else [None] * way.width,
                way.cut,
                f"it does not fit the {way.width} columns of the other lines",
                header_at,
                first_row,
                partial(_is_ruler, rulers),
                has_comments=bool(plain),
            )
    return None


def _is_ruler(known: set[str], line: str) -> bool:
    """Dashes with spaces between them may be a row of missing values."""
    return line in known or (line[-1:] in "-=_─" and " " not in line.strip() and bool(RULER.fullmatch(line)))


def _without_notes(lines: list[str]) -> list[str]:
    """Notes would hide the gutters. Whether they are notes is decided when the file ends."""
    if len(lines) < 3:
        return lines
    words, has_gaps = usual_count(by_words, lines), usual_count(by_gaps, lines) > 1
    end = len(lines)
    while end and not has_gap(line := lines[end - 1]) and (has_gaps or len(by_words(line)) != words):
        if is_value(line.split()[0]):
            break
        end -= 1
    return lines[:end] if 2 * end >= len(lines) else lines


def _is_table(heading: str | None, body: list[str]) -> bool:
    """As opposed to prose, or one column of names, addresses or times."""
    values = sum(map(count_values, body)) / len(body)
    gapped = sum(map(has_gap, body)) / len(body)
    if gapped > (0.5 if values > 0.5 else 0.8) or (heading and has_gap(f"|{heading}") and values):
        return True
    words = usual_count(by_words, body)
    share = sum(len(by_words(line)) == words for line in body) / len(body)
    if words < 2 or share < _ENOUGH:
        return False
    if heading is not None:
        is_named = len(by_words(heading)) in (words, words - body[0].startswith('"'), _moments(body))
        return is_named and (values > 0.5 or (share == 1 and words > 2 and len(body) > 2))
    are_times = len(body) > 1 and all(kind_of(line.strip()) in ("date", "clock") for line in body[1:])
    return not are_times and (values > 1.5 or (share == 1 and values > 0.5 and len(body) > 1))


def _moments(body: list[str]) -> int:
    return usual_count(by_moments, body[:_FRAMED_ROWS])


def _best_way(heading: str | None, under: str, body: list[str], *, surely: bool) -> _Way | None:
    words, gaps = _by_count(by_words, heading, body), _by_count(by_gaps, heading, body)
    if heading and not words.share and 1 < _moments(body) < words.width:
        moments = _by_count(by_moments, heading, body)
    else:
        moments = words
    ruled = spans_of([under]) if heading and RULER.fullmatch(under) else []
    places = _by_place(ruled if len(ruled) > 1 else None, heading, body)
    is_placed = places.share >= _ENOUGH and places.width >= gaps.width
    if is_placed and len(ruled) > 1:
        return places
    if moments is not words and moments.share >= _ENOUGH and moments.width > places.width:
        return moments
    if words.share == 1:
        if is_placed and places.width == words.width:
            if any(words.cut(line) != places.cut(line) for line in body):
                return places if all(map(has_gap, body)) else words
            return replace(
                words, cut=lambda line: words.cut(line) or (places.cut(line) if has_gap(line) else None)
            )
        return places if is_placed and heading is None and _holds_phrases(places, body) else words
    if is_placed and (
        words.share < _ENOUGH or places.width >= words.width or (gaps.width > 1 and not heading)
    ):
        return places
    best = max(words, gaps, moments, key=lambda way: way.share)
    return best if best.share >= _ENOUGH or (surely and best.share) else None


def _by_count(split: Callable[[str], list[str]], heading: str | None, body: list[str]) -> _Way:
    width = usual_count(split, body)

    def cut(line: str) -> list[str] | None:
        return cells if len(cells := split(line)) == width else None

    names = None
    if heading is not None:
        spellings = [split(heading), by_gaps(heading)]
        if body[0].startswith('"') and heading.startswith('"'):
            # R writes no heading above the names of its rows.
            spellings.append(["", *split(heading)])
        names = next((names for names in spellings if len(names) == width), [])
    return _rated(cut, width, names, body)


def _by_place(ruled: list[tuple[int, int]] | None, heading: str | None, body: list[str]) -> _Way:
    wide = [line.expandtabs() for line in body]
    spans = ruled or columns_of(heading and heading.expandtabs(), wide)
    cutter = GutterCutter(spans, wide)
    names = None if heading is None else cutter.heading(heading)
    if names and 2 * sum(map(bool, names[1:])) < len(names) - 1:
        names = []
    return _rated(cutter, len(spans), names, body)


def _rated(cut: Cut, width: int, names: list[str] | None, body: list[str]) -> _Way:
    is_possible = width > 1 and names != []
    return _Way(cut, width, names, sum(cut(line) is not None for line in body) / len(body) * is_possible)


def _holds_phrases(way: _Way, lines: list[str]) -> bool:
    """Whether the cells with spaces are words, not values that have run together."""
    phrases = [cell for line in lines for cell in way.cut(line) or () if " " in cell]
    return bool(phrases) and not any("  " in cell or count_values(cell) for cell in phrases)

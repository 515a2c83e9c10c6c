"""A look at a sheet's XML before calamine reads it.

calamine sets aside memory for every cell up to the farthest, and ends the process if there is not enough.
It also gives errors and formulas without a result as empty, dates before 1900 as midnight,
and 00007 as 7.
"""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from pipelines.formats.pages.html_tree import Element
from pipelines.formats.readers.archives import too_large
from pipelines.formats.readers.names import local
from pipelines.formats.readers.office.packages import Package, elements
from pipelines.formats.readers.office.values import is_padding_format, is_time_format, moment_of, padded
from pipelines.formats.readers.office.workbooks.sheets import SheetSurvey

_PIECE_BYTES = 2**20
_CONTENT = re.compile(rb"<(?:\w+:)?(?:v|is|f)[\s>]")
_FILLED = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*><(?!/c>)')
_SHARED = re.compile(rb't="s"[^>]*><v>(\d+)')
_NEGATIVE = re.compile(rb' s="(\d+)"[^>]*>(?:<f[^v]*?>)?<v>-')
_UNUSUAL = tuple(
    re.compile(pattern)
    for pattern in (
        rb"""t=["']e["']|t='""",
        rb'<c(?! r="[A-Z]+\d+"[^>/]*(?:/>|><))[\s>]',
        rb":c[\s>]",
        rb"</f>(?!<v>[^<])",
        rb"<f[^>]*/>(?!<v>[^<])",
        rb"<v>-?\d{16,}<",
    )
)
_PLACE = re.compile(r"\$?([A-Za-z]+)\$?(\d+)")
_LONG_WHOLE = re.compile(r"-?\d{16,400}")
_BUILT_IN_TIMES = {
    **dict.fromkeys((14, 15, 16, 17, 22), "d"),
    **dict.fromkeys((18, 19, 20, 21, 45, 47), "h"),
    46: "[h]",
}


class Surveyor:
    def __init__(self, package: Package, parts: dict[str, str], *, from_1904: bool) -> None:
        self._package, self._parts, self._from_1904 = package, parts, from_1904

    def has_cells(self, part: str) -> bool:
        return any(_CONTENT.search(piece) or b"\0" in piece[:4] for piece in self._pieces(part))

    def survey(self, part: str) -> SheetSurvey:
        survey, shared = SheetSurvey(), 0
        for piece in self._pieces(part):
            if self._is_unusual(piece):
                return self._cell_by_cell(part)
            if places := _FILLED.findall(piece):
                letters, rows = map(set, zip(*places, strict=True))
                survey.reach(max(map(int, rows)) - 1, max(_column(one.decode()) for one in letters))
            shared += sum(
                self._long_texts.get(int(at), 0) for at in self._long_texts and _SHARED.findall(piece)
            )
            self._check_shared(shared)
        return survey

    def _pieces(self, part: str) -> Iterator[bytes]:
        """Each ends after a cell, if it has one."""
        with self._package.open(part) as file:
            rest = b""
            while piece := file.read(_PIECE_BYTES):
                whole, end, rest = (rest + piece).rpartition(b"</c>")
                yield whole + end if end else rest
                rest = rest if end else rest[-200:]
            yield rest

    def _is_unusual(self, piece: bytes) -> bool:
        return (
            b"\0" in piece[:4]
            or any(pattern.search(piece) for pattern in _UNUSUAL)
            or any(style.decode() in self._time_formats for style in set(_NEGATIVE.findall(piece)))
            or any(f's="{style}"'.encode() in piece for style in self._paddings)
        )

    def _cell_by_cell(self, part: str) -> SheetSurvey:
        survey, row, shared = SheetSurvey(), -1, 0
        with self._package.open(part) as file:
            for element in elements(file, "row"):
                row, column = int(element.get("r") or row + 2) - 1, -1
                for cell in element:
                    place = _PLACE.fullmatch(cell.get("r") or "")
                    column = _column(place[1]) if place else column + 1
                    if len(cell):
                        shared += self._look_at(cell, int(place[2]) - 1 if place else row, column, survey)
                self._check_shared(shared)
        return survey

    def _look_at(self, cell: Element, row: int, column: int, survey: SheetSurvey) -> int:
        """Return the length of the long shared text that the cell repeats, if it does."""
        survey.reach(row, column)
        parts = {local(child.tag): child.text or "" for child in cell}
        kind, value = cell.get("t", "n"), parts.get("v", "")
        if "f" in parts and not value and "is" not in parts and not (kind == "str" and "v" in parts):
            survey.put_formula(row, column, parts["f"] or "(shared formula)")
        elif kind == "e":
            survey.put(row, column, value)
        elif kind == "s" and value:
            return self._long_texts.get(int(value), 0)
        elif kind == "n" and _LONG_WHOLE.fullmatch(value):
            survey.put(row, column, int(value))
        elif kind == "n" and value[:1].isdecimal() and (code := self._paddings.get(cell.get("s"))):
            survey.put(row, column, padded(float(value), code))
        elif kind == "n" and value.startswith("-") and (code := self._time_formats.get(cell.get("s"))):
            survey.put(row, column, moment_of(float(value), code, from_1904=self._from_1904))
        return 0

    def _check_shared(self, characters: int) -> None:
        if characters > (limit := self._package.content.max_unpacked):
            raise too_large(limit)

    @cached_property
    def _long_texts(self) -> dict[int, int]:
        """The lengths of the shared texts that would fill the memory if many cells repeated them."""
        if "sharedStrings" not in self._parts:
            return {}
        with self._package.open(self._parts["sharedStrings"]) as file:
            lengths = (sum(map(len, text.itertext())) for text in elements(file, "si"))
            return {at: length for at, length in enumerate(lengths) if length > 100}

    @cached_property
    def _time_formats(self) -> dict[str, str]:
        return {style: code for style, code in self._formats.items() if is_time_format(code)}

    @cached_property
    def _paddings(self) -> dict[str, str]:
        return {style: code for style, code in self._formats.items() if is_padding_format(code)}

    @cached_property
    def _formats(self) -> dict[str, str]:
        """The number format of each style."""
        if "styles" not in self._parts:
            return {}
        root = self._package.root(self._parts["styles"])
        own = {int(one.get("numFmtId")): one.get("formatCode", "") for one in root.iterfind("{*}numFmts/*")}
        formats = _BUILT_IN_TIMES | own
        codes = (
            formats.get(int(style.get("numFmtId", 0)), "") for style in root.iterfind("{*}cellXfs/{*}xf")
        )
        return {str(at): code for at, code in enumerate(codes)}


@cache
def _column(letters: str) -> int:
    number = 0
    for letter in letters[:8].upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1

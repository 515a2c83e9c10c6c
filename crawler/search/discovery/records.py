"""What a result page repeats, as columns of text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lxml import etree

from pipelines.drafting.candidates.model import Candidate
from pipelines.formats.pages.html_tree import Element, is_unseen, text_of

_SAMPLE = 20
_MOST_GROUPS = 200
_MOST_NODES = 400
_NO_CONTENT = frozenset(("head", "nav", "aside", "select", "button", "textarea", "noscript", "svg", "label"))
_AROUND = re.compile(
    r"(?i)(?<![\w-])(nav(bar|igation)?|menu|sidebar|pagination|pager|facets?|contentinfo)(?![\w-])"
)
_EMPHASIS = frozenset(("b", "strong", "em", "i", "u", "mark", "font", "sup", "sub", "wbr", "abbr"))
_MARKED = re.compile(r"(?i)highl|\bhl\b|match|keyword|\bterm|\bhit\b|\bred\b")
_STATE = re.compile(r"(?i)\d|odd|even|alt|first|last|active")
_LEADS = frozenset(("dt", "h2", "h3", "h4", "h5"))
_SEPARATOR = re.compile(r"\s[-–—/]\s|\s*[|·•｜；;\u3000]\s*|\s(?=\w+：)")
_NAMED = re.compile(r"([^\d:：]{1,24}?)\s*(?:：|: )\s*(.+)")


@dataclass
class RecordField:
    # Its header, label or key, and the classes of its markup.
    name: str
    values: list[str] = field(default_factory=list)
    is_link: bool = False
    # The page itself shows the name.
    is_named: bool = False


@dataclass(frozen=True)
class Records:
    # The same for the results of any query.
    place: str
    count: int
    # Those that most of the first records have.
    columns: Sequence[RecordField]

    @property
    def weight(self) -> float:
        """The results outweigh menus, and also the fields within them and the boxes around them."""
        size = sum(min(len(value), 200) + 10 for column in self.columns for value in column.values)
        whole = size * self.count / min(self.count, _SAMPLE)
        return whole * min(len(self.columns), 4) * self.count / (self.count + 1)

    @property
    def content(self) -> tuple[int, tuple[str, ...]]:
        return self.count, tuple(value for column in self.columns for value in column.values)


def records_of(candidate: Candidate) -> Records:
    """For JSON, XML and delimited text."""
    fields = (each for each in candidate.fields if not each.height and each.sample)
    return Records(
        candidate.place,
        candidate.count,
        [RecordField(f.label, list(f.sample), is_named=True) for f in fields],
    )


def records_in(root: Element) -> list[Records]:
    groups: dict[str, list[Element]] = defaultdict(list)
    stack = [(root, "")]
    while stack:
        parent, place = stack.pop()
        children = [(child, f"{place}/{_step(child)}"[-300:]) for child in parent if _is_content(child)]
        for child, own in children:
            groups[own].append(child)
        stack += reversed(children)
    repeated = sorted((group for group in groups.items() if group[1][1:]), key=lambda group: -len(group[1]))
    found = (_records(place, elements) for place, elements in repeated[:_MOST_GROUPS])
    return [records for records in found if records and records.columns]


def _is_content(element: Element) -> bool:
    if element.tag in ("header", "footer"):
        return next(element.iterancestors("article", "section", "li", "main"), None) is not None
    marks = " ".join(element.get(name, "") for name in ("id", "class", "role"))
    is_around = element.tag != "body" and _AROUND.search(marks)
    return not (element.tag in _NO_CONTENT or is_unseen(element) or is_around)


def _step(element: Element) -> str:
    if element.tag == "table":
        # Tables side by side are one list only if they are as wide.
        return f"table{len(next(element.iter('tr'), ()))}"
    classes = [] if element.tag in ("tr", "li") else element.get("class", "").split()
    return ".".join([str(element.tag), *[name for name in classes if not _STATE.search(name)][:1]])


def _records(place: str, elements: list[Element]) -> Records | None:
    header: list[str] = []
    if elements[0].tag in ("th", "dd"):
        return None
    if elements[0].tag == "tr":
        header, elements = _under_header(elements)
    found: dict[str, RecordField] = {}
    sample = elements[:_SAMPLE]
    for element in sample:
        if element.xpath("boolean(.//input[not(@type) or @type='text' or @type='search'])"):
            continue
        for key, piece in _cells(element, header) if header else _pieces(element):
            column = found.setdefault(key, RecordField(piece.name, [], piece.is_link, piece.is_named))
            column.values += piece.values
    usual = [column for column in found.values() if len(column.values) > len(sample) / 2]
    return Records(place, len(elements), usual if header else list(_without_captions(usual)))


def _under_header(rows: list[Element]) -> tuple[list[str], list[Element]]:
    width = Counter(map(len, rows)).most_common(1)[0][0]
    if width < 2 or rows[0].find(".//table") is not None:
        return [], rows
    rows = [row for row in rows if len(row) == width]
    heads = [
        *rows[0].xpath("ancestor::table[1]/thead/tr"),
        *(row for row in rows[:1] if row.find("td") is None),
    ]
    body = [row for row in rows if row.find("td") is not None]
    # Old pages write the header in plain cells.
    if not heads and body[2:] and body[0].find("th") is None and not re.search(r"\d", text_of(body[0])):
        is_apart = body[0].find(".//a") is None and body[1].find(".//a") is not None
        if is_apart or all(re.search(r"\d", text_of(row)) for row in body[1:4]):
            heads, body = body[:1], body[1:]
    return [text_of(cell) for cell in heads[-1]] if heads else [], body


def _cells(row: Element, header: list[str]) -> Iterator[tuple[str, RecordField]]:
    for at, (name, cell) in enumerate(zip(header, row, strict=False)):
        if text := text_of(cell):
            yield str(at), RecordField(name, [text], cell.find(".//a") is not None, is_named=True)


def _pieces(element: Element) -> Iterator[tuple[str, RecordField]]:
    """Yield each value with a key that says where in the record it stands."""
    seen: Counter[str] = Counter()
    for holder, text, is_link in (run for part in _parts(element) for run in _runs(part)):
        for part in [text] if is_link else _split(text):
            named = None if is_link else _NAMED.fullmatch(part)
            key = named[1] if named else str(holder.tag) if holder.tag in ("li", "td") else _step(holder)
            seen[key] += 1
            name = named[1] if named else holder.get("class", "")
            yield f"{key} {seen[key]}", RecordField(name, [named[2] if named else part], is_link, bool(named))


def _parts(element: Element) -> Iterator[Element]:
    """A heading's record goes on to the next heading."""
    yield element
    for at, sibling in enumerate(element.itersiblings() if element.tag in _LEADS else ()):
        if sibling.tag == element.tag or at > 8:
            return
        yield sibling


def _runs(element: Element) -> Iterator[tuple[Element, str, bool]]:
    """Yield each stretch of text that only emphasis interrupts, with the element that holds it."""
    holders, text = [element], ""
    walk = etree.iterwalk(element, events=("start", "end"))
    for _, (event, node) in zip(range(2 * _MOST_NODES), walk, strict=False):
        is_marked = node.tag in _EMPHASIS or (node.tag == "span" and _MARKED.search(node.get("class", "")))
        is_label = is_marked and event == "start" and (node.text or "").rstrip().endswith((":", "："))
        if not is_marked or is_label or node is element:
            if text.strip():
                shown = re.sub(r"[^\S\u3000]+", " ", text).strip()
                yield holders[-1], shown, any(holder.tag == "a" for holder in holders)
            text = ""
        if not is_marked:
            holders = [*holders, node] if event == "start" else holders[:-1]
        if event == "end":
            text += node.tail or ""
        elif _is_content(node) or node.tag == "label":
            text += node.text or ""
        else:
            walk.skip_subtree()


def _split(text: str) -> list[str]:
    """Part a line like "Bonn, DE · 60 m" into its values, and leave a sentence whole."""
    parts = _SEPARATOR.split(text)
    if len(text) < 120 and not text.endswith((".", "。", "…")):
        finer = [each for part in parts for each in re.split(r", (?!\d{4}\b)|，| ?[(（]|[)）]", part)]
        parts = finer if all(len(each.split()) < 5 and len(each) < 30 for each in finer) else parts
    return [part.strip() for part in parts if re.search(r"\w", part)]


def _without_captions(columns: list[RecordField]) -> Iterator[RecordField]:
    """What is the same in each record is no value, and may be the name of the next."""
    caption = ""
    for column in columns:
        if len(set(column.values)) == 1 and not column.is_named:
            caption = "" if column.is_link else column.values[0]
            continue
        is_captioned = bool(caption) and not column.is_named
        yield RecordField(caption, column.values, column.is_link, is_named=True) if is_captioned else column
        caption = ""

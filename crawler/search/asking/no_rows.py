"""What a result page without rows means: nothing found, a query refused, or a fault."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from lxml import etree

from pipelines.formats.pages.html_tree import Element, is_unseen, parse

# A page with more lines of its own may be showing the rows in another way.
_MOST_LINES = 12
_LONGEST_TEXT = 200_000
_INLINE = frozenset(("a", "b", "i", "u", "em", "strong", "span", "font", "mark", "small", "q", "code"))

_WALL = re.compile(
    r"(?i)\b(log ?in|sign ?in|password|captcha|access denied|forbidden|unauthori[sz]ed|expired|maintenance"
    r"|too many (requests|queries|searches)|rate limit|quota|blocked|unavailable|try (again )?later"
    r"|timed? ?out|page (was )?not found|token)\b|登[录陆]|验证码|维护|频繁|过期|超时|繁忙|稍后|权限"
)
_ERROR = re.compile(
    r"(?i)\b(errors?|exception|failed|failure|went wrong|could ?n[o']t (connect|load)|traceback)\b"
    r"|fehler|erreur|错误|异常|失败|出错"
)
_TOO_MANY = re.compile(r"(?i)too many (results|matches|records|hits|rows)|too broad|[结果记录]{2}[过太]多")
_TOO_LITTLE = re.compile(
    r"(?i)\b(at least|minimum( of)?) (\d|one|two|three|four)|too short|is required|至少|不能为空"
)
_ASKS = re.compile(r"(?i)\b(please |^)(enter|type|select|choose|provide|specify)\b|请(输入|选择|填写)")
_NOTHING = re.compile(
    r"(?i)\b(no|zero|(?<![\d,.])0) (\w+ ){0,2}?"
    r"(results?|records?|match(es)?|hits?|entries|items|rows|data|found)\b"
    r"|\bnothing (was )?(found|match)|\b(did ?n[o']t|could ?n[o']t) (match|find|return) any"
    r"|\b(found|results|total|matches):? 0(?![\d,.]\d)\b"
    r"|keine (treffer|ergebnisse)|aucun résultat|sin resultados"
    r"|(没有|沒有|未|没|未能)(找到|查到|查询到|搜索到|检索到|符合|相关|匹配|数据|记录|结果)|暂无|查无"
    r"|无(相关|符合|匹配|数据|记录|结果)|(?<![\d,.])0 ?[条个筆]"
)


class Meaning(Enum):
    NOTHING = auto()
    TOO_MANY = auto()
    REFUSED = auto()
    FAULT = auto()
    # Words that are not known, or none at all.
    UNSURE = auto()
    # Probably nothing, but no query has brought rows yet that would show that the site works.
    UNTESTED = auto()
    # A redirect to the page of the only match.
    JUMP = auto()


@dataclass(frozen=True)
class Wording:
    lines: Sequence[str]
    passwords: int = 0

    def outline(self, keyword: str) -> str:
        """Equal for two pages that differ only in numbers, and in repeating this keyword or not."""
        return re.sub(r"\d+", "", "\n".join(self.lines).casefold().replace(keyword, "\0"))

    def fits(self, outline: str, keyword: str) -> bool:
        expected = outline.replace("\0", keyword.casefold())
        return re.sub(r"[\d\s]+", "", "".join(self.lines).casefold()) == re.sub(r"[\d\s]+", "", expected)


def wording_of(text: str) -> Wording:
    if text.lstrip()[:1] in ("{", "["):
        try:
            return Wording(list(_said_in_json(json.loads(text[:_LONGEST_TEXT]), "")))
        except (ValueError, RecursionError):
            pass
    return wording_in(parse(text))


def wording_in(root: Element, without: Iterable[Element] = ()) -> Wording:
    parts, left_out = list[str](), set(without)
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, node in walk:
        parts.append("" if node.tag in _INLINE else "\0")
        if event == "end":
            parts.append(node.tail or "")
        elif node in left_out or node.tag in ("select", "textarea", "noscript") or is_unseen(node):
            walk.skip_subtree()
        else:
            parts.append(node.text or "")
    lines = (" ".join(line.split()) for line in "".join(parts).split("\0"))
    passwords = sum(field.get("type", "").lower() == "password" for field in root.iter("input"))
    return Wording(list(filter(None, lines)), passwords)


def _said_in_json(value: Any, key: str) -> Iterator[str]:
    if isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from _said_in_json(inner, name.lower())
    elif (key in ("success", "ok") and value is False) or (
        key in ("code", "status") and re.fullmatch(r"[45]\d\d|-1", str(value))
    ):
        yield f"{key} {value}: error"
    elif key in ("total", "count") and str(value) == "0":
        yield "0 results"
    elif isinstance(value, str) and value:
        yield value


class Interpreter:
    """It goes by what a page says beyond the lines that the site's other pages have too."""

    def __init__(self, empty: Sequence[str]) -> None:
        self._empty = [" ".join(text.split()).casefold() for text in empty]
        self._usual: set[str] = set()
        self._passwords = 0
        self._outlines: list[str] = []

    def note_usual(self, wording: Wording) -> None:
        self._usual.update(wording.lines)
        self._passwords = max(self._passwords, wording.passwords)

    def note_empty(self, outline: str) -> None:
        self._outlines.append(outline)

    def news(self, wording: Wording) -> list[str]:
        return [line for line in wording.lines if line not in self._usual]

    def is_brief(self, wording: Wording) -> bool:
        return len(self.news(wording)) <= _MOST_LINES

    def asks_for_password(self, wording: Wording) -> bool:
        return wording.passwords > self._passwords

    def is_known_empty(self, wording: Wording, keyword: str) -> bool:
        text = " ".join(wording.lines).casefold()
        return wording.passwords <= self._passwords and (
            any(words in text for words in self._empty)
            or any(wording.fits(outline, keyword) for outline in self._outlines)
        )

    def meaning(self, wording: Wording, typed: Sequence[str], *, has_empty_list: bool) -> Meaning:
        """A page that quotes what was `typed` does not say those words itself."""
        text, is_brief = "\n".join(self.news(wording))[:_LONGEST_TEXT], self.is_brief(wording)
        for echo in map(re.escape, filter(None, typed)):
            text = re.sub(rf"""(?im)["'“‘「«]{echo}["'”’」»]|(?<=\bfor ){echo}\W*$""", "", text)

        def says(pattern: re.Pattern[str]) -> bool:
            return bool(pattern.search(text))

        if self.asks_for_password(wording) or says(_WALL):
            return Meaning.FAULT
        if is_brief and says(_TOO_MANY):
            return Meaning.TOO_MANY
        if is_brief and says(_TOO_LITTLE):
            return Meaning.REFUSED
        if says(_ERROR):
            return Meaning.FAULT
        if is_brief and says(_NOTHING):
            return Meaning.NOTHING
        if is_brief and says(_ASKS):
            return Meaning.REFUSED
        return Meaning.NOTHING if is_brief and has_empty_list else Meaning.UNSURE

"""What each field of a search form is for, and what it is given in a query."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from crawler.search.forms.parsing import CHOSEN, Control, Form, Option
from crawler.search.forms.ranges import range_of, range_pairs, whole_options, words_of, written
from crawler.search.model import Interface, Query, Range
from pipelines.errors import PageError, suggest
from pipelines.source.search import Search

Values = dict[str, list[str]]

_ANY = re.compile(
    r"(?i)\W*(all|any|alle|tous|toutes|todos|todas|tutti|both|either|no preference"
    r"|全部|所有|不限|全国|すべて)?\W*"
)
_ANY_IF_FIRST = re.compile(r"(?i)\W*((all|any|alle|please|select|choose)\b|全部|所有|不限|请选择|請選擇)")
_SIZE = re.compile(
    r"(?i)per ?page|page ?size|page ?len|每页|^(limit|rows|size|num|count|length|show|n|ps|rpp)$"
)
_PAGE = re.compile(r"(?i)(current ?)?(page|pg) ?(no|num|number|index)?|offset")
# These change how rows are shown or how the keyword is matched, and not which rows there are.
_MANNER = re.compile(
    r"(?i)\b(sort(ed)?|sortby|order ?by|ordering|output format)\b|\b(search (in|by)|match)\W*$|排序|匹配"
)
_MANNER_OPTION = re.compile(
    r"(?i)asc|desc|(as|de)scending|relevance|newest|a ?- ?z|html|csv|grid|contains|starts with|exact"
    r"|(?-i:AND)|name|title|升序|降序|模糊|精确|名称"
)
_KEYWORD = re.compile(r"(?i)\b(q|kw|wd|query|key ?words?|search|terms?|name|title|text|mc)\b|关键|名称|名字")
_NO_KEYWORD = re.compile(r"(?i)captcha|verif|honeypot|leave (this )?(field )?(blank|empty)|验证码|yzm")
_WIDENS = re.compile(r"(?i)\b(includ\w*|also|all)\b|包[含括]|全部")
_NARROWS = re.compile(r"(?i)\b(only|exact|hide|exclud\w*|whole words?)\b|仅|只|精确")


@dataclass(frozen=True)
class Roles:
    interface: Interface
    # What the fields are given when a query leaves them open. The others stay as the page has them.
    blank: Mapping[str, list[str]]
    controls: Mapping[str, Control]

    def values(self, query: Query) -> Values:
        values = {self.interface.keywords[0]: [query.keyword]} if query.keyword else {}
        values |= {name: [option] for name, option in query.categories}
        for name, *bounds in query.ranges:
            span = self.interface.ranges[name]
            for field, bound in zip((span.low, span.high), bounds, strict=True):
                if bound is not None:
                    values[field] = [written(bound, span.kind, self.controls[field])]
        return values


def roles_of(form: Form, search: Search, column_types: Mapping[str, str] | None = None) -> Roles:
    """Raises PageError if `search` names what the form does not have."""
    check_names(form, search)
    controls = {each.name: form.control(each.name) or each for each in form.controls if each.name}
    named = {name for _, name in search.named_fields()}
    free = [each for each in form.fields if each.name not in named and each is controls[each.name]]
    blank = {name: _fixed(controls[name], values) for name, values in search.fixed.items()}
    blank |= {each.name: size for each in free if (size := _page_size(each, search.limit))}
    free = [each for each in free if each.name not in blank and not _PAGE.fullmatch(_name_of(each))]

    found = range_pairs(free)
    pairs = [(controls[low], controls[high]) for low, high in search.ranges or ()]
    ranges: dict[str, Range] = {}
    for low, high in [*pairs, *found]:
        span = range_of(low, high, dict(column_types or {}))
        blank |= {low.name: _open_end(low, is_low=True), high.name: _open_end(high, is_low=False)}
        if span and (search.ranges is None or (low, high) in pairs):
            ranges[low.name] = span
        elif (low, high) in pairs:
            raise PageError(f'"{low.name}" and "{high.name}" in `search.ranges` offer no run of numbers.')
    free = [each for each in free if each.name not in blank]

    texts = sorted(
        filter(_takes_words, free), key=lambda each: (not _is_needed(each), not _says(_KEYWORD, each))
    )
    keywords = [controls[name] for name in search.keyword] if search.keyword is not None else texts
    # A form often comes filled in with this year, or with a hint.
    filters = (each for each in free if each.kind in ("number", "date") and not _is_needed(each))
    blank |= {each.name: [""] for each in (*texts, *keywords, *filters)}
    blank |= {each.name: _switch(each) for each in free if each.kind == "checkbox" and not each.options[1:]}

    offered = [each for each in free if each.kind in CHOSEN and each.options[1:] and not _is_manner(each)]
    lists = [controls[name] for name in search.categories or ()]
    opened = {each.name: _open_choice(each) for each in (*lists, *offered)}
    # One that cannot be left open hides rows unless each of its options is asked for.
    lists += [each for each in offered if search.categories is None or opened[each.name] is None]
    blank |= {name: values for name, values in opened.items() if values is not None}

    required = {name for name, values in opened.items() if values is None}
    required |= {each.name for each in keywords[:1] if _is_needed(each)}
    required |= {
        n for n, span in ranges.items() if _is_needed(controls[n]) or _is_needed(controls[span.high])
    }
    shortest = keywords[0].attributes.get("minlength", "") if keywords else ""
    interface = Interface(
        search.limit,
        tuple(each.name for each in keywords),
        {each.name: _choices(each) for each in lists},
        ranges,
        frozenset(required),
        max(int(shortest), 1) if re.fullmatch(r"\d\d?", shortest) else 1,
        search.match,
    )
    return Roles(interface, blank, controls)


def check_names(form: Form, search: Search) -> None:
    names = list(dict.fromkeys(field.name for field in form.fields))
    for key, name in search.named_fields():
        if (control := form.control(name)) is None:
            hint = suggest(name, names) if len(names) > 25 else f"Its fields are: {', '.join(names)}."
            raise PageError(f'the form has no field "{name}" for `search.{key}`. {hint}')
        if key == "categories" and control.kind not in CHOSEN:
            lists = ", ".join(field.name for field in form.fields if field.kind in CHOSEN) or "none"
            raise PageError(f'"{name}" in `search.categories` has no options. The fields that have: {lists}.')
        if key == "keyword" and control.kind in CHOSEN:
            raise PageError(f'"{name}" in `search.keyword` is a list of options. Put it in `categories`.')


def _name_of(control: Control) -> str:
    return " ".join(words_of(control.name))


def _says(pattern: re.Pattern[str], control: Control) -> bool:
    hints = (_name_of(control), control.label, control.attributes.get("placeholder", ""))
    return any(map(pattern.search, hints))


def _is_needed(control: Control) -> bool:
    return "required" in control.attributes


def _takes_words(control: Control) -> bool:
    style = control.attributes.get("style", "").replace(" ", "")
    is_unseen = "hidden" in control.attributes or "display:none" in style or "readonly" in control.attributes
    return control.kind in ("text", "search", "textarea") and not (is_unseen or _says(_NO_KEYWORD, control))


def _fixed(control: Control, values: Sequence[str]) -> list[str]:
    if control.kind not in CHOSEN:
        return list(values)
    known = {option.text: option.value for option in control.options}
    known |= {option.value: option.value for option in control.options}
    for value in values:
        if value not in known:
            hint = suggest(value, [option.text or option.value for option in control.options])
            raise PageError(f'"{control.name}" has no option "{value}" for `search.fixed`. {hint}')
    return [known[value] for value in values]


def _page_size(control: Control, limit: int) -> list[str] | None:
    """The smallest that shows a whole answer, or else the largest."""
    if not _says(_SIZE, control):
        return None
    if not control.options:
        return [control.value] if control.value.isdecimal() else None
    sizes = [size for size in whole_options(control) if size > 0]
    is_round = all(size % 5 == 0 or size % 12 == 0 for size in sizes)
    if not (sizes and is_round) or len(sizes) < len(control.options) - 1:
        return None
    return [str(next((size for size in sizes if size >= limit), sizes[-1]))]


def _is_manner(control: Control) -> bool:
    """Taking a category for one would hide rows, so a long list needs more than one telling option."""
    telling = sum(bool(_MANNER_OPTION.fullmatch(option.text)) for option in control.options)
    return _says(_MANNER, control) or 6 * telling >= len(control.options)


def _any_option(control: Control) -> Option | None:
    options = control.options
    said = (each for each in options if each.text.strip() and _ANY.fullmatch(each.text))
    first = (each for each in options[:1] if _ANY_IF_FIRST.match(each.text))
    by_value = (each for each in options if each.value.strip().lower() in ("", "all", "any", "*", "%"))
    # "Any" comes before a prompt, and both before a dash, which may stand for rows without a value.
    worded = (each for each in said if re.search(r"\w", each.text) or each is options[0])
    return next(worded, None) or next(first, None) or next(by_value, None)


def _choices(control: Control) -> tuple[str, ...]:
    anything = _any_option(control)
    values = (option.value for option in control.options if option is not anything and option.value)
    return tuple(dict.fromkeys(values))


def _open_choice(control: Control) -> list[str] | None:
    """Return what asks for every option, if anything does."""
    if anything := _any_option(control):
        return None if _is_needed(control) and not anything.value else [anything.value]
    if control.takes_several:
        return [option.value for option in control.options] if control.defaults or _is_needed(control) else []
    return None if control.defaults or _is_needed(control) or control.kind == "select" else []


def _open_end(control: Control, *, is_low: bool) -> list[str]:
    if control.kind == "range":
        return [control.attributes.get("min", "0") if is_low else control.attributes.get("max", "100")]
    anything, numbers = _any_option(control), whole_options(control)
    return [anything.value if anything else str(numbers[0 if is_low else -1]) if numbers else ""]


def _switch(box: Control) -> list[str]:
    words = f"{_name_of(box)} {box.options[0].text}"
    return [] if _NARROWS.search(words) else [box.options[0].value] if _WIDENS.search(words) else box.defaults

"""How a sample leads to its next page."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from pipelines.drafting.candidates.in_html import selector_of
from pipelines.drafting.candidates.in_json import leaves
from pipelines.drafting.candidates.model import Field, Keys
from pipelines.formats.pages.html_tree import Element, select, text_of

_PAGE = ("page", "pageno", "pagenum", "pagenumber", "pageindex", "currentpage", "seite")
_OFFSET = ("offset", "skip", "startindex", "startrow", "resultoffset", "startat")
_SIZE = ("limit", "perpage", "pagesize", "size", "top", "rows", "results", "maxresults", "count", "max")
_MORE = ("totalpages", "pages", "pagecount", "lastpage", "numpages", "hasmore", "hasnext", "hasnextpage")
_TOTAL = ("totalcount", "totalresults", "totalitems", "totalrecords", "totalelements", "numbermatched")
_CURSOR = re.compile(
    r"(?:next|end)(?:page)?(?:cursor|token|marker|key)|continuation(?:token)?|cursor|after|pagetoken"
)
_NEXT_LINK = re.compile(r"next(?:page)?(?:link|url|uri|href)?$")
# The surest first: beside a single arrow, the double one leads to the last page.
_NEXT_WORDS = (
    r"(?i)[^\w\"\\]*(?:(?:next|older)(?: (?:page|results|rows|entries|readings|\d+))?|(?:load|show) more"
    r"|weiter|suivant|siguiente)[^\w\"\\]*",
    "[›>→]",
    "»",
)
_NEXT_SELECTORS = (
    "a[rel~=next]",
    "link[rel~=next]",
    "a.next",
    ".next a",
    "a#next",
    "button.next",
    "button#next",
)


def _letters(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower())


def _asked(url: str, names: tuple[str, ...]) -> tuple[str, str] | None:
    pairs = parse_qsl(urlsplit(url).query)
    return next(((name, text) for name, text in pairs if _letters(name) in names and text.isdecimal()), None)


def by_headers(headers: Mapping[str, str], count: int) -> Keys:
    keys: Keys = {}
    for name, text in headers.items():
        said = _letters(name).removeprefix("x").removeprefix("wp").removeprefix("pagination")
        number = int(text) if text.isdecimal() and len(text) < 18 else 0
        if said in (*_TOTAL, "total") and number > count:
            keys["expect"] = {"total": name}
        if said in _MORE and number > 1:
            keys["next"] = {"param": "page"}
    if re.search(r"""(?i)rel=["']?(?:next|first|last|prev)\b""", headers.get("link", "")):
        keys["next"] = {"header": "Link"}
    return keys


def starts_at_top(url: str) -> bool:
    return all(not (at := _asked(url, names)) or int(at[1]) <= 1 for names in (_PAGE, _OFFSET))


def by_address(url: str) -> Keys | None:
    if page := _asked(url, _PAGE):
        return {"next": {"param": page[0]}}
    offset = _asked(url, _OFFSET)
    return {"next": {"param": offset[0], "step": "rows"}} if offset else None


def may_be_cut(url: str, count: int) -> str | None:
    size = _asked(url, _SIZE)
    is_full = size and int(size[1]) == count
    return f"The address asks for {count:,} rows and got as many, so there may be more." if is_full else None


def in_json(document: Any, url: str, count: int) -> Keys | None:
    fields = [field for field in leaves([document]) if len(field.labels) < 4]
    by_name = {_letters(field.labels[-1]): field for field in reversed(fields) if not field.is_nested}
    keys = next(_json_ways(document, fields, by_name, url), {})
    plain = by_name.get("total") or by_name.get("count") if keys or by_name.keys() & {*_SIZE[:3]} else None
    total = next((by_name[name] for name in _TOTAL if name in by_name), plain)
    # So a run that gets less than the server has ends incomplete, whether or not the paging is right.
    if total and total.sample and total.sample[0].isdecimal() and int(total.sample[0]) > count:
        keys |= {"expect": {"total": total.path}}
    return keys or None


def _json_ways(document: Any, fields: list[Field], by_name: dict[str, Field], url: str) -> Iterator[Keys]:
    for links in ("links", "_links"):
        listed = document.get(links) if isinstance(document, dict) else None
        if isinstance(listed, list) and any(isinstance(a, dict) and a.get("rel") == "next" for a in listed):
            yield {"next": f"{links}[rel=next].href"}
    for field in fields:
        name, value = _letters(field.label), "".join(field.sample)
        is_next = not field.is_nested and _NEXT_LINK.search(name)
        if is_next and re.match(r"https?:|[/?]|[\w./-]+\?|$", value) and (value or not name.endswith("page")):
            yield {"next": field.path}
    for field in fields:
        name, last = _letters(field.label), _letters(field.labels[-1])
        is_cursor = _CURSOR.fullmatch(last) or (last == "next" and not "".join(field.sample).isdecimal())
        if is_cursor and not field.is_nested and (field.sample or "next" in name):
            yield {"next": {"param": _cursor_param(field.labels[-1]), "from": field.path}}
    if keys := by_address(url):
        yield keys
    has_more = by_name.keys() & {*_MORE, *_TOTAL, *_SIZE[:3], "total", "nextpage", "nextoffset"}
    if has_more and by_name.keys() & {*_PAGE, "totalpages", "nextpage"}:
        yield {"next": {"param": "page"}}
    if has_more and (offset := next((by_name[name] for name in _OFFSET if name in by_name), None)):
        yield {"next": {"param": offset.labels[-1], "step": "rows"}}
    # If the server ignores the guessed parameter, the run ends incomplete, and not short in silence.
    said = {name for name, field in by_name.items() if list(field.sample) == ["true"]}
    if "exceededtransferlimit" in said:
        yield {"next": {"param": "resultOffset", "step": "rows"}}
    if said & {*_MORE, "more", "truncated", "istruncated"}:
        yield {"next": {"param": "page"}}


def _cursor_param(name: str) -> str:
    if _letters(name) == "endcursor":
        return "after"
    if _letters(name) in ("nexttoken", "nextkey"):
        return name
    rest = re.sub(r"(?i)^next[_-]?", "", name) or "cursor"
    return rest[0].lower() + rest[1:]


def in_xml(root: Element) -> Keys | None:
    for element in root.xpath("*") + root.xpath("*/*")[-20:]:
        path = "/".join(reversed([element.tag, *(above.tag for above in element.iterancestors())]))
        if element.get("rel") == "next":
            return {"next": f"/{path}[@rel='next']"}
        if _NEXT_LINK.fullmatch(_letters(element.tag)) and re.search(
            r"[/?]", element.get("href") or element.text or ""
        ):
            return {"next": f"/{path}"}
    return None


def in_html(root: Element, count: int) -> Keys | None:
    for css, element in _next_elements(root):
        if element.get("disabled") is not None or "disabled" in _classes_around(element):
            continue
        if element.tag == "button" or re.match(r"#|javascript:|$", element.get("href", "")):
            # A browser does not know :contains.
            return {"next": {"click": selector_of(element, root) if ":contains" in css else css}}
        return {"next": css}
    for link in (a.get("href") for a in select(root, "a[href]") if text_of(a) == "2"):
        for name, value in parse_qsl(link.partition("?")[2]):
            if value == "2" or (value == "1" and _letters(name) in _PAGE):
                return {"next": {"param": name}}
            if value == str(count) and _letters(name) in (*_OFFSET, "start"):
                return {"next": {"param": name, "step": "rows"}}
    return None


def _classes_around(element: Element) -> list[str]:
    return f"{element.get('class', '')} {element.getparent().get('class', '')}".split()


def _next_elements(root: Element) -> Iterator[tuple[str, Element]]:
    """Go by name or text. By position, the second page's "Previous" would be found."""
    yield from ((css, found[0]) for css in _NEXT_SELECTORS if (found := select(root, css)))
    controls = select(root, "a, button")
    for words in _NEXT_WORDS:
        for element in controls:
            if re.fullmatch(words, label := element.get("aria-label", "")):
                yield f'{element.tag}[aria-label="{label}"]', element
            elif re.fullmatch(words, text := text_of(element)):
                css = f'{element.tag}:contains("{text}")'
                is_clear = {found.get("href") for found in select(root, css)} == {element.get("href")}
                yield css if is_clear else selector_of(element, root), element

"""The forms of a page, as a browser would show and send them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urljoin

from pipelines.formats.pages.html_tree import Element, parse, text_of

TYPED = frozenset(("text", "search", "number", "range", "date", "tel", "url", "email", "textarea"))
CHOSEN = frozenset(("select", "radio", "checkbox"))
_INPUTS = TYPED | CHOSEN | {"hidden", "password", "file", "submit", "image", "reset", "button"}
_INPUTS |= {"datetime-local", "month", "week", "time", "color"}
PRIVATE = frozenset(("password", "file", "email", "textarea"))
_SENDING = ("submit", "image")
_CONTROLS = ("input", "select", "textarea", "button")
_LONGEST_LABEL = 80


@dataclass(frozen=True)
class Option:
    value: str
    text: str
    is_selected: bool = False


@dataclass
class Control:
    """Radio buttons or checkboxes of one name are one control, with an option for each."""

    # Empty for a control that is not sent.
    name: str
    # An input's type, or select or textarea. A button is submit, reset or button.
    kind: str
    label: str = ""
    value: str = ""
    options: list[Option] = field(default_factory=list)
    attributes: Mapping[str, str] = field(default_factory=dict)
    element: Element = field(default=None, repr=False, compare=False)

    @property
    def takes_several(self) -> bool:
        return self.kind == "checkbox" or (self.kind == "select" and "multiple" in self.attributes)

    @property
    def defaults(self) -> list[str]:
        """What it sends if it is left alone."""
        if self.kind not in CHOSEN:
            return [] if self.kind in ("submit", "image", "reset", "button", "file") else [self.value]
        chosen = [option.value for option in self.options if option.is_selected]
        if self.takes_several:
            return chosen
        # A select shows its first option, unless that is a disabled prompt.
        first = [option.value for option in self.options[:1] if self.kind == "select"]
        return chosen[-1:] or ([] if self.kind == "select" and _shows_prompt(self.element) else first)


@dataclass
class Form:
    # Its place in the page, from 0.
    number: int
    # Absolute, or empty if it is no address at all.
    action: str
    method: str
    is_multipart: bool
    # That in which it is sent.
    encoding: str
    # In page order, without those that are disabled.
    controls: list[Control]
    element: Element = field(repr=False, compare=False)

    def control(self, name: str) -> Control | None:
        """A checkbox often follows a hidden field of its name."""
        named = [control for control in self.controls if control.name == name]
        return min(named, key=lambda control: control.kind == "hidden", default=None)

    @property
    def fields(self) -> list[Control]:
        """Those that a person fills in."""
        unfilled = ("hidden", "submit", "image", "reset", "button")
        return [control for control in self.controls if control.name and control.kind not in unfilled]

    @property
    def buttons(self) -> list[Control]:
        return [control for control in self.controls if control.kind in ("submit", "image")]


def forms_in(html: str, url: str, encoding: str = "utf-8") -> list[Form]:
    """`encoding` is the one that the page came in. Raises PageError for HTML that is nested too deeply."""
    return forms_of(parse(html), url, encoding)


def forms_of(root: Element, url: str, encoding: str = "utf-8", *, is_rendered: bool = False) -> list[Form]:
    # A script needs no names to read its fields.
    for nameless in root.xpath("(//input | //select | //textarea)[@id][not(@name)]") if is_rendered else ():
        nameless.set("name", nameless.get("id"))
    base = base_of(root, url)
    owned: dict[Element, list[Element]] = {form: [] for form in root.iter("form")}
    by_id = {form.get("id"): form for form in reversed(owned)}
    for element in root.iter(*_CONTROLS) if owned else ():
        named = element.get("form")
        owner = by_id.get(named) if named else next(element.iterancestors("form"), None)
        if owner is not None and not _is_disabled(element):
            owned[owner].append(element)
    for form, strays in _strays(root, owned):
        owned[form] += strays
    labels = {label.get("for"): text_of(label) for label in root.iter("label") if label.get("for")}
    return [
        Form(
            number,
            _absolute(base, action) if (action := form.get("action", "").strip()) else url,
            "POST" if form.get("method", "").strip().lower() == "post" else "GET",
            form.get("enctype", "").strip().lower() == "multipart/form-data",
            next(iter(form.get("accept-charset", "").replace(",", " ").split()), encoding),
            _controls(elements, labels, _texts_before(_around(form, elements))),
            form,
        )
        for number, (form, elements) in enumerate(owned.items())
    ]


def _strays(root: Element, owned: Mapping[Element, list[Element]]) -> Iterator[tuple[Element, list[Element]]]:
    """Old pages close a cell before its form. A browser keeps the fields that follow, and lxml does not."""
    following: dict[Element, list[Element]] = {}
    strays: list[Element] = []
    for element in root.iter("form", *_CONTROLS) if owned else ():
        if element.tag == "form":
            strays = following[element] = []
        elif not element.xpath("@form or @disabled or ancestor::form"):
            strays.append(element)
    for form, strays in following.items():
        yield form, strays[: _claimed(form, owned[form], list(map(_kind, strays)))]


def _claimed(form: Element, own: list[Element], kinds: list[str]) -> int:
    """Count the strays up to the form's button, or to a field that keeps it from passing for a search."""
    count = 0
    if not any(_kind(each) in _SENDING for each in own):
        ends = [at for at, kind in enumerate(kinds, 1) if kind in _SENDING][:1]
        count = ends[0] if ends else max((at for at, k in enumerate(kinds, 1) if k in PRIVATE), default=0)
    elif form.tail or form.getnext() is not None:
        # Its own end tag has closed it.
        return 0
    # After a further box, a password would be that of a login which has no form.
    rest = ((at, kind) for at, kind in enumerate(kinds, 1) if at > count and kind not in ("hidden", *CHOSEN))
    at, kind = next(rest, (0, ""))
    return at if kind in ("password", "file") else count


def _around(form: Element, controls: list[Element]) -> Element:
    shared = set(controls[-1].iterancestors()) if controls else {form}
    return next((each for each in (form, *form.iterancestors()) if each in shared), form)


def base_of(root: Element, url: str) -> str:
    """Return the address from which the links of the page at `url` count."""
    return _absolute(url, next(iter(root.xpath("//base/@href")), "")) or url


def _absolute(base: str, link: str) -> str:
    with suppress(ValueError):
        return urljoin(base, link.strip())
    return ""


def _is_disabled(element: Element) -> bool:
    return any(each.get("disabled") is not None for each in (element, *element.iterancestors("fieldset")))


def _shows_prompt(select: Element) -> bool:
    return select is not None and bool(select.xpath(".//option[@disabled][@selected]"))


def _kind(element: Element) -> str:
    written = element.get("type", "").strip().lower()
    if element.tag == "button":
        return written if written in ("reset", "button") else "submit"
    return str(element.tag if element.tag != "input" else written if written in _INPUTS else "text")


def _controls(
    elements: list[Element], labels: Mapping[str, str], before: Mapping[Element, str]
) -> list[Control]:
    controls: list[Control] = []
    groups: dict[tuple[str, str], Control] = {}
    for element in elements:
        name, kind, attributes = element.get("name", ""), _kind(element), dict(element.items())
        label = _own_label(element, labels)
        control = Control(name, kind, label or before.get(element, ""), "", [], attributes, element)
        if kind in ("radio", "checkbox"):
            group = groups.setdefault((name, kind), control) if name else control
            text = label or " ".join((element.tail or "").split())
            group.options.append(Option(element.get("value", "on"), text, "checked" in attributes))
            if group is not control:
                continue
            legend = element.xpath("ancestor::fieldset[1]/legend")
            control.label = before.get(element) or (text_of(legend[0]) if legend else text)
        elif kind == "select":
            control.options = list(_options(element))
        elif kind == "textarea":
            control.value = (element.text or "").removeprefix("\n")
        else:
            control.value = element.get("value", "")
        if kind in ("submit", "image", "reset", "button"):
            control.label = text_of(element) or control.value or element.get("alt") or label
        controls.append(control)
    return controls


def _own_label(element: Element, labels: Mapping[str, str]) -> str:
    around = next(element.iterancestors("label"), None)
    is_alone = around is not None and len(list(around.iter(*_CONTROLS))) == 1
    written = labels.get(element.get("id")) or (is_alone and text_of(around, frozenset(_CONTROLS)))
    return str(written or element.get("aria-label") or element.get("title") or "")


def _options(select: Element) -> Iterator[Option]:
    for option in select.iter("option"):
        if option.get("disabled") is None and option.getparent().get("disabled") is None:
            # An option that is never closed may hold those after it.
            text = text_of(option, frozenset(("option",)))
            yield Option(option.get("value", text), option.get("label") or text, "selected" in option.attrib)


def _texts_before(form: Element) -> dict[Element, str]:
    """Return, for each control, the text between it and the control before: all the label that many have."""
    found: dict[Element, str] = {}
    texts: list[str] = []
    outside = "not(ancestor::select or ancestor::textarea or ancestor::button or ancestor::script"
    nodes = f".//input | .//select | .//textarea | .//button | .//text()[{outside} or ancestor::style)]"
    for node in form.xpath(nodes):
        if isinstance(node, str):
            texts.append(node)
        elif _kind(node) != "hidden":
            found[node] = re.sub(r"\s+", " ", " ".join(texts)).strip()[-_LONGEST_LABEL:]
            texts = []
    return found

"""What a form says, by where it says it, spelt so that one pattern fits names and labels alike."""

import re
import unicodedata
from dataclasses import dataclass
from urllib.parse import unquote

from crawler.search.forms.parsing import Control, Form
from pipelines.formats.pages.html_tree import text_of

_LONGEST = 2000
_LABEL_WORDS = 8
_SEAM = re.compile(
    r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=[\d\u2e80-\ud7ff])|(?<=[\d\u2e80-\ud7ff])(?=[A-Za-z])"
)
# Chinese buttons are often spaced out, like 登 录.
_SPACED = re.compile(r"(?<=[\u2e80-\u9fff]) (?=[\u2e80-\u9fff])")
_ACCENT = re.compile(r"(?<=[a-z\u0370-\u03ff])[\u0300-\u036f]+")
_HOST_OR_SESSION = re.compile(r"(?i)^(\w+:)?//[^/]*|\b(\w*sessi\w*|sid)=[^&?]*")
_PRESSED = ("submit", "image", "button")


def plain(*texts: str | None) -> str:
    """Return lower-case words without accents: `btnSuche_1` gives `btn suche 1`. A bar parts the texts."""
    return " | ".join(filter(None, (_plain(text[:_LONGEST]) for text in texts if text)))


def _plain(text: str) -> str:
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", _SEAM.sub(" ", text)).lower())
    words = re.findall(r"(?:[^\W_]|[\u0900-\u0e7f])+", unicodedata.normalize("NFC", bare))
    return _SPACED.sub("", " ".join(words))


@dataclass(frozen=True)
class FormWording:
    # The path and query to which it is sent, as written.
    action: str
    # Its id, name, class and the like.
    own: str
    # What the buttons show, and what the markup calls them.
    captions: str
    buttons: str
    # The same for the fields.
    labels: str
    names: str
    # The names of hidden fields, and the values of those that name an operation.
    hidden: str
    orders: str
    text: str


def form_wording(form: Form) -> FormWording:
    element = form.element
    buttons = [control for control in form.controls if control.kind in _PRESSED]
    hidden = [control for control in form.controls if control.kind == "hidden"]
    fields = fields_of(form)
    targets = (element.get("action"), *(button.attributes.get("formaction") for button in buttons))
    return FormWording(
        plain(*(_HOST_OR_SESSION.sub("", unquote(target or "")) for target in targets)),
        plain(*map(element.get, ("id", "name", "class", "role", "aria-label", "title"))),
        plain(*(button.label for button in buttons)),
        plain(*(text for button in buttons for text in _button_names(button))),
        plain(*(text for field in fields for text in labels_of(field))),
        plain(*(text for field in fields for text in (field.name, field.attributes.get("id")))),
        plain(*(control.name for control in hidden)),
        plain(*(control.value[:40] for control in hidden if _names_operation(control))),
        plain(text_of(element, frozenset(("select",)))),
    )


def fields_of(form: Form) -> list[Control]:
    """With those that have no name, which a script reads."""
    return [control for control in form.controls if control.kind not in (*_PRESSED, "hidden", "reset")]


def labels_of(field: Control) -> tuple[str, ...]:
    """Where a field has no label, all the text before it stands in, and only the end of that is about it."""
    return (
        " ".join(field.label.split()[-_LABEL_WORDS:]),
        field.attributes.get("placeholder", ""),
        field.value[:60],
    )


def _button_names(button: Control) -> tuple[str | None, ...]:
    picture = button.attributes.get("src", "").rpartition("/")[2]
    icons = (inner.get("class") for inner in button.element.iterdescendants("i", "span", "svg"))
    return button.name, button.value, *map(button.attributes.get, ("id", "class")), picture, *icons


def _names_operation(control: Control) -> bool:
    names = (
        r"(form )?(action|act|a|do|op|operation|cmd|command|task|mode|method|func|function|intent|form id)"
    )
    return bool(re.fullmatch(names, plain(control.name)))

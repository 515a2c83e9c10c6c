"""The forms that are never sent, whatever the classifier says. It errs on the side of refusing."""

import re

from crawler.downloads.hosts import is_own
from crawler.search.forms.parsing import TYPED, Control, Form
from crawler.search.recognition import vocabulary
from crawler.search.recognition.vocabulary import CLEARS, PURPOSES, SEARCHES, SHOWS
from crawler.search.recognition.wording import FormWording, fields_of, form_wording, labels_of, plain
from pipelines.source.checks import is_web_address

_BY_KIND = {"password": "login", "file": "upload", "textarea": "contact or comment"}
# In /register/search and /orders/find these name what is searched.
_ALSO_SUBJECTS = re.compile(r"\b(register|registration|orders?|contacts?|comments?|book|import|rate|buy)\b")
_SORTING = re.compile(r"\b(sort )?order( by)? (?!now|form|\|)\w+")


def refusal(form: Form, page_url: str) -> str | None:
    """Return why the form may not be sent unasked, as a clause."""
    if purpose := purpose_of(form):
        return like(purpose)
    targets = (button.attributes.get("formaction", "") for button in form.buttons)
    if not is_web_address(form.action):
        return "it is sent to no web address"
    if not is_own(form.action, page_url) or any("//" in target for target in targets):
        return "it is sent to another origin"
    if form.method == "POST" and not _says_it_reads(form_wording(form)):
        return "it is posted, and nothing says that it only searches"
    return None


def like(purpose: str) -> str:
    return f"it is like {'an' if purpose[0] in 'aeiou' else 'a'} {purpose} form"


def purpose_of(form: Form) -> str | None:
    """Name what the form may do other than search."""
    fields, words = fields_of(form), form_wording(form)
    if by_field := next(filter(None, map(_purpose_of_field, fields)), None):
        return by_field
    if form.element.get("action", "").strip().lower().startswith("mailto:"):
        return "contact or comment"
    if re.search(r"\b(put|patch)\b", words.orders) or is_command(f"{words.captions} | {words.orders}"):
        return "change"
    says_search = bool(SEARCHES.search(f"{words.captions} | {words.action}"))
    if not says_search and vocabulary.QUANTITY.search(words.names):
        return "order"
    is_message = vocabulary.SENDS.search(words.captions) or vocabulary.MESSAGE.search(words.names)
    if is_message and not any(map(SEARCHES.search, (words.captions, words.action, words.own, words.names))):
        return "contact or comment"
    if not SEARCHES.search(words.captions) and _ends_in_command(words.action):
        return "change"
    address = _SORTING.sub("", words.action)
    # A site's style sheet may give a search form the classes of any other.
    marks = _ALSO_SUBJECTS.sub("", address) if says_search else f"{address} | {words.own} | {words.buttons}"
    return purpose_in(f"{words.captions} | {words.orders} | {marks}")


def is_command(words: str) -> bool:
    return bool(vocabulary.COMMANDS.search(vocabulary.RUNS_SEARCH.sub("", words)))


def _ends_in_command(address: str) -> bool:
    return bool(re.search(r"\b(replace|run|exec|execute|move|merge)( php| aspx?| jsp| do| cgi)?$", address))


def purpose_in(words: str) -> str | None:
    said = CLEARS.sub("", words)
    return next((purpose for purpose, pattern in PURPOSES.items() if pattern.search(said)), None)


def _purpose_of_field(field: Control) -> str | None:
    if field.kind in _BY_KIND:
        return _BY_KIND[field.kind]
    if field.kind not in TYPED:
        return None
    said = plain(field.name, field.attributes.get("autocomplete"), *labels_of(field))
    if (
        field.kind == "email"
        or vocabulary.EMAIL.search(said)
        or re.search(r"\w@\w", str(labels_of(field)[1:]))
    ):
        return "mailing list or account"
    if vocabulary.SECRET.search(said):
        return "login"
    if vocabulary.NEW_VALUE.search(said):
        return "change"
    return "login or contact" if vocabulary.PERSONAL.search(said) else None


def _says_it_reads(words: FormWording) -> bool:
    anywhere = (words.captions, words.buttons, words.action, words.own, words.orders, words.names)
    return any(map(SEARCHES.search, anywhere)) or bool(SHOWS.search(words.captions))

"""Which of a page's forms searches the database."""

from collections.abc import Sequence

from crawler.search.forms.parsing import CHOSEN, PRIVATE, Form
from crawler.search.forms.ranges import range_pairs, words_of
from crawler.search.forms.sending import button_of
from crawler.search.recognition.classifier import is_search
from crawler.search.recognition.guard import is_command, purpose_of
from crawler.search.recognition.wording import plain
from pipelines.errors import PageError
from pipelines.formats.base import excerpt
from pipelines.formats.pages.html_tree import Element, select, text_of
from pipelines.source.model import Source

_SURROUNDINGS = ("header", "nav", "footer", "aside")
_OF_THE_SITE = ("site", "website", "google", "站内", "全站", "本站")


def chosen_form(root: Element, forms: Sequence[Form], source: Source) -> Form:
    """Raises PageError if there is none that may be sent."""
    assert source.search
    css, named = source.search.form, {name for _, name in source.search.named_fields()}
    if not forms:
        hint = " If scripts build it, add `render: true`." * (
            not source.render and bool(select(root, "script"))
        )
        raise PageError(f"the page has no form. It says: {excerpt(text_of(root), 100) or 'nothing.'}{hint}")
    meant = _matching(root, forms, css) if css else forms
    allowed = [form for form in meant if form.fields and not _objection(form, is_named=bool(css))]
    if not allowed:
        has_login = any(field.kind == "password" for form in meant for field in form.fields)
        hint = f" {login_hint(source)}" if has_login else ""
        raise PageError(f"no form is for searching, so none was sent. {_listed(meant)}{hint}")
    return max(
        allowed, key=lambda form: (sum(bool(form.control(name)) for name in named), _merit(form, source))
    )


def login_hint(source: Source) -> str:
    return "Check `login`." if source.login else "If the site needs you to log in, add `login`."


def _objection(form: Form, *, is_named: bool) -> str | None:
    """Words can mislead the guard, but it takes both the user and the classifier to overrule it."""
    commands = (button := button_of(form)) is not None and is_command(plain(button.label))
    is_harmless = not (commands or any(field.kind in PRIVATE for field in form.fields))
    return None if is_named and is_harmless and is_search(form) else purpose_of(form)


def _matching(root: Element, forms: Sequence[Form], css: str) -> list[Form]:
    found = [element for element in select(root, css) if not isinstance(element, str)]
    near = {each for element in found for each in (*element.iter("form"), *element.iterancestors("form"))}
    if not (matching := [form for form in forms if form.element in near]):
        raise PageError(f'no form matches "{css}" for `search.form`. {_listed(forms)}')
    return matching


def _listed(forms: Sequence[Form]) -> str:
    def told(form: Form) -> str:
        name = f"#{form.element.get('id')}" if form.element.get("id") else f"form {form.number + 1}"
        fields = ", ".join(field.name for field in form.fields) or "no fields"
        purpose = purpose_of(form)
        return excerpt(f"{name} ({fields})") + (f", which looks like {purpose}" if purpose else "")

    return f"The page has {'; '.join(map(told, forms[:10]))}."


def _merit(form: Form, source: Source) -> float:
    columns = {word.casefold() for name in source.columns for word in (name, *source.fields_of(name))}
    said = [f"{each.name} {each.label} {each.attributes.get('placeholder', '')}" for each in form.fields]
    about_columns = sum(not columns.isdisjoint(words_of(words)) for words in said)
    dividing = sum(field.kind in CHOSEN for field in form.fields) + len(range_pairs(form.fields))
    own = " ".join([*said, *map(str, form.element.values()), *(button.label for button in form.buttons)])
    is_of_site = any(word in words_of(own) if word.isascii() else word in own for word in _OF_THE_SITE)
    is_aside = any(
        each.tag in _SURROUNDINGS or each.get("id") in _SURROUNDINGS for each in form.element.iterancestors()
    )
    # Of two that are alike, the site's own search box usually comes first.
    return (
        3 * is_search(form)
        + 2 * about_columns
        + min(dividing, 3)
        - 3 * (is_of_site + is_aside)
        + form.number / 1000
    )

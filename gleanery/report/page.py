"""From findings to HTML. Every text that the templates print passes through `Press.plain`, and is escaped."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gleanery.report import cards, wording
from gleanery.report.discretion import Discretion
from gleanery.report.findings import Findings
from gleanery.report.room import Room
from gleanery.terminal.lines import printable
from pipelines.errors import GleaneryError
from pipelines.wording import length, plural

_LONGEST_TEXT = 400
# A secret that is cut in two would no longer be found.
_SECRET_ROOM = 2_000
_FILTERS = (
    wording.between,
    wording.cell,
    wording.column_title,
    wording.moment,
    wording.padding_shown,
    wording.share,
    wording.signed,
    wording.width,
    wording.words,
    cards.milliseconds,
    plural,
)


class Press:
    def __init__(self, discretion: Discretion) -> None:
        self._discretion = discretion
        self._templates = Environment(
            loader=PackageLoader("gleanery.report"),
            autoescape=True,
            finalize=self._finished,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters |= {function.__name__: function for function in _FILTERS}
        self._templates.filters |= {
            "plain": self.plain,
            "number": wording.count,
            "lasting": length,
            "zip": zip,
        }
        self._templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
        self._style = _asset("gleanery.report", "report.css")
        self._scripts = [_chart_library(), _asset("gleanery.report", "charts.js")]

    def plain(self, text: str, longest: int = _LONGEST_TEXT) -> str:
        """Hide secrets, spell out what is invisible or turns the direction of writing, and cut it short."""
        shown = printable(self._discretion.hide(text[: longest + _SECRET_ROOM]))
        return shown if len(shown) <= longest else f"{shown[: longest - 1]}…"

    def section(self, found: Findings, size: int, **context: Any) -> tuple[Markup, int]:
        """Return the fullest that fits so many bytes, and the number of series that it draws."""
        room: Room | None = found.room
        while room:
            series = cards.series_cards(found, room)
            traced = found.history and found.history.traced
            runs = cards.runs_card(traced, room) if traced and room.lines else None
            html = self._render(
                "source.html", found=found, room=room, cards=series, runs_card=runs, **context
            )
            room = room.smaller() if len(html.encode()) > size else None
        return html, len(series)

    def overview_row(self, **context: Any) -> Markup:
        return self._render("overview_row.html", **context)

    def page(self, rows: Sequence[Markup], sections: Sequence[Markup], **context: Any) -> bytes:
        policy = (
            f"default-src 'none'; script-src {' '.join(map(_digest, self._scripts))}; "
            f"style-src {_digest(self._style)}; img-src data:; base-uri 'none'; form-action 'none'; "
            "require-trusted-types-for 'script'"
        )
        assets = {"policy": Markup(policy), "style": self._style, "scripts": self._scripts}
        return self._render("page.html", rows=rows, sections=sections, **assets, **context).encode()

    def _render(self, template: str, **context: Any) -> Markup:
        return Markup(self._templates.get_template(template).render(context))

    def _finished(self, value: Any) -> Any:
        return value if isinstance(value, Markup) else self.plain(str(value))


def _chart_library() -> Markup:
    """Chart.js, as the package chartkick ships it."""
    try:
        return _asset("chartkick", "django/static/chartkick/Chart.bundle.js")
    except (ImportError, OSError):
        raise GleaneryError("The report needs Chart.js: pip install 'chartkick>=1.2,<2'.") from None


def _asset(package: str, path: str) -> Markup:
    return Markup(files(package).joinpath(path).read_text(encoding="utf-8"))


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"

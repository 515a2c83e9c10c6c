"""What a sample cannot tell, and the user must."""

from collections.abc import Callable
from dataclasses import dataclass, field
from zoneinfo import available_timezones

from cleaning.spelling import nearest
from cleaning.zones import declared_zone
from pipelines.errors import GleaneryError

DATE_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
DECIMAL_MARKS = ("point", "comma")


@dataclass(frozen=True)
class Question:
    flag: str
    doubt: str
    # None for a zone.
    choices: tuple[str, ...] | None = None

    @property
    def hint(self) -> str:
        return " or ".join(self.choices or ("UTC, an offset like +01:00", "a name like Europe/Berlin"))

    def problem_with(self, answer: str) -> str | None:
        if self.choices:
            return None if answer in self.choices else f'"{answer}" is not {self.hint}.'
        if declared_zone(answer) is not None:
            return None
        names = sorted(available_timezones())
        meant = next((name for name in names if name.endswith(f"/{answer}")), None) or nearest(answer, names)
        return f'"{answer}" is no zone. ' + (f'Did you mean "{meant}"?' if meant else f"Write {self.hint}.")


@dataclass
class Answers:
    """By flag, what the user has said. Without `ask`, the open questions are gathered, to be told at once."""

    given: dict[str, str]
    ask: Callable[[Question], str] | None = None
    used: set[str] = field(default_factory=set)
    _open: dict[str, Question] = field(default_factory=dict)

    def __post_init__(self) -> None:
        choices = {"--zone": None, "--date-order": tuple(DATE_ORDERS), "--decimal": DECIMAL_MARKS}
        for flag, answer in self.given.items():
            if problem := Question(flag, "", choices[flag]).problem_with(answer):
                raise GleaneryError(f"{flag}: {problem}")

    def to(self, question: Question) -> str:
        flag = question.flag
        self.used.add(flag)
        if flag not in self.given and self.ask:
            self.given[flag] = self.ask(question)
        if flag not in self.given:
            self._open.setdefault(flag, question)
            return question.choices[0] if question.choices else "UTC"
        if problem := question.problem_with(self.given[flag]):
            raise GleaneryError(f"{question.doubt} {flag}: {problem}")
        return self.given[flag]

    def require_all(self) -> None:
        if self._open:
            lines = (f"{each.doubt} Pass {flag} with {each.hint}." for flag, each in self._open.items())
            raise GleaneryError("\n".join(lines))

"""The preset files, and what one may say beside its source file's keys."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from pipelines.errors import suggest
from pipelines.presets.merging import laid_over, merged
from pipelines.source.values import Section, Texts, listed
from pipelines.source.yaml_file import Mistake, YamlFile

FOLDER = Path(__file__).with_name("shipped")


class Param(Section):
    about: str
    default: str | None = None
    # Without it, the part of the request that it would fill is left out.
    optional: bool = False
    secret: bool = False
    # What a list of values means: a request for each, or one for all with commas between them.
    several: Literal["each", "joined"] | None = Field(None, alias="list")
    # Each name in its value becomes a column, with the keys of the first pattern that fits the name.
    columns: dict[str, dict[str, Any]] = Field({})
    # The field that its column reads if it is not given.
    otherwise: str | None = None
    # By value, keys to lay over the preset.
    when: dict[str, dict[str, Any]] = Field({})


class Signs(Section):
    """All must hold: paths that the JSON has, and patterns that the start of the text matches."""

    has: Texts = Field([])
    head: Texts = Field([])
    # Where those are weak, the only fields that a row may have.
    only: Texts = Field([])


class Case(Signs):
    keys: dict[str, Any] = Field({})
    remark: str | None = None


class Fits(Section):
    """How `gleanery add` recognises the service's answers and addresses."""

    signs: Annotated[list[Signs], BeforeValidator(listed)] = Field([])
    cases: list[Case] = Field([])
    remarks: Texts = Field([])
    # Other spellings of the preset's path and query, and a pattern for further paths where its `next` works.
    paths: Texts = Field([])
    query: dict[str, str] = Field({})
    paged_at: str | None = None
    # Query parameters that paging replaces, that give a length of time in this unit, that rule out
    # `since`, and that name the zone of the address's times.
    paging: Texts = Field([])
    ago: dict[str, str] = Field({})
    own_span: Texts = Field([])
    zone_in: str | None = None
    # The path of a column's label, with {column} for its name.
    labels: str | None = None


class Open(Section):
    """The data has fields of its own."""

    under: str = ""
    # A JSON column that holds them all, until the file has columns for them.
    column: str | None = None
    # For each column that the file or a param adds. The markers are for the file's numbers only.
    optional: bool = False
    missing: Texts = Field([])


class Preset(Section):
    about: str
    takes: dict[str, Param] = Field({})
    # By dotted place, keys that only the user can give, and why.
    needs: dict[str, str] = Field({})
    # By time column, the query without which the preset's zone is only a guess.
    zone_if: dict[str, dict[str, str]] = Field({})
    open: Open | None = None
    fits: Fits = Field(default_factory=Fits.model_construct)
    source: dict[str, Any]


def preset_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yml"))


def preset_named(given: object) -> Preset:
    if not isinstance(given, str):
        raise Mistake(("preset",), f"write the name of one. {suggest('', preset_names())}")
    name = given.lower().replace("-", "_").replace(".", "_")
    if name not in (names := preset_names()):
        raise Mistake(("preset",), f'unknown preset "{given}". {suggest(name, names)}')
    return _preset(FOLDER / f"{name}.yml")


@cache
def _preset(path: Path) -> Preset:
    return Preset.model_validate(_data(path))


@cache
def _data(path: Path) -> dict[str, Any]:
    """A variant names the preset that it is `like`, and says what differs."""
    data: dict[str, Any] = YamlFile(path, f"presets/{path.name}").data or {}
    if "like" not in data:
        return data
    base = _data(FOLDER / f"{data['like']}.yml")
    own = {key: value for key, value in data.items() if key not in ("like", "source")}
    return merged(base, own, depth=2) | {"source": laid_over(base["source"], data.get("source", {}))}

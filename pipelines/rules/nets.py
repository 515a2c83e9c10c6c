"""A Petri net in PNML, read as the rule file that it stands for."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from cleaning.rules.drawing.pnml_import import LARGEST, from_pnml
from cleaning.rules.errors import RuleError
from cleaning.rules.model import Lookup
from pipelines.errors import SourceError
from pipelines.local_files.outputs import real_path
from pipelines.rules.rule_set import RuleSet
from pipelines.source.values import listed
from pipelines.source.yaml_file import Place, YamlFile


def portable_definitions(rule_set: RuleSet, folder: Path) -> dict[str, str]:
    """Return each rule's definition as JSON, for a net that is written to this folder."""
    definitions = dict(rule_set.definitions)
    for rule in rule_set.rules:
        if isinstance(rule.action, Lookup) and (file := rule_set.tables[rule.action.table].file):
            definitions[rule.id] = {
                "rules": [_moved(one, file, folder) for one in definitions[rule.id]["rules"]]
            }
    return {id: json.dumps(data) for id, data in definitions.items()}


def _moved(entry: dict[str, Any], file: Path, folder: Path) -> dict[str, Any]:
    """Return the look-up rule with the way from the folder to its file."""
    if Path(entry["lookup"]["file"]).is_absolute():
        return entry
    way = real_path(file.parent) / file.name
    # There is no way from one drive to another.
    with suppress(ValueError):
        way = Path(os.path.relpath(way, real_path(folder)))
    return entry | {"lookup": entry["lookup"] | {"file": way.as_posix()}}


def rule_file_of(path: Path, label: str, folder: Path | None = None) -> str:
    """With the `folder` that the text is for, the rules must be known to be valid."""
    data: dict[str, list[Any]] = {"use": [], "off": [], "rules": []}
    try:
        with path.open("rb") as file:
            definitions = from_pnml(file.read(LARGEST + 1))
    except OSError as error:
        raise SourceError(f"{label}: {error.strerror}.") from None
    except RuleError as error:
        raise SourceError(f"{label}: {error}") from None
    for id, text in definitions.items():
        try:
            definition = json.loads(text)
            for key, entries in ({"rules": definition} if "id" in definition else definition).items():
                data[key] += [one for one in listed(entries) if key == "rules" or one not in data[key]]
        except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
            raise SourceError(f'{label}: the rule in the transition "{id}" cannot be read.') from None
    for at, entry in enumerate(data["rules"]):
        if folder and (written := (entry.get("lookup") or {}).get("file")):
            data["rules"][at] = _moved(entry, path.parent / written, folder)
    filled = {key: entries for key, entries in data.items() if entries or key == "rules"}
    return yaml.safe_dump(filled, allow_unicode=True, sort_keys=False, default_flow_style=None, width=110)


class NetFile(YamlFile):
    def at(self, place: Place) -> str:
        return self.label

    def _text(self, path: Path) -> str:
        return rule_file_of(path, self.label)

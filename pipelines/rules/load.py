"""Gathers rule files and packs, with all that they use, into one set."""

import json
import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cleaning.rules.model import LAYERS, Layer, Rule
from pipelines.errors import SourceError, suggest
from pipelines.extras import require_extra
from pipelines.local_files.outputs import real_path
from pipelines.rules.fitting import fitted
from pipelines.rules.rule_set import PackColumn, RuleSet, TableRef
from pipelines.rules.use import PACKS, Use, pack_names
from pipelines.wording import some_of

if TYPE_CHECKING:
    from pipelines.rules.file_model import RuleKeys
    from pipelines.rules.reading import ReadFile

MOST_RULES = 2_000
MOST_FILES = 100
FOR_READERS = ("about", "support", "examples")


def require_rules_extra() -> None:
    require_extra("rules", "A rule", "sqlglot", "z3")


def load_rules(
    uses: Sequence[Use], folder: Path, columns: Collection[str] | None = None, place: str = ""
) -> RuleSet:
    """Paths start at `folder`. Without `columns`, packs are taken whole. `place` is where `uses` stands."""
    require_rules_extra()
    gathering = _Gathering(folder)
    for use in uses:
        gathering.take(use, folder, place)
    return gathering.finished(columns)


def _read(path: Path, label: str) -> "ReadFile":
    from pipelines.rules.reading import read_rule_file  # needs the extra

    return read_rule_file(path, label)


def _mistake(place: str, message: str) -> SourceError:
    return SourceError(f"{place}: {message}" if place else message[0].upper() + message[1:])


class _Gathering:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[Path, Path] = {}
        self._packs: dict[str, tuple[Use, str]] = {}
        self._off: list[tuple[str, Layer, str]] = []
        self._rules: list[Rule] = []
        self._lacking: list[Rule] = []
        self._tables: dict[str, TableRef] = {}
        self._definitions: dict[str, dict[str, Any]] = {}
        self._meanings: dict[str, Any] = {}
        self._pack_columns: list[PackColumn] = []
        self._notes: list[str] = []

    def take(self, use: Use, folder: Path, place: str) -> None:
        pack = use.pack_name
        if pack is None or (not use.pack and pack not in pack_names() and (folder / pack).is_file()):
            return self._take_file(folder / (use.name or ""), place)
        if pack not in pack_names():
            hint = f'Did you mean "{pack}.yml"?' if (folder / f"{pack}.yml").is_file() else None
            raise _mistake(place, f'there is no pack "{pack}". {hint or suggest(pack, pack_names())}')
        first, _ = self._packs.setdefault(use.prefix or pack, (use, place))
        if (first.pack_name, first.columns) != (pack, use.columns):
            raise _mistake(place, f'"{use.prefix or pack}" is used twice. Give one of them `as: NAME`.')
        return None

    def finished(self, columns: Collection[str] | None) -> RuleSet:
        written = {name for rule in self._rules for name in rule.writes}
        for prefix, (use, place) in self._packs.items():
            self._take_pack(prefix, use, place, None if columns is None else [*columns, *sorted(written)])
        switched_off = self._switched_off()
        rules = tuple(rule for rule in self._rules if (rule.id, rule.layer) not in switched_off)
        taken = {rule.id for rule in rules}
        for rule in self._rules:
            if rule.id in taken and (rule.id, rule.layer) in switched_off:
                raise _mistake(
                    rule.place, f'"{rule.id}" is switched off. Its stand-in needs an id of its own.'
                )
        needed = {getattr(rule.action, "table", None) for rule in rules}
        read = {name for rule in rules if rule.id.partition(".")[0] in self._packs for name in rule.reads}
        off = sorted({id for id, _ in switched_off})
        meanings = json.dumps({id: self._meanings[id] for id in taken}, sort_keys=True)
        return RuleSet(
            rules,
            {name: table for name, table in self._tables.items() if name in needed},
            frozenset([*off, *(rule.id for rule in self._lacking)]),
            sha256(meanings.encode()).hexdigest(),
            tuple(self._notes),
            tuple(column for column in self._pack_columns if column.name in read),
            tuple(self._files.values()),
            {id: self._definition(id, off) for id in taken},
        )

    def _definition(self, id: str, off: list[str]) -> dict[str, Any]:
        if "use" not in (definition := self._definitions[id]):
            return definition
        return definition | {"off": [name for name in off if name.partition(".")[0] == id.partition(".")[0]]}

    def _label(self, path: Path) -> str:
        return os.path.relpath(path, self._folder) if path.is_relative_to(self._folder) else str(path)

    def _take_file(self, path: Path, place: str) -> None:
        label = self._label(path)
        if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for a name that is too long
            raise _mistake(place, f"there is no rule file {label}.")
        if real_path(path) in self._files:
            return
        self._files[real_path(path)] = path
        file = _read(path, label)
        for at, (entry, written) in enumerate(zip(file.keys.rules, file.entries, strict=True)):
            here = file.place("rules", at)
            rule = entry.rule(file.keys.layer, here, self._table(entry, path.parent, here))
            layered = written if rule.layer == "custom" else written | {"layer": rule.layer}
            self._add(rule, {"rules": [layered]}, layered)
        if len(self._files) > MOST_FILES or len(self._rules) > MOST_RULES:
            raise _mistake(label, f"a set can have at most {MOST_RULES:,} rules, in {MOST_FILES} files.")
        self._off += [(id, file.keys.layer, file.place("off")) for id in file.keys.off]
        for use in file.keys.use:
            self.take(use, path.parent, file.place("use"))

    def _add(self, rule: Rule, definition: dict[str, Any], meaning: dict[str, Any]) -> None:
        self._rules.append(rule)
        self._definitions[rule.id] = definition
        self._meanings[rule.id] = {key: value for key, value in meaning.items() if key not in FOR_READERS}

    def _table(self, entry: "RuleKeys", folder: Path, place: str) -> str:
        """Rules that name one table share it, so that it is read once."""
        if not (lookup := entry.lookup):
            return ""
        file = folder / lookup.file if lookup.file else None
        shown = self._label(file) if file else None
        name = "/".join(part for part in (shown, lookup.table) if part) or f"the rows of {entry.id}"
        name = name if file or lookup.rows is not None else f"the table {name}"
        known = self._tables.get(name) or TableRef(file, lookup.table, lookup.rows, (), place)
        needed = dict.fromkeys([*known.columns, *lookup.their_columns])
        self._tables[name] = replace(known, columns=tuple(needed))
        return name

    def _take_pack(self, prefix: str, use: Use, place: str, columns: Sequence[str] | None) -> None:
        pack = use.pack_name or ""
        file = _read(PACKS / f"{pack}.yml", f"pack {pack}")
        described = file.keys.columns
        for theirs, ours in use.columns.items():
            if theirs not in described:
                raise _mistake(place, f'the pack {pack} has no "{theirs}". {suggest(theirs, described)}')
            if columns is not None and ours not in columns:
                raise _mistake(place, f'there is no column "{ours}". {suggest(ours, columns)}')
        names = _names(described, use, columns)
        keys = use.model_dump(by_alias=True, exclude_defaults=True, exclude={"name"})
        definition = {"use": [{"pack": pack, **keys}]}
        count = len(self._rules)
        for at, (entry, written) in enumerate(zip(file.keys.rules, file.entries, strict=True)):
            rule = entry.rule(file.keys.layer, file.place("rules", at), "")
            own = fitted(rule, pack, prefix, {name: names.get(name, name) for name in rule.reads})
            if rule.reads <= names.keys():
                self._add(own, definition, written | {"columns": {n: names[n] for n in rule.reads}})
            else:
                self._lacking.append(own)
        if len(self._rules) == count:
            raise _mistake(
                place,
                f"no rule of the pack {pack} fits, as it knows only {some_of(list(described))}. Say which"
                f" columns those are: {{pack: {pack}, columns: {{{next(iter(described))}: YOUR_COLUMN}}}}.",
            )
        self._pack_columns += [PackColumn(pack, ours, name, described[name]) for name, ours in names.items()]
        if columns is not None:
            self._notes.append(f"{prefix} checks {', '.join(names.values())}")

    def _switched_off(self) -> set[tuple[str, Layer]]:
        known = [*self._rules, *self._lacking]
        found = set()
        for id, layer, place in self._off:
            named = [rule for rule in known if rule.id == id]
            lower = [rule for rule in named if LAYERS.index(rule.layer) < LAYERS.index(layer)]
            if not named:
                hint = suggest(id, (rule.id for rule in known))
                raise _mistake(place, f'off: there is no rule "{id}". {hint}')
            if not lower:
                raise _mistake(place, f'off: "{id}" is not in a layer below {layer}, so it stays on.')
            found |= {(rule.id, rule.layer) for rule in lower}
        return found


def _names(described: Collection[str], use: Use, columns: Sequence[str] | None) -> dict[str, str]:
    """Return our name for each column of a pack that we have. A second use takes only those it names."""
    if use.prefix and use.columns:
        return use.columns
    if columns is None:
        return {name: name for name in described if name not in use.columns.values()} | use.columns
    free = {name.casefold(): name for name in reversed(columns) if name not in use.columns.values()}
    found = {name: free[name.casefold()] for name in described if name.casefold() in free}
    return found | {name: name for name in found if name in columns} | use.columns

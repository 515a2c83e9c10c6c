"""A user's project may have its own `crawler`, `pipelines` or `cleaning`. Both then live under the name."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

_ROOT = Path(__file__).resolve().parent.parent


def share(*packages: str) -> None:
    """Make our modules importable from these packages, whoever else has the name."""
    elsewhere = [entry for entry in sys.path if Path(entry).resolve() != _ROOT]
    for name in packages:
        ours, module = str(_ROOT / name), sys.modules.get(name)
        if module is None:
            theirs = PathFinder.find_spec(name, elsewhere)
            if theirs is None or theirs.origin is None:
                continue
            is_package = theirs.submodule_search_locations is not None
            module = sys.modules[name] = import_module(name) if is_package else _on_first_use(theirs, ours)
        if ours not in (paths := list(getattr(module, "__path__", ()))):
            module.__path__ = [*paths, ours]


def clash(package: str) -> Path | None:
    """Return a module of the user's that hides one of ours."""
    ours, names = _ROOT / package, _modules_in(_ROOT / package)
    folders = [Path(folder) for folder in getattr(sys.modules.get(package), "__path__", ())]
    modules = (path for folder in folders if folder.resolve() != ours for path in sorted(folder.glob("*")))
    return next((p for p in modules if p.stem in names and (p.suffix == ".py" or p.is_dir())), None)


def _modules_in(folder: Path) -> set[str]:
    return {path.stem for path in folder.glob("[!_]*")}


def _on_first_use(spec: ModuleSpec, ours: str) -> ModuleType:
    """A single file may be a script that does its work when it is imported."""
    module = module_from_spec(spec)

    def load(attribute: str) -> Any:
        if attribute.startswith("__") or attribute in _modules_in(Path(ours)) or spec.loader is None:
            raise AttributeError(attribute)
        del module.__getattr__
        spec.loader.exec_module(module)
        return getattr(module, attribute)

    module.__getattr__ = load  # type: ignore[method-assign]
    return module

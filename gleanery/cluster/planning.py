"""From a source to its job, and which sources must not run side by side."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from gleanery.cluster.job import Job
from gleanery.stored.which_database import database_for
from pipelines.errors import GleaneryError
from pipelines.source.folder import Folder
from pipelines.source.load import SourceFile
from pipelines.source.templates import secrets_in
from pipelines.store.address import Address, Server

_HOST = re.compile(r"://(?:[^/@]*@)?([^/:?]*)")


@dataclass(frozen=True)
class Plan:
    job: Job
    database: Address
    # None for a hand-written spider without a source file.
    file: SourceFile | None

    def clashes_with(self, other: "Plan") -> bool:
        """One may read what the other stores, or be stricter with a host that they share."""
        if not (self.file and other.file) or _stands_alone(self.file) or _stands_alone(other.file):
            return True
        is_alike = self.file.source.settings == other.file.source.settings and not self.file.source.login
        return not (is_alike or _hosts(self.file).isdisjoint(_hosts(other.file)))


def plan_for(
    folder: Folder,
    name: str,
    params: Mapping[str, str],
    settings: Mapping[str, Any],
    *,
    is_local: bool,
) -> Plan:
    path = next((path for path in folder.paths() if path.stem == name), None)
    file = folder.load(name) if path else None
    database = database_for(folder, file, settings.get("GLEANERY_DB"))
    if isinstance(database, Server):
        # Local workers are reached over TLS, and have this environment anyway.
        address = database.text(with_password=is_local)
    elif is_local:
        address = str(database)
    else:
        raise GleaneryError(
            f"{name}: the workers of a cluster cannot share a SQLite file. "
            "Name a server, such as --db postgresql://USER@HOST/NAME."
        )
    job = Job(
        uuid4().hex,
        name,
        params,
        {**settings, "GLEANERY_DB": address},
        folder.path,
        (path.name, path.read_bytes()) if path else None,
        is_self_contained=False,
        secrets=tuple(sorted(secrets_in(file.laid or file.yaml.data))) if file else (),
        is_local=is_local,
    )
    if file and folder.has_stock_settings() and not _uses_files(file) and _loads_alone(job):
        job = replace(job, is_self_contained=True)
    return Plan(job, database, file)


def _stands_alone(file: SourceFile) -> bool:
    source = file.source
    return _has_rule_files(file) or bool(source.search and source.search.graph) or not source.has_origin


def _has_rule_files(file: SourceFile) -> bool:
    return not all(use.pack_name for use in file.source.rules)


def _hosts(file: SourceFile) -> set[str]:
    return {host.lower() for part in file.source.each_part for url in part.url for host in _HOST.findall(url)}


def _uses_files(file: SourceFile) -> bool:
    source = file.source
    return (
        _has_rule_files(file)
        or not source.has_origin
        or not {"ca_file", "GLEANERY_CA_FILE"}.isdisjoint(source.settings)
        or bool(source.dedup and (source.dedup.pins or source.dedup.review))
        or any(column.type == "file" for column in source.columns.values())
        or any(not Path(pattern).is_absolute() for part in source.each_part for pattern in part.files)
    )


def _loads_alone(job: Job) -> bool:
    """Layouts and dictionaries are read along with a source file."""
    with job.folder_of_its_own() as folder:
        try:
            Folder(folder).load(job.name)
        except GleaneryError:
            return False
    return True

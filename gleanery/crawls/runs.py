"""`gleanery run`: sources one after the other, or on a cluster."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gleanery.crawls.child import crawl_in_child, spiders_in
from gleanery.shared_names import share
from pipelines.errors import GleaneryError
from pipelines.source.folder import Folder

if TYPE_CHECKING:
    from pipelines.runs.report import RunReport


@dataclass(frozen=True)
class RunOptions:
    db: str | None
    params: Mapping[str, str]
    # A backfill's `start` and `end`.
    span: Mapping[str, str]
    skip_failed: bool
    cluster: str | None
    workers: int | None

    @property
    def settings(self) -> dict[str, Any]:
        given = {"GLEANERY_DB": self.db, "GLEANERY_SKIP_FAILED": self.skip_failed}
        return {name: value for name, value in given.items() if value}

    def arguments_for(self, folder: Folder, name: str) -> dict[str, str]:
        if self.span and not any(part.since for part in folder.load(name).source.each_part):
            raise GleaneryError(
                f"{name}: a backfill needs `since`, which says how to ask for a span of time."
            )
        return {**self.params, **self.span}


def outcomes(
    folder: Folder, names: Sequence[str], options: RunOptions
) -> Iterator["RunReport | GleaneryError"]:
    if options.cluster is not None or options.workers is not None:
        yield from _on_cluster(folder, names, options)
        return
    for name in names:
        try:
            yield crawl_in_child(folder.path, name, options.arguments_for(folder, name), options.settings)
        except GleaneryError as error:
            yield error


def _on_cluster(
    folder: Folder, names: Sequence[str], options: RunOptions
) -> Iterator["RunReport | GleaneryError"]:
    share("crawler")
    from gleanery.cluster.planning import plan_for
    from pipelines.cluster import open_cluster

    plans = []
    for name in names:
        try:
            if name not in folder.names() and name not in (spiders := spiders_in(folder.path)):
                raise GleaneryError(f'There is no source "{name}". {folder.hint_for(name, spiders)}')
            arguments = options.arguments_for(folder, name)
            plans.append(
                plan_for(folder, name, arguments, options.settings, is_local=options.cluster is None)
            )
        except GleaneryError as error:
            yield error
    if not plans:
        return
    with open_cluster(options.cluster, options.workers) as cluster:
        from gleanery.cluster.coordinator import Coordinator  # needs the extra

        assert cluster
        yield from Coordinator(cluster, plans).outcomes()

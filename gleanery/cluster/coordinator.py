"""Gives sources to workers, several at once, and holds each until its run has ended."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass

from distributed import Future

from gleanery.cluster import tasks
from gleanery.cluster.job import Job
from gleanery.cluster.planning import Plan
from gleanery.crawls.child import Stopped
from gleanery.terminal.progress import Progress
from pipelines.cluster.tasks import Cluster, ClusterError
from pipelines.errors import GleaneryError
from pipelines.runs.report import RunReport
from pipelines.store.bookkeeping.run_log import RunLog
from pipelines.store.database import Database

Outcome = RunReport | GleaneryError

_LOOK_SECONDS = 0.05
_PROGRESS_SECONDS = 1


@dataclass
class _Running:
    future: Future
    database: Database
    holding: ExitStack


class Coordinator:
    def __init__(self, cluster: Cluster, plans: Sequence[Plan]) -> None:
        self._cluster, self._plans = cluster, plans
        self._running: dict[int, _Running] = {}
        self._outcomes: dict[int, Outcome] = {}
        self._progress, self._shown_at = Progress("the runs under way"), time.monotonic()

    def outcomes(self) -> Iterator[Outcome]:
        """Yield them in the order of the plans. Ctrl-C lets the runs under way end cleanly."""
        told = 0
        try:
            while told < len(self._plans):
                self._start_what_can()
                self._collect()
                while told in self._outcomes:
                    told += 1
                    yield self._outcomes[told - 1]
        except KeyboardInterrupt:
            for at in self._running:
                tasks.stopped(self._plans[at].job, self._cluster.client).set()
            while self._running:
                self._collect()
            if not (left := [self._outcomes[at] for at in sorted(self._outcomes) if at >= told]):
                raise
            yield from left[:-1]
            raise Stopped(left[-1]) from None
        finally:
            for running in self._running.values():
                running.holding.close()

    def _start_what_can(self) -> None:
        room = max(self._cluster.size, 1) - len(self._running)
        unfinished: list[Plan] = []
        for at, plan in enumerate(self._plans):
            if room <= 0:
                return
            if at in self._outcomes:
                continue
            if at not in self._running and not any(map(plan.clashes_with, unfinished)):
                try:
                    self._running[at], room = self._start(plan), room - 1
                except GleaneryError as error:
                    self._outcomes[at] = error
            unfinished.append(plan)

    def _start(self, plan: Plan) -> _Running:
        job, client = plan.job, self._cluster.client
        for worker, obstacle in client.run(Job.obstacle, job, on_error="ignore").items():
            if obstacle:
                raise GleaneryError(f"{job.name}: the worker {worker} cannot run it: {obstacle}")
        with ExitStack() as holding:
            database = holding.enter_context(closing(Database(plan.database)))
            database.hold_as_coordinator(job.name)
            holding.callback(self._forget, job)
            future = self._cluster.submit(tasks.lead, job, self._cluster.silent_seconds)
            return _Running(future, database, holding.pop_all())

    def _forget(self, job: Job) -> None:
        if (client := self._cluster.client).status == "running":
            with suppress(OSError):
                tasks.began(job, client).clear()
                tasks.stopped(job, client).clear()

    def _collect(self) -> None:
        for at, running in list(self._running.items()):
            if running.future.done():
                self._progress.clear()
                try:
                    self._outcomes[at] = self._cluster.result(running.future)
                except ClusterError as error:
                    self._outcomes[at] = ClusterError(f"{self._plans[at].job.name}: {error}")
                self._running.pop(at).holding.close()
                return
        if self._running:
            self._cluster.check_workers()
            self._show_progress()
            time.sleep(_LOOK_SECONDS)

    def _show_progress(self) -> None:
        if not sys.stderr.isatty() or time.monotonic() - self._shown_at < _PROGRESS_SECONDS:
            return
        self._shown_at, seen = time.monotonic(), 0
        for at, running in self._running.items():
            with suppress(GleaneryError), running.database.reading() as connection:
                run = RunLog(connection, self._plans[at].job.name).last()
                seen += run["seen"] if run and run["status"] == "running" else 0
        self._progress(seen - self._progress.count)

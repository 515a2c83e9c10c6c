"""The two tasks of a run. Each only waits for a child process, so it gives up its worker's thread."""

import os
import pickle
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Event, get_client, get_worker, secede
from distributed.worker import thread_state

from crawler.cluster import MEMBERSHIP
from crawler.cluster.messages import Ask, Loss, Membership, Piece
from gleanery.cluster.hands import dismiss, hand_of
from gleanery.cluster.job import Job
from gleanery.crawls.child import crawl_in_child
from pipelines.cluster.tasks import ClusterError
from pipelines.errors import GleaneryError, SourceBusy
from pipelines.runs.report import RunReport

# A lost lead has the source until the database notices that it is gone.
_LOST_LEAD_SECONDS = 300


def began(job: Job, client: Any = None) -> Event:
    return Event(f"gleanery: began {job.token}", client)


def stopped(job: Job, client: Any = None) -> Event:
    return Event(f"gleanery: stopped {job.token}", client)


def lead(job: Job, silent_seconds: float) -> RunReport | GleaneryError:
    """When Dask repeats this, it is a new run that goes on where the lost one had committed."""
    secede()
    is_repeat = began(job).is_set()
    began(job).set()
    try:
        if obstacle := job.obstacle():
            raise GleaneryError(f"{job.name}: the worker {get_worker().address} cannot run it: {obstacle}")
        report = _crawl_when_free(job, silent_seconds)
    except GleaneryError as error:
        # Exit 2 would say that nothing has changed.
        return ClusterError(str(error)) if is_repeat else error
    finally:
        get_client().run(dismiss, job.token, on_error="ignore")
    note = "a worker was lost, and these are the counts since then"
    return replace(report, notes=(note, *report.notes)) if is_repeat else report


def share(job: Job, ask: Ask) -> Piece | Loss:
    secede()
    if obstacle := job.obstacle():
        return Loss(f"the worker {get_worker().address} cannot run it: {obstacle}")
    return hand_of(job, partial(_settings, job, is_lead=False)).answer(ask)


def _crawl_when_free(job: Job, silent_seconds: float) -> RunReport:
    task, client, stop = get_worker().state.tasks[thread_state.key], get_client(), stopped(job).name
    settings, deadline = _settings(job, is_lead=True), time.monotonic() + _LOST_LEAD_SECONDS

    def is_unwanted() -> bool:
        # Dask cancels the task when the coordinator dies, but cannot end its thread.
        if task.state == "cancelled":
            return True
        try:
            return bool(
                client.sync(client.scheduler.event_is_set, name=stop, callback_timeout=silent_seconds)
            )
        except OSError:
            # Without a scheduler it would get no further, and hold its source for ever.
            return True

    with job.harvest_folder() as folder:
        while True:
            try:
                report: RunReport = crawl_in_child(folder, job.name, job.params, settings, is_unwanted)
                return report
            except SourceBusy:
                if is_unwanted() or time.monotonic() > deadline:
                    raise
                time.sleep(1)
            except GleaneryError as error:
                if job.is_local or error.exit_code != GleaneryError.exit_code:
                    raise
                # A driver, a browser or a password may be missing only there.
                raise GleaneryError(f"{error} ({job.name}, on the worker {get_worker().address})") from None


def _settings(job: Job, *, is_lead: bool) -> dict[str, Any]:
    worker = get_worker()
    keys = worker.security
    security = {
        "require_encryption": keys.require_encryption,
        "tls_ca_file": keys.tls_ca_file,
        "tls_client_cert": keys.tls_worker_cert,
        "tls_client_key": keys.tls_worker_key,
    }
    membership = Membership(
        worker.address, worker.scheduler.address, security, partial(share, job) if is_lead else None
    )
    return {
        **job.settings,
        "GLEANERY_DB": _with_own_password(job.settings["GLEANERY_DB"]),
        "GLEANERY_SEATING": {"is_coordinated": True},
        MEMBERSHIP: pickle.dumps(membership),
    }


def _with_own_password(address: str) -> str:
    """Prefer this worker's GLEANERY_DB if it names the same database."""
    if not (own := os.environ.get("GLEANERY_DB")):
        return address
    from pipelines.store.address import Server, database_address  # slow to import

    with suppress(GleaneryError):
        ours, theirs = database_address(own, Path()), database_address(address, Path())
        if isinstance(ours, Server) and isinstance(theirs, Server):
            return own if ours.text(with_password=False) == theirs.text(with_password=True) else address
    return address

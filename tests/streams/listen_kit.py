"""What the tests of `listen` share."""

import signal
import threading
from contextlib import contextmanager

from kit.waiting import until

from crawler.brokers.listener import Listener
from pipelines.source.folder import Folder

OWN_TIME = "{from: ts, type: time, format: epoch_s}"
ARRIVAL = "{value: '{arrived}', type: time}"


def sensors(url, time=OWN_TIME, more=""):
    return f"""
url: {url}
capture: {{topic: 'sensors/(?P<device>[^/]+)'}}
columns:
  device: {{value: '{{device}}'}}
  time: {time}
  n: {{type: int}}
  temp: {{type: float}}
key: [device, time]
{more}
"""


def total(harvest, count):
    return harvest.column(f"SELECT coalesce(sum({count}), 0) FROM gleanery_runs")[0]


def numbers(harvest):
    return harvest.column("SELECT n FROM s ORDER BY n")


class Listening(threading.Thread):
    """A listener in this process."""

    def __init__(self, harvest):
        super().__init__(daemon=True)
        self.said, self.outcome, self.stop = [], None, threading.Event()
        self._listener = Listener(
            Folder(harvest.path).load("s"), harvest.database, self.said.append, self.stop.is_set
        )

    def run(self):
        try:
            self.outcome = self._listener.listen()
        except BaseException as error:
            self.outcome = error

    def has_said(self, words):
        return any(words in line for line in self.said)

    def __enter__(self):
        self.start()
        until(lambda: self.has_said("listening to") or self.outcome)
        return self._checked()

    def __exit__(self, *_):
        self.stop.set()
        self.join()
        self._checked()

    def _checked(self):
        if isinstance(self.outcome, BaseException):
            raise self.outcome
        return self


@contextmanager
def listener_process(harvest, stop=signal.SIGTERM, env=None):
    with harvest.start("gleanery", "listen", "s", env=env) as process:
        try:
            line = process.stderr.readline()
            assert "listening to" in line, line
            yield process
            process.send_signal(stop)
            process.out, process.err = process.communicate(timeout=90)
            assert stop == signal.SIGKILL or process.returncode == 0, process.err
        finally:
            process.kill()

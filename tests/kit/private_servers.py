"""A PostgreSQL or MariaDB of a test's own, which it may restart, configure or run out of space."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from kit import databases, needs
from kit.site import free_port

_FOLDERS = ["/usr/sbin", *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]


@contextmanager
def private_server(kind, *options, with_users=False):
    # Not in pytest's folder, which the server's user may not enter.
    with tempfile.TemporaryDirectory(prefix="gleanery-server-") as folder:
        server = PrivateServer(kind, Path(folder), with_users)
        try:
            server.start(*options)
            if kind == "mariadb":
                # It cannot recover from a crash until its new data file has been written out once.
                databases.rows(server.url, "SET GLOBAL innodb_log_checkpoint_now = ON")
            yield server
        finally:
            server.crash()


class PrivateServer:
    def __init__(self, kind, folder, with_users):
        self.kind, self.folder, self.port, self._process = kind, folder, free_port(), None
        self._as_user = {"cwd": folder}
        if os.geteuid() == 0:  # which neither server runs as
            nobody = pwd.getpwnam("nobody")
            self._as_user |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        data = folder / "data"
        if kind == "postgres":
            self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
            making = [
                _program("initdb"),
                data,
                "-Upostgres",
                "-Atrust",
                "-EUTF8",
                "--no-sync",
                "--wal-segsize=1",
            ]
            subprocess.run(making, check=True, capture_output=True, **self._as_user)
            self._command = [
                _program("postgres"),
                f"-D{data}",
                f"-k{folder}",
                f"-p{self.port}",
                "-h127.0.0.1",
                "-F",
            ]
        else:
            self.url = f"mysql://root@127.0.0.1:{self.port}/harvest"
            # Without users it needs no system tables, which take long to make.
            if with_users:
                making = [_program("mariadb-install-db"), "--no-defaults", f"--datadir={data}"]
                making += ["--auth-root-authentication-method=normal", "--skip-test-db"]
                subprocess.run(making, check=True, capture_output=True, **self._as_user)
            subprocess.run(["mkdir", "-p", data / "harvest"], check=True, **self._as_user)
            self._command = [
                *(_program("mariadbd"), "--no-defaults", f"--datadir={data}", f"--socket={folder}/socket"),
                *(f"--port={self.port}", "--bind-address=127.0.0.1"),
                *([] if with_users else ["--skip-grant-tables"]),
                "--innodb-log-file-size=8M",
            ]

    def start(self, *options, largest_file=None):
        """A write beyond `largest_file` bytes fails, as on a full disk."""
        limit = [_program("prlimit"), f"--fsize={largest_file}"] if largest_file else []
        with (self.folder / "log").open("w") as log:
            self._process = subprocess.Popen(
                [*limit, *self._command, *options], stdout=log, stderr=log, process_group=0, **self._as_user
            )
        deadline = time.monotonic() + 90
        while not self._answers():
            assert self._process.poll() is None, (self.folder / "log").read_text()
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def crash(self):
        """Stop it without a checkpoint or a goodbye to its clients."""
        if self._process and self._process.poll() is None:
            self._process.send_signal(signal.SIGQUIT if self.kind == "postgres" else signal.SIGKILL)
            self._process.wait(60)

    def _answers(self):
        try:
            return bool(databases.rows(self.url, "SELECT 1"))
        except Exception:
            return False


def _program(name):
    path = os.pathsep.join([os.environ.get("PATH", ""), *_FOLDERS])
    return shutil.which(name, path=path) or needs.missing(f"the program {name} is not installed")

"""A Dask scheduler with two workers on this host, which cannot see the tests' files."""

import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from locations import MLASIM

LOOPBACK = "127.0.0.1"
QUIET = ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
# What the workers take for mlasim. It notes each job, and can kill the worker that started it.
PROGRAM = """#!/bin/sh
# A test's own command may run it too, which is no job.
if [ "$1" != --version ] && [ "$(cat /proc/$PPID/comm)" != mlasim ]; then
  echo "$PPID $$ $PWD" >> {home}/jobs
  if [ "$(wc -l < {home}/jobs)" -ge {fatal_job} ] && mkdir {home}/killed 2> /dev/null; then
    kill -9 $PPID
  fi
fi
exec {mlasim} "$@"
"""
# Where the host allows that, a worker has an empty disk mounted over the folder.
HIDE = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"']


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Relay:
    """Passes connections on to a port, and counts the bytes that go there."""

    def __init__(self, port: int):
        self.port = port
        self.sent = 0
        self.server = socket.create_server((LOOPBACK, 0))
        self.address = f"tcp://{LOOPBACK}:{self.server.getsockname()[1]}"
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        with suppress(OSError):
            while True:
                near, _ = self.server.accept()
                far = socket.create_connection((LOOPBACK, self.port))
                for ends in [(near, far, True), (far, near, False)]:
                    threading.Thread(target=self.copy, args=ends, daemon=True).start()

    def copy(self, source, sink, counts):
        with suppress(OSError):
            while data := source.recv(1 << 20):
                self.sent += counts * len(data)
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
        source.close()


class Cluster:
    def __init__(self, home: Path, hidden: Path):
        self.home = home
        self.program = home / "mlasim"
        self.file = home / "scheduler.json"
        can_hide = subprocess.run([*HIDE, hidden, "true"], capture_output=True).returncode == 0
        self.hiding = [*HIDE, hidden] if can_hide else []
        self.scheduler = self.start([], "scheduler", "--port", "0")
        self.workers = []

    def start(self, prefix, role, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *QUIET, *options]
        paths = {"MLASIM": self.program, "TMPDIR": self.home, "PYTHONPATH": self.home / "absent"}
        with (self.home / "log").open("a") as log:
            return subprocess.Popen(
                [*prefix, *command, "--scheduler-file", self.file],
                cwd=self.home,
                env=os.environ | paths,
                stderr=log,
            )

    def reset(self, fatal_job: int = 10**9) -> None:
        """Brings it back to two workers. The one that gets the fatal job will be killed."""
        self.program.write_text(PROGRAM.format(home=self.home, mlasim=MLASIM, fatal_job=fatal_job))
        self.program.chmod(0o755)
        (self.home / "jobs").write_text("")
        with suppress(FileNotFoundError):
            (self.home / "killed").rmdir()
        while len(self.alive()) < 2:
            self.workers.append(self.start(self.hiding, "worker", "--no-nanny", "--nthreads=1"))
        log = self.home / "log"
        wait_until(lambda: log.read_text().count("Registered to:") == len(self.workers))

    def alive(self) -> list[subprocess.Popen]:
        return [worker for worker in self.workers if worker.poll() is None]

    def jobs(self) -> list[list[str]]:
        """The worker, process and folder of each since reset()."""
        return [line.split(" ", 2) for line in (self.home / "jobs").read_text().splitlines()]

    def leftovers(self) -> list[Path]:
        return list(self.home.glob("dask-scratch-space/*/mlasim-*"))

    def close(self) -> None:
        for process in [*self.workers, self.scheduler]:
            process.kill()
            process.wait()

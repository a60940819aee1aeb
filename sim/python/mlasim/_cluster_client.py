"""The Dask client behind `--scheduler`, which sim/explore/cluster.cpp starts and talks to.

The program carries this file and _cluster_worker.py in itself, so any Python with Dask will do.
Each field, in both directions, is its length, a line feed and its bytes. The jobs come first, and
the end of the input then means that the program has gone.
"""

import hashlib
import os
import queue
import shutil
import signal
import stat
import sys
import tempfile
import threading
import time
import types
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dask
import distributed
from dask.utils import parse_timedelta

CONNECT_SECONDS = 10
PIECE_BYTES = 16 << 20

REPLIES = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)  # What a library prints is no reply.


def read_text() -> str:
    return os.fsdecode(sys.stdin.buffer.read(int(sys.stdin.buffer.readline())))


def read_texts() -> list[str]:
    return [read_text() for _ in range(int(read_text()))]


def reply(*fields: object) -> None:
    for field in fields:
        content = field if isinstance(field, bytes) else os.fsencode(str(field))
        REPLIES.write(b"%d\n%b" % (len(content), content))
    REPLIES.flush()


if TYPE_CHECKING:
    from mlasim import _cluster_worker as remote
else:
    # What comes from a module that cannot be imported is pickled whole, and not by name.
    remote = types.ModuleType("mlasim_cluster_worker")
    exec(read_text(), vars(remote))


class Files:
    """The files that jobs read, as they were when each was first named."""

    def __init__(self, attic: Path) -> None:
        self.attic = attic
        self.known: dict[str, remote.File] = {}
        self.sources: dict[str, Path] = {}

    def describe(self, name: str) -> remote.File:
        if name not in self.known:
            path = Path(name).resolve()
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            status = path.stat()
            mode = stat.S_IMODE(status.st_mode)
            self.known[name] = remote.File(name, digest, mode, status.st_mtime_ns)
            self.sources.setdefault(digest, path)
        return self.known[name]

    def pieces(self, digest: str) -> Iterator[remote.Piece]:
        check = hashlib.sha256()
        with self.sources[digest].open("rb") as file:
            while content := file.read(PIECE_BYTES):
                check.update(content)
                yield remote.Piece(digest, content, is_last=False)
        if check.hexdigest() != digest:
            raise RuntimeError(f"{self.sources[digest]} changed during the run")
        yield remote.Piece(digest, b"", is_last=True)

    def save(self, written: remote.Written) -> None:
        """Writes whole or not at all. What it replaces is kept, if another job may ask for that."""
        path = Path(written.path).resolve()
        if path.exists():
            for digest in [digest for digest, source in self.sources.items() if source == path]:
                self.sources[digest] = Path(shutil.copyfile(path, self.attic / digest))
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = path.with_name(f"{path.name}.{os.getpid()}.tmp")
        try:
            temporary.write_bytes(written.content)
            temporary.chmod(written.mode)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def read_job(files: Files) -> remote.Job:
    words, timeout, names, places = read_texts(), read_text(), read_texts(), read_texts()
    folders = [path for place in map(Path, places) for path in (place, place.parent)]
    return remote.Job(
        words=words,
        timeout=float(timeout) if timeout else None,
        files=[files.describe(name) for name in names],
        places=places,
        folders=[str(path) for path in folders if path.is_dir()],
        may_alter_files=read_text() == "true",
    )


class Dispatcher:
    """Dask's threads only queue chores, which run() does one at a time."""

    def __init__(self, client: Any, session: remote.Session, files: Files) -> None:
        self.client = client
        self.session = session
        self.files = files
        self.chores: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self.running: dict[int, Any] = {}
        self.abandoned = False

    def run(self, jobs: list[remote.Job], most_at_once: int) -> None:
        threading.Thread(target=self.watch_input, daemon=True).start()
        self.client.subscribe_topic(remote.TOPIC, self.on_event)
        try:
            self.check_workers()
            for index, job in enumerate(jobs):
                self.work_until(most_at_once - 1)
                self.submit(index, job)
            self.work_until(0)
        finally:
            if self.client.status == "running":
                self.client.cancel(list(self.running.values()))
                self.client.run(remote.forget, self.session, on_error="ignore")

    def watch_input(self) -> None:
        with suppress(ConnectionError):
            os.read(0, 1)
        self.abandoned = True
        self.chores.put(self.stop_if_abandoned)

    def stop_if_abandoned(self) -> None:
        if self.abandoned:
            raise SystemExit

    def check_workers(self) -> None:
        """Those that join later are checked by their jobs."""
        found = self.client.run(remote.find_program, self.session, on_error="return")
        if not found:
            reply("notice", "the cluster has no workers yet; waiting for one")
        for outcome in found.values():
            if isinstance(outcome, RuntimeError):
                raise outcome

    def work_until(self, jobs_left: int) -> None:
        self.stop_if_abandoned()
        while len(self.running) > jobs_left:
            self.chores.get()()
            self.stop_if_abandoned()

    def submit(self, index: int, job: remote.Job) -> None:
        # Dask would search the arguments for keys if it saw them.
        task = partial(remote.run_job, self.session, job)
        key = (self.session.name, index)
        self.running[index] = self.client.submit(task, key=key, priority=-index)
        self.running[index].add_done_callback(
            lambda _: self.chores.put(partial(self.collect, index))
        )

    def collect(self, index: int) -> None:
        try:
            result: remote.Result = self.running[index].result()
        except distributed.KilledWorker:
            said = b"error: each worker that was given it died"
            result = remote.Result("signalled", signal.SIGKILL.value, 0, b"", said, [])
        except distributed.CancelledError:
            raise RuntimeError("the scheduler has gone, or cancelled the work") from None
        del self.running[index]
        for written in result.written:
            self.files.save(written)
        reply("result", index, result.ending, result.code, result.seconds, result.out, result.err)

    def on_event(self, event: tuple[float, dict[str, Any]]) -> None:
        _, request = event
        if request["session"] == self.session.name:
            self.chores.put(partial(self.send, request["worker"], request["want"]))

    def send(self, worker: str, digests: list[str]) -> None:
        """Through the scheduler, since a cluster's nodes are often out of the client's reach."""
        for parcel in self.parcels(digests):
            self.stop_if_abandoned()
            if not self.has(worker):
                return  # Dask gives its jobs to another.
            try:
                self.client.run(remote.receive, self.session, parcel, workers=[worker])
            except OSError as error:
                time.sleep(1)  # For the scheduler to learn of a death.
                if self.has(worker):
                    raise RuntimeError(f"cannot send files to worker {worker}: {error}") from None

    def has(self, worker: str) -> bool:
        return worker in self.client.nthreads()

    def parcels(self, digests: list[str]) -> Iterator[list[remote.Piece]]:
        """Small files travel together, and a large one in parts."""
        parcel, size = [], 0
        for piece in (piece for digest in digests for piece in self.files.pieces(digest)):
            parcel.append(piece)
            size += len(piece.content)
            if size >= PIECE_BYTES:
                yield parcel
                parcel, size = [], 0
        if parcel:
            yield parcel


def connect(scheduler: str) -> Any:
    kind = "scheduler_file" if Path(scheduler).is_file() else "address"
    timeout = min(
        CONNECT_SECONDS, parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    )
    try:
        return distributed.Client(**{kind: scheduler}, timeout=timeout)  # type: ignore[no-untyped-call]
    except Exception as error:
        why = str(error.__cause__ or error) or "it did not answer"
        raise RuntimeError(f"cannot reach a Dask scheduler there: {why}") from None


def main() -> None:
    scheduler, program, most_at_once = read_text(), read_text(), int(read_text())
    name = f"mlasim-{uuid.uuid4().hex}"
    session = remote.Session(name, remote.version_of(program), program, str(Path.cwd()))
    with tempfile.TemporaryDirectory() as attic:
        files = Files(Path(attic))
        jobs = [read_job(files) for _ in range(int(read_text()))]
        with connect(scheduler) as client:
            Dispatcher(client, session, files).run(jobs, most_at_once)


if __name__ == "__main__":
    try:
        main()
    except Exception as error:
        reply("error", str(error) or repr(error))
    else:
        reply("end")

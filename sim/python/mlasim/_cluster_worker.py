"""What a Dask worker does for `--scheduler`: runs the `mlasim` program on copies of a job's files.

This travels with each task, so neither the scheduler nor a worker has to import the package.

A job runs in a mirror: a scratch folder that stands for the root of the client's file system, and
holds only the job's files. Relative paths then need no change. Absolute ones gain the mirror's
path on the way in, and lose it on the way out.
"""

import os
import re
import shutil
import stat
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

import distributed

TOPIC = "mlasim"  # Of the events in which a worker asks for files.
POLL_SECONDS = 0.05


class Session(NamedTuple):
    """One command of the user's."""

    name: str
    version: str
    program: str  # The client's mlasim.
    folder: str  # Where the client runs.


class File(NamedTuple):
    path: str
    digest: str
    mode: int
    written_ns: int


class Job(NamedTuple):
    """As in sim/explore/cluster.hpp."""

    words: list[str]
    timeout: float | None
    files: list[File]
    places: list[str]
    folders: list[str]  # The places, and their parents, that the client has as folders.
    may_alter_files: bool


class Piece(NamedTuple):
    digest: str
    content: bytes
    is_last: bool


class Written(NamedTuple):
    path: str
    mode: int
    content: bytes


class Result(NamedTuple):
    ending: Literal["exited", "signalled", "timed-out"]
    code: int
    seconds: float
    out: bytes
    err: bytes
    written: list[Written]


def version_of(program: str) -> str:
    said = subprocess.run([program, "--version"], capture_output=True, text=True, errors="replace")
    return (said.stdout or said.stderr).strip()


def find_program(session: Session, dask_worker: Any) -> str:
    folders = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    program = shutil.which(os.environ.get("MLASIM", "mlasim"), path=folders)
    if program is None:
        raise RuntimeError(
            f"worker {dask_worker.address} has no mlasim; install {session.version} in its "
            "Python environment or on its PATH, or start it with MLASIM set to the program"
        )
    if (version := version_of(program)) != session.version:
        raise RuntimeError(
            f"worker {dask_worker.address} has {version} in {program}, but this is "
            f"{session.version}; results could differ, so install the same on both"
        )
    return os.path.realpath(program)


def store_of(session: Session, dask_worker: Any) -> Path:
    """Holds each file that the worker has been sent, under its digest."""
    return Path(dask_worker.local_directory) / session.name


def receive(session: Session, pieces: list[Piece], dask_worker: Any) -> None:
    store = store_of(session, dask_worker)
    for digest, content, is_last in pieces:
        partial = store / f"{digest}.part"
        with partial.open("ab") as file:
            file.write(content)
        if is_last:
            partial.rename(store / digest)


def forget(session: Session, dask_worker: Any) -> None:
    shutil.rmtree(store_of(session, dask_worker), ignore_errors=True)


def stop_if_unwanted(worker: Any) -> None:
    """Dask cannot interrupt a task. It only marks one that was cancelled, or whose client died."""
    task = worker.state.tasks.get(worker.get_current_task())
    if task is None or task.state == "cancelled" or worker.status.name in {"closing", "closed"}:
        raise CancelledError


def fetch(session: Session, digests: set[str], worker: Any) -> Path:
    """Asks for the files that no task of this worker has asked for, and waits for all."""
    store = store_of(session, worker)
    store.mkdir(exist_ok=True)
    wanted = []
    for digest in sorted(digests):
        try:
            (store / f"{digest}.asked").touch(exist_ok=False)
        except FileExistsError:
            continue
        wanted.append(digest)
    if wanted:
        worker.log_event(TOPIC, {"session": session.name, "worker": worker.address, "want": wanted})
    for digest in digests:
        while not (store / digest).exists():
            stop_if_unwanted(worker)
            time.sleep(POLL_SECONDS)
    return store


class Mirror:
    def __init__(self, root: Path, session: Session, job: Job, program: str) -> None:
        self.root = root
        self.session = session
        self.job = job
        self.program = program
        self.folder = self.path_of(session.folder)
        self.stamps: dict[Path, tuple[int, ...]] = {}

    def path_of(self, client_path: str) -> Path:
        path = Path(f"{self.root}{Path(self.session.folder, client_path)}")
        if not path.resolve().is_relative_to(self.root):
            raise RuntimeError(f"{client_path} climbs above the root of the file system")
        return path

    def fill(self, store: Path) -> None:
        for folder in [self.session.folder, *self.job.folders]:
            self.path_of(folder).mkdir(parents=True, exist_ok=True)
        for file in self.job.files:
            path = self.path_of(file.path)
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists():  # It has two spellings.
                continue
            if self.job.may_alter_files:
                shutil.copyfile(store / file.digest, path)
                path.chmod(file.mode)
                os.utime(path, ns=(file.written_ns, file.written_ns))
            else:
                path.hardlink_to(store / file.digest)
        self.stamps = self.survey()

    def survey(self) -> dict[Path, tuple[int, ...]]:
        every = ((path, path.lstat()) for path in self.root.rglob("*"))
        return {
            path: (status.st_ino, status.st_size, status.st_mtime_ns)
            for path, status in every
            if stat.S_ISREG(status.st_mode)
        }

    def command(self) -> list[str]:
        paths = [*self.job.places, *(file.path for file in self.job.files)]
        moves = {path: f"{self.root}{path}" for path in paths if path.startswith("/")}
        moves[self.session.program] = self.program
        choices = "|".join(map(re.escape, sorted(moves, key=len, reverse=True)))
        # A whole path or the start of one, also straight after an option such as -I.
        pattern = re.compile(rf"(?:(?<![\w./])|(?<=^-\w)|(?<=[ =]-\w))(?:{choices})(?![\w.-])")
        words = (pattern.sub(lambda found: moves[found[0]], word) for word in self.job.words)
        return [self.program, *words]

    def as_on_client(self, content: bytes) -> bytes:
        is_text = b"\0" not in content
        return content.replace(bytes(self.root), b"") if is_text else content

    def written(self) -> list[Written]:
        return [
            Written(
                f"/{path.relative_to(self.root)}",
                stat.S_IMODE(path.stat().st_mode),
                self.as_on_client(path.read_bytes()),
            )
            for path, stamp in self.survey().items()
            if stamp != self.stamps.get(path)
        ]


@contextmanager
def process_group() -> Iterator[int]:
    """One that ends with the block, or with this process however that dies: either closes the pipe
    that its leader reads."""
    script = ["/bin/sh", "-c", "read line; kill -9 0"]
    with subprocess.Popen(script, stdin=subprocess.PIPE, process_group=0) as leader:
        yield leader.pid


def wait_for(process: subprocess.Popen[bytes], timeout: float | None, worker: Any) -> int | None:
    """The return code, or None if the time ran out."""
    start = time.monotonic()
    try:
        while timeout is None or time.monotonic() - start < timeout:
            try:
                return process.wait(POLL_SECONDS)
            except subprocess.TimeoutExpired:
                stop_if_unwanted(worker)
        return None
    finally:
        process.kill()
        process.wait()


def run_job(session: Session, job: Job) -> Result:
    worker = distributed.get_worker()
    program = find_program(session, worker)
    store = fetch(session, {file.digest for file in job.files}, worker)
    with tempfile.TemporaryDirectory(dir=worker.local_directory, prefix="mlasim-job-") as name:
        scratch = Path(name).resolve()
        mirror = Mirror(scratch / "root", session, job, program)
        mirror.fill(store)
        logs = [scratch / "out", scratch / "err"]
        start = time.monotonic()
        with process_group() as group, logs[0].open("wb") as out, logs[1].open("wb") as err:
            process = subprocess.Popen(
                mirror.command(),
                cwd=mirror.folder,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                process_group=group,
            )
            code = wait_for(process, job.timeout, worker)
        return Result(
            ending="timed-out" if code is None else "signalled" if code < 0 else "exited",
            code=abs(code or 0),
            seconds=time.monotonic() - start,
            out=mirror.as_on_client(logs[0].read_bytes()),
            err=mirror.as_on_client(logs[1].read_bytes()),
            written=mirror.written(),
        )

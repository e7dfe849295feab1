"""Starts Rankloop as a user does, with scripts/run."""

import contextlib
import hashlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import psutil

from compare import cache, processes
from compare.api import Api, Collection, until
from compare.data import Document

ROOT = Path(__file__).resolve().parents[2]
NO_MODELS = {"RANKLOOP_EMBEDDER": "none", "RANKLOOP_RERANKER": "none"}
FIRST_START_SECONDS = 1200


class Installation:
    def __init__(self, api: Api, supervisor: psutil.Process) -> None:
        self.api, self.supervisor = api, supervisor

    def program(self, name: str) -> psutil.Process:
        return next(child for child in self.supervisor.children() if child.name() == name)

    def megabytes(self, name: str, field: str = "VmHWM") -> float:
        return processes.megabytes(self.program(name).pid, field)

    def settle(self) -> None:
        """Waits out background work, such as the sample collection's compile or a vacuum, for up to a minute."""

        def cpu_seconds() -> float:
            total = 0.0
            for process in self.supervisor.children(recursive=True):
                with contextlib.suppress(psutil.NoSuchProcess):
                    total += sum(process.cpu_times()[:4])
            return total

        for _ in range(60):
            before = cpu_seconds()
            time.sleep(1)
            if cpu_seconds() - before < 0.05:
                return
        cache.progress("Rankloop is still busy; timing it anyway")


@contextlib.contextmanager
def child(command: Sequence[str], environment: Mapping[str, str], log: Path) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("ab") as output, subprocess.Popen(command, env=environment, stdout=output, stderr=output) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def running(home: Path, settings: Mapping[str, str], prefix: Sequence[str] = ()) -> Iterator[Installation]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = [*prefix, str(ROOT / "scripts" / "run"), "--data", str(home / "data"), "--listen", address]
    with child(command, {**os.environ, **settings}, home / "log") as server:

        def ready() -> bool:
            if server.poll() is not None:
                raise RuntimeError(f"scripts/run ended:\n{(home / 'log').read_text(errors='replace')[-2000:]}")
            with contextlib.suppress(OSError):
                return Api(address, {}).send("GET", "/readyz")[0] == 200
            return False

        until(ready, FIRST_START_SECONDS)
        credentials = json.loads((home / "data" / "credentials.json").read_text())
        installation = Installation(Api(address, credentials), psutil.Process(server.pid))
        installation.settle()
        yield installation


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A passing folder on the cache's disk, since /tmp may be memory, where a commit costs nothing."""
    with tempfile.TemporaryDirectory(dir=cache.FOLDER, prefix="scratch-") as folder:
        Path(folder).chmod(0o755)  # under root, Postgres runs as another user
        yield Path(folder)


@contextlib.contextmanager
def fresh(settings: Mapping[str, str], prefix: Sequence[str] = ()) -> Iterator[Installation]:
    with scratch() as home, running(home, settings, prefix) as installation:
        yield installation


def compiled(name: str, documents: Callable[[], Iterable[Document]], settings: Mapping[str, str]) -> Path:
    """The cached home of an installation that holds these documents. A change of schema discards all such homes."""
    schema = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(ROOT.glob("models/**/*.sql")))).hexdigest()[
        :8
    ]
    for stale in cache.FOLDER.glob("rankloop/*"):
        if stale.name != schema:
            shutil.rmtree(stale)

    def fill(home: Path) -> None:
        with running(home, settings) as installation:
            Collection(installation.api).create().publish(documents())

    return cache.kept(f"rankloop/{schema}/{name}", fill)

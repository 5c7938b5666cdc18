"""Whole processes, with their time and peak memory, and the environment that peers run in."""

import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

BENCHMARKS = Path(__file__).resolve().parents[1]
PEERS = BENCHMARKS / "peers"
_SEQAL = (sys.executable, "-m", "seqal")
_ERROR_CHARACTERS = 3000


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_bytes: float
    output: str

    @property
    def result(self) -> Any:
        """What a task returned."""
        return json.loads(self.output.splitlines()[-1])

    @property
    def peak(self) -> str:
        return _gigabytes(self.peak_bytes)


@dataclass
class Server:
    """`peak` is known once it has stopped."""

    address: str
    start_seconds: float
    peak: str = ""


def run(*command: object, environment: Mapping[str, str] | None = None) -> Finished:
    with tempfile.NamedTemporaryFile("r") as record:
        process = subprocess.run(
            _launched(record.name, *command),
            env={**os.environ, **(environment or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{process.stderr[-_ERROR_CHARACTERS:]}")
        seconds, peak = map(float, record.read().split())
    return Finished(seconds, peak, process.stdout)


def run_seqal(*arguments: object) -> Finished:
    return run(*_SEQAL, *arguments)


@contextmanager
def serving(*arguments: object) -> Iterator[Server]:
    """Run one of seqal's servers on a free port. Its first line ends with its address."""
    with tempfile.NamedTemporaryFile("r") as record:
        command = _launched(record.name, *_SEQAL, *arguments, "--port", 0)
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                server = Server(process.stdout.readline().split()[-1], time.perf_counter() - began)
                yield server
            finally:
                process.terminate()
        server.peak = _gigabytes(float(record.read().split()[1]))


def run_task(
    command: list[object], arguments: Mapping[str, Any], environment: Mapping[str, str]
) -> Finished:
    """Run a script that calls `job.serve`."""
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(arguments, file, default=str)
        file.flush()
        return run(*command, file.name, environment=environment)


def in_fresh_process(function: Callable[..., Any], *arguments: object) -> Any:
    """Run apart, so that this process stays small."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peers_python(folder: Path) -> Path:
    """The peers' interpreter. Its environment is made, or brought up to date, if need be."""
    python, installed = folder / "bin" / "python", folder / "requirements.txt"
    wanted = (PEERS / installed.name).read_text()
    if not (installed.exists() and installed.read_text() == wanted):
        print(f"Installing the peers in {folder}", file=sys.stderr)
        if not python.exists():
            venv.create(folder, with_pip=True, symlinks=True)
        # torch goes first and alone, so that no peer chooses its build.
        for packages in (wanted.splitlines()[:1], ["-r", PEERS / installed.name]):
            run(python, "-m", "pip", "install", *packages)
        installed.write_text(wanted)
    return python


def _launched(record: str, *command: object) -> list[str]:
    launcher = sys.executable, "-IS", BENCHMARKS / "timing" / "launch.py", record
    return list(map(str, (*launcher, *command)))


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:.2f} GB"

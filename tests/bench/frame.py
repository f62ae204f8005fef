# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What a benchmark is made of: rows, and two sides measured in turn."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SOFTHFI_BUILD", SOURCE / "build"))
SOFTHFI = BUILD / "softhfi"
TIMEOUT = 300

Figures = Mapping[str, float]
Measure = Callable[[], Figures]
Sides = tuple[Measure, Measure | None]
Word = str | int | Path


@dataclass(frozen=True)
class Row:
    """A line of the table. `key` names its figure; without a `peer` it has no ratio."""

    work: str
    key: str
    unit: str
    peer: str = ""


@dataclass(frozen=True)
class Benchmark:
    name: str
    rows: Sequence[Row]
    rounds: int
    stage: Callable[[Path], contextlib.AbstractContextManager[Sides]]


BENCHMARKS: list[Benchmark] = []


def benchmark(*rows: Row, rounds: int = 7) -> Callable[[Callable[[Path], Iterator[Sides]]], None]:
    """Lists a generator that sets up in a scratch folder, yields (ours, peer), and cleans up.

    Each side is called once a round, and returns a figure for every row's key.
    """

    def register(stage: Callable[[Path], Iterator[Sides]]) -> None:
        BENCHMARKS.append(Benchmark(stage.__name__, rows, rounds, contextlib.contextmanager(stage)))

    return register


def built(name: str) -> Path:
    """A program of that name, wherever in the build folder it is."""
    for path in BUILD.rglob(name):
        if path.is_file():
            return path
    raise FileNotFoundError(f"{name} is not in {BUILD}")


def run(*command: Word, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> str:
    """Returns the command's standard output. A failure raises, with what it printed."""
    words = [str(word) for word in command]
    done = subprocess.run(words, env={**os.environ, **(env or {})}, cwd=cwd, timeout=TIMEOUT,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)} gave {done.returncode}:\n{done.stdout[-2000:]}"
                           f"{done.stderr[-2000:]}")
    return done.stdout


def seconds_of(*command: Word, env: Mapping[str, str] | None = None) -> float:
    start = time.perf_counter()
    run(*command, env=env)
    return time.perf_counter() - start


@contextlib.contextmanager
def background(*command: Word, env: Mapping[str, str] | None = None,
               **options: Any) -> Iterator[subprocess.Popen[str]]:
    """Runs a program in a process group of its own, which is killed at the end."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, **options}
    with subprocess.Popen([str(word) for word in command], env={**os.environ, **(env or {})},
                          text=True, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def fabric(*options: Word) -> Iterator[dict[str, str]]:
    """Starts a fabric, and gives the environment that names it."""
    with tempfile.TemporaryDirectory() as folder:
        env = {"SOFTHFI_DIR": f"{folder}/fabric"}
        run(SOFTHFI, "up", *options, env=env)
        try:
            yield env
        finally:
            run(SOFTHFI, "down", env=env)


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.005)


def cpu_seconds(pid: int) -> float:
    """Of all the process's present threads."""
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def memory_mb(pid: int, field: str = "VmHWM") -> float:
    """A line of /proc/PID/status: by default, the peak resident size."""
    for line in Path(f"/proc/{pid}/status").read_text().splitlines():
        if line.startswith(f"{field}:"):
            return int(line.split()[1]) / 1024
    raise KeyError(field)

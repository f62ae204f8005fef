# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What end-to-end tests use to start fabrics and run programs on them.

    def test_description(fabric):                  # the module's shared default fabric
        assert "host2" in fabric.exec("smpquery -D nodedesc 0,1,47,1").stdout

    def test_pulled_cable(new_fabric):             # a fabric of the test's own
        fabric = new_fabric("-t star:4 --sm opensm")
        fabric.softhfi("link down host1")
        wait_until(lambda: fabric.show("links", "host1")[0]["state"] == "Down")

A command is one string, split as a shell would, or several words. It must exit with `status`
(0 unless given; None accepts any) within `timeout` seconds. softhfi and the programs built from
tests/e2e/clients are on PATH. The whole suite runs unprivileged: see conftest.py.
"""
from __future__ import annotations

import ctypes
import functools
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
import zlib
from pathlib import Path
from typing import Any, Callable, Mapping, TypeVar

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
TIMEOUT = 120.0

T = TypeVar("T")
Word = str | int | Path
Environment = Mapping[str, str | None]  # changes to os.environ; None removes a variable


def shared_file(name: str) -> Path:
    """A file of the reference material beside the checkout. Skips the test where it is absent."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"needs {name} from the reference material, which is not part of softhfi")
    return path


def words_of(command: tuple[Word, ...]) -> list[str]:
    if len(command) == 1 and isinstance(command[0], str):
        return shlex.split(command[0])
    return [str(word) for word in command]


def wait_until(condition: Callable[[], T], what: str = "", timeout: float = TIMEOUT) -> T:
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what or 'a condition'}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def steady(measure: Callable[[], T], seconds: float = 0.1) -> T:
    """The measure's value, once it has stayed the same for a while."""
    def unchanged() -> list[T]:
        before = measure()
        time.sleep(seconds)
        return [before] if measure() == before else []

    return wait_until(unchanged, "a steady value")[0]


def state_of(pid: int) -> str:
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def is_running(pid: int) -> bool:
    """A zombie's files stay open until its last thread has ended."""
    try:
        return state_of(pid) != "Z" or len(os.listdir(f"/proc/{pid}/task")) > 1
    except (FileNotFoundError, ProcessLookupError):
        return False


class Process:
    """A program in a session of its own. Its output goes to files, and can be read at any time."""

    def __init__(self, words: list[str], env: Environment | None = None, cwd: Path | None = None,
                 stdin: Any = subprocess.DEVNULL) -> None:
        merged = dict[str, str | None](os.environ) | dict(env or {})
        self.words = words
        self._files = [tempfile.TemporaryFile(mode="a+b") for _ in range(2)]
        self.popen = subprocess.Popen(
            words, stdin=stdin, stdout=self._files[0], stderr=self._files[1], cwd=cwd,
            env={name: value for name, value in merged.items() if value is not None},
            start_new_session=True)
        self.pid = self.popen.pid

    def _read(self, stream: int) -> str:
        fd = self._files[stream].fileno()
        return os.pread(fd, os.fstat(fd).st_size, 0).decode(errors="backslashreplace")

    @property
    def stdout(self) -> str:
        return self._read(0)

    @property
    def stderr(self) -> str:
        return self._read(1)

    @property
    def returncode(self) -> int | None:
        return self.popen.poll()

    def __repr__(self) -> str:
        return (f"$ {shlex.join(self.words)}\n[status {self.returncode}]\n"
                f"{self.stdout[-4000:]}\n[stderr]\n{self.stderr[-4000:]}")

    def wait(self, status: int | None = 0, timeout: float = TIMEOUT) -> Process:
        try:
            self.popen.wait(timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            raise AssertionError(f"still running after {timeout} s:\n{self}") from None
        assert status in (None, self.returncode), f"expected status {status}:\n{self}"
        return self

    def wait_for(self, pattern: str, timeout: float = TIMEOUT) -> re.Match[str]:
        """Waits until the output, on either stream, matches a regular expression."""
        def search() -> re.Match[str] | None:
            ended = self.returncode is not None
            match = re.search(pattern, self.stdout + self.stderr, re.MULTILINE)
            assert match or not ended, f"ended without printing {pattern!r}:\n{self}"
            return match

        match = wait_until(search, f"{pattern!r} from {self.words}", timeout)
        assert match
        return match

    def write(self, text: str) -> None:
        """For a process started with stdin=subprocess.PIPE."""
        assert self.popen.stdin
        self.popen.stdin.write(text.encode())
        self.popen.stdin.flush()

    def kill(self, number: int = signal.SIGKILL) -> None:
        """Signals the whole process group; after SIGKILL, also waits."""
        if self.returncode is None:
            os.killpg(self.pid, number)
        if number == signal.SIGKILL:
            self.popen.wait()

    def __enter__(self) -> Process:
        return self

    def __exit__(self, *details: object) -> None:
        self.kill()


def start(*command: Word, **options: Any) -> Process:
    return Process(words_of(command), **options)


def run(*command: Word, status: int | None = 0, timeout: float = TIMEOUT,
        input: str | None = None, **options: Any) -> Process:
    with tempfile.TemporaryFile() as stdin:
        os.pwrite(stdin.fileno(), (input or "").encode(), 0)
        return start(*command, stdin=stdin, **options).wait(status, timeout)


def softhfi(*command: Word, **options: Any) -> Process:
    """The command outside any fabric, as for `run` and `topo`."""
    return run("softhfi", *words_of(command), **options)


class Network:
    """A private network with only loopback, for programs that listen on every address.

    `setup` is a shell script that runs in it with the right to add interfaces. A command runs in
    it after the words in `prefix`.
    """

    def __init__(self, setup: str = "") -> None:
        self._holder = start("unshare", "--map-current-user", "--net", "--keep-caps", "sh", "-ec",
                             f"ip link set lo up\n{setup}\necho ready\n"
                             "exec setpriv --inh-caps=-all --ambient-caps=-all cat",
                             stdin=subprocess.PIPE)
        self._holder.wait_for("^ready$")
        comm = Path(f"/proc/{self._holder.pid}/comm")
        wait_until(lambda: comm.read_text() == "cat\n")
        self.prefix = ["nsenter", f"--target={self._holder.pid}", "--user", "--net",
                       "--preserve-credentials", "--"]

    def close(self) -> None:
        self._holder.kill()


@functools.cache
def event_loops() -> list[str]:
    """Those that this machine allows."""
    io_uring_setup, params_size = 425, 120
    fd = ctypes.CDLL(None).syscall(io_uring_setup, 1, ctypes.create_string_buffer(params_size))
    if fd < 0:
        return ["epoll"]
    os.close(fd)
    return ["uring", "epoll"]


def loop_for(name: str) -> str:
    """Spreads tests over the event loops by their names, unless SOFTHFI_LOOP asks for one."""
    loops = event_loops()
    return os.environ.get("SOFTHFI_LOOP") or loops[zlib.crc32(name.encode()) % len(loops)]


class Fabric:
    """A fabric started with the given options of `softhfi up`; also a context manager.

    With network=True, or a Network to share, the daemon and all programs run in a private one.
    """

    def __init__(self, *options: Word, network: bool | Network = False, loop: str | None = None,
                 env: Environment | None = None, directory: Path | None = None,
                 timeout: float = TIMEOUT) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="f"))  # the programs' working directory
        self.dir = directory or self.scratch / "fabric"
        self.loop = loop or loop_for(os.environ.get("PYTEST_CURRENT_TEST", ""))
        self.env: dict[str, str | None] = {"SOFTHFI_DIR": str(self.dir), "SOFTHFI_LOOP": self.loop}
        # Jobs share a session folder by default, and one that ends removes it under the next.
        self.env["OMPI_MCA_orte_tmpdir_base"] = str(self.scratch)
        self.env.update(env or {})
        self._own_network = Network() if network is True else None
        self.network = network if isinstance(network, Network) else self._own_network
        self._processes: list[Process] = []
        self.pid = 0
        try:
            self.up(*options, timeout=timeout)
        except BaseException:
            self.close()
            raise

    def _launch(self, how: Callable[..., Process], words: list[str], env: Environment | None = None,
                **options: Any) -> Process:
        options.setdefault("cwd", self.scratch)
        prefix = self.network.prefix if self.network else []
        return how(*prefix, "env", *words, env={**self.env, **(env or {})}, **options)

    def run(self, *command: Word, **options: Any) -> Process:
        """Runs a program beside the fabric and not as a host: mpirun, say."""
        return self._launch(run, words_of(command), **options)

    def start(self, *command: Word, **options: Any) -> Process:
        """The same in the background. It is killed when the fabric closes."""
        self._processes.append(self._launch(start, words_of(command), **options))
        return self._processes[-1]

    def softhfi(self, *command: Word, **options: Any) -> Process:
        return self.run("softhfi", *words_of(command), **options)

    @staticmethod
    def _as_host(host: str | None, command: tuple[Word, ...]) -> list[str]:
        return ["softhfi", "exec", *(["-n", host] if host else []), "--", *words_of(command)]

    def exec(self, *command: Word, host: str | None = None, **options: Any) -> Process:
        """Runs a program as a host, by default the first."""
        return self.run(*self._as_host(host, command), **options)

    def spawn(self, *command: Word, host: str | None = None, **options: Any) -> Process:
        """The same in the background."""
        return self.start(*self._as_host(host, command), **options)

    def shell(self, script: str, **options: Any) -> str:
        """The output of a bash script that runs as a host."""
        return self.exec("bash", "-euo", "pipefail", "-c", script, **options).stdout

    def wait_for_tcp(self, server: Process, port: int) -> None:
        """Waits until a program listens."""
        def listens() -> bool:
            assert server.returncode is None, server
            return f":{port} " in self.run("ss -ltn").stdout

        wait_until(listens, f"{server.words} to listen")

    def show(self, table: str, node: str | None = None) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = json.loads(
            self.softhfi("show", table, *([node] if node else []), "-j").stdout)
        return rows

    def counters(self, node: str, port: int = 1) -> dict[str, Any]:
        return next(row for row in self.show("counters", node) if row["port"] == port)

    def lid(self, node: str) -> int:
        return int(self.show("nodes", node)[0]["lid"])

    def status(self) -> dict[str, Any]:
        status: dict[str, Any] = json.loads(self.softhfi("status -j").stdout)
        return status

    def trace(self) -> str:
        return self.softhfi("trace show").stdout

    def log(self, name: str = "log") -> str:
        """The daemon's log, or another: "opafm.log", "opensm.log", "syslog"."""
        path = self.dir / name
        return path.read_text(errors="replace") if path.exists() else ""

    def up(self, *options: Word, timeout: float = TIMEOUT) -> Process:
        self.started = self.softhfi("up", *words_of(options), timeout=timeout)
        self.pid = int((self.dir / "lock").read_text())
        return self.started

    def down(self) -> None:
        pid, self.pid = self.pid, 0
        stopped = self.softhfi("down", status=None)
        assert stopped.returncode == 0 and not stopped.stderr, f"{stopped}\n{self.log()}"
        wait_until(lambda: not is_running(pid), "the daemon to end")
        assert not re.search("Sanitizer|runtime error", self.log()), self.log()

    def kill(self) -> None:
        """Kills the daemon. Any other early end of it fails the test."""
        pid, self.pid = self.pid, 0
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not is_running(pid), "the daemon to die")
        # The kernel closes an io_uring later, and until then that keeps the sockets listening.
        wait_until(lambda: "no fabric" in self.softhfi("status", status=None).stderr,
                   "its socket to close")

    def close(self) -> None:
        try:
            for process in self._processes:
                process.kill()
            if self.pid:
                self.down()
        finally:
            if self._own_network:
                self._own_network.close()
            shutil.rmtree(self.scratch, ignore_errors=True)

    def __enter__(self) -> Fabric:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

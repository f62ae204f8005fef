# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""softhfi and ibsim behind one interface, for benchmarks that give both the same file."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from frame import SOFTHFI, SOURCE, Word, background, fabric, run


@dataclass
class Emulator:
    pid: int
    start_seconds: float
    prefix: list[Word]
    env: dict[str, str]
    folder: Path  # ibsim's clients write to their working directory

    def run(self, *command: Word) -> str:
        """As the first host."""
        return run(*self.prefix, *command, env=self.env, cwd=self.folder)

    def sweep_with_opensm(self) -> float:
        """Brings the subnet up from a cold cache, and gives the seconds that it took."""
        state = self.folder / str(time.monotonic_ns())
        state.mkdir()
        self.env.update(OSM_CACHE_DIR=str(state), OSM_TMP_DIR=str(state))
        start = time.perf_counter()
        self.run("opensm", "-o", "-f", state / "log")
        seconds = time.perf_counter() - start
        if "SUBNET UP" not in (state / "log").read_text():
            raise RuntimeError("opensm did not bring the subnet up")
        return seconds


def fat_tree(folder: Path, hosts: int) -> Path:
    path = folder / f"{hosts}.topo"
    path.write_text(run(sys.executable, SOURCE / "tests/e2e/fattree.py", hosts))
    return path


@contextlib.contextmanager
def softhfi(topology: Path, *options: Word) -> Iterator[Emulator]:
    start = time.perf_counter()
    with fabric("-t", topology, "--sm", "none", *options) as env:
        yield Emulator(int(Path(env["SOFTHFI_DIR"], "lock").read_text()),
                       time.perf_counter() - start, [SOFTHFI, "exec", "--"], env, topology.parent)


@contextlib.contextmanager
def ibsim(topology: Path) -> Iterator[Emulator]:
    """Its tables are sized to the file, since that decides its memory."""
    text = topology.read_text()
    switches, hosts = text.count("\nSwitch\t") + 1, text.count("\nCa\t")
    env = {"IBSIM_SOCKNAME": f"bench{os.getpid()}-{time.monotonic_ns()}"}
    start = time.perf_counter()
    with background("stdbuf", "-oL", "ibsim", "-s", "-n", "-N", switches + hosts, "-S", switches,
                    "-P", 49 * switches + 2 * hosts, topology, env=env,
                    stdout=subprocess.PIPE) as process:
        if not any("simulator ready" in line for line in process.stdout or []):
            raise RuntimeError(f"ibsim did not load {topology}")
        yield Emulator(process.pid, time.perf_counter() - start, ["ibsim-run"], env,
                       topology.parent)

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Management work beside ibsim, on the same topology files."""

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from frame import (SOFTHFI, SOURCE, Figures, Row, Sides, Word, background, benchmark, built,
                   cpu_seconds, fabric, memory_mb, run, seconds_of, wait_until)



@dataclass
class Emulator:
    pid: int
    prefix: list[Word]
    env: dict[str, str]

    def run(self, *command: Word) -> str:
        return run(*self.prefix, *command, env=self.env)


Start = Callable[[Path], contextlib.AbstractContextManager[Emulator]]


def fat_tree(scratch: Path, hosts: int) -> Path:
    path = scratch / f"{hosts}.topo"
    path.write_text(run(sys.executable, SOURCE / "tests/e2e/fattree.py", hosts))
    return path


@contextlib.contextmanager
def ours(topology: Path, *options: str) -> Iterator[Emulator]:
    with fabric("-t", topology, "--sm", "none", *options) as env:
        yield Emulator(int(Path(env["SOFTHFI_DIR"], "lock").read_text()), [SOFTHFI, "exec", "--"],
                       env)


@contextlib.contextmanager
def ibsim(topology: Path) -> Iterator[Emulator]:
    """Its tables are sized to the file, since that decides its memory."""
    text = topology.read_text()
    switches, hosts = text.count("\nSwitch\t"), text.count("\nCa\t")
    name = f"bench{os.getpid()}-{time.monotonic_ns()}"
    env = {"IBSIM_SOCKNAME": name}
    with background("ibsim", "-s", "-n", "-N", switches + hosts + 1, "-S", switches + 1, "-P",
                    49 * switches + 2 * hosts + 1, topology, env=env) as process:
        wait_until(lambda: f"@{name}:ctl" in Path("/proc/net/unix").read_text(), "ibsim")
        yield Emulator(process.pid, ["ibsim-run"], env)


def madload(emulator: Emulator, window: int, count: int) -> float:
    report = emulator.run(built("madload"), "-n", count, "-w", window, "0,1")
    return float(json.loads(report)["mads_per_s"])


@benchmark(Row("`madload -w 1`, one hop", "w1", "MADs/s", "ibsim", at_least=5),
           Row("`madload -w 64`", "w64", "MADs/s", "ibsim", at_least=5))
def mads(scratch: Path) -> Iterator[Sides]:
    def rates(emulator: Emulator, count: int) -> Figures:
        return {"w1": madload(emulator, 1, count), "w64": madload(emulator, 64, 3 * count)}

    topology = fat_tree(scratch, 96)
    with ours(topology) as us, ibsim(topology) as peer:
        yield lambda: rates(us, 100000), lambda: rates(peer, 20000)


@benchmark(Row("`ibnetdiscover`, 1,000 hosts", "discover", "s", "ibsim", at_most=0.5),
           Row("`opensm -o`, 1,000 hosts", "sweep", "s", "ibsim", at_most=1 / 1.5),
           Row("Emulator's CPU during that sweep", "cpu", "s", "ibsim", at_most=1),
           Row("Daemon's memory after it, less the trace ring", "memory", "MB", at_most=40),
           Row("Load 1,000 hosts", "load", "s", "ibsim", at_most=0.1))
def sweeps(scratch: Path) -> Iterator[Sides]:
    def measure(start: Start) -> Figures:
        began = time.perf_counter()
        with start(topology) as emulator:
            figures = {"load": time.perf_counter() - began}
            emulator.run("ibstat")
            began = time.perf_counter()
            found = emulator.run("ibnetdiscover")
            figures["discover"] = time.perf_counter() - began
            assert found.count("\nCa\t") == 1000

            state = scratch / str(time.monotonic_ns())
            state.mkdir()
            env = {**emulator.env, "OSM_CACHE_DIR": str(state), "OSM_TMP_DIR": str(state)}
            cpu = cpu_seconds(emulator.pid)
            figures["sweep"] = seconds_of(*emulator.prefix, "opensm", "-o", "-f", state / "log",
                                          env=env)
            figures["cpu"] = cpu_seconds(emulator.pid) - cpu
            assert "SUBNET UP" in (state / "log").read_text()
            figures["memory"] = memory_mb(emulator.pid, "RssAnon")
            return figures

    topology = fat_tree(scratch, 1000)
    yield lambda: measure(ours), lambda: measure(ibsim)


@benchmark(Row("Load 27,000 hosts, `--sm none`", "load", "s", "ibsim", at_most=1 / 30),
           Row("Memory with them", "memory", "MB", "ibsim", at_most=1), rounds=1)
def large_load(scratch: Path) -> Iterator[Sides]:
    def measure(start: Start) -> Figures:
        began = time.perf_counter()
        with start(topology) as emulator:
            return {"load": time.perf_counter() - began, "memory": memory_mb(emulator.pid)}

    topology = fat_tree(scratch, 27000)
    yield lambda: measure(ours), lambda: measure(ibsim)


@benchmark(Row("`madload -w 1` beside 1,000 idle clients", "rate", "MADs/s", "none idle",
               at_least=0.8))
def idle_clients(scratch: Path) -> Iterator[Sides]:
    hold = ("import os, resource as r, time\n"
            "r.setrlimit(r.RLIMIT_NOFILE, (r.getrlimit(r.RLIMIT_NOFILE)[1],) * 2)\n"
            "[os.open('/dev/infiniband/umad0', os.O_RDWR) for _ in range(1000)]\n"
            f"open('{scratch}/held', 'w'); time.sleep(600)")
    topology = fat_tree(scratch, 96)
    with ours(topology) as crowded, ours(topology) as alone, \
            background(*crowded.prefix, sys.executable, "-c", hold, env=crowded.env):
        wait_until((scratch / "held").exists, "the idle clients")
        yield (lambda: {"rate": madload(crowded, 1, 100000)},
               lambda: {"rate": madload(alone, 1, 100000)})

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Management work beside ibsim, on the same topology files."""

import contextlib
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from emulators import Emulator, fat_tree, ibsim, softhfi
from frame import Figures, Row, Sides, background, benchmark, built, wait_until


def madload(emulator: Emulator, window: int, count: int) -> float:
    report = emulator.run(built("madload"), "-n", count, "-w", window, "0,1")
    return float(json.loads(report)["mads_per_s"])


@benchmark(Row("`madload -w 1`, one hop", "w1", "MADs/s", "ibsim"),
           Row("`madload -w 64`", "w64", "MADs/s", "ibsim"))
def mads(scratch: Path) -> Iterator[Sides]:
    def rates(emulator: Emulator, count: int) -> Figures:
        return {"w1": madload(emulator, 1, count), "w64": madload(emulator, 64, 3 * count)}

    topology = fat_tree(scratch, 96)
    with softhfi(topology) as ours, ibsim(topology) as peer:
        yield lambda: rates(ours, 100000), lambda: rates(peer, 20000)


@benchmark(Row("`madload -w 64` with every event on", "rate", "MADs/s", "no event on"))
def every_event(scratch: Path) -> Iterator[Sides]:
    topology = fat_tree(scratch, 96)
    with softhfi(topology, "-e", "all") as traced, softhfi(topology, "-e", "none") as silent:
        yield (lambda: {"rate": madload(traced, 64, 300000)},
               lambda: {"rate": madload(silent, 64, 300000)})


@benchmark(Row("`ibnetdiscover`, 1,000 hosts", "discover", "s", "ibsim"),
           Row("`opensm -o`, 1,000 hosts", "sweep", "s", "ibsim"))
def sweeps(scratch: Path) -> Iterator[Sides]:
    def measure(starting: contextlib.AbstractContextManager[Emulator]) -> Figures:
        with starting as emulator:
            start = time.perf_counter()
            found = emulator.run("ibnetdiscover")
            seconds = time.perf_counter() - start
            assert found.count("\nCa\t") == 1000
            return {"discover": seconds, "sweep": emulator.sweep_with_opensm()}

    topology = fat_tree(scratch, 1000)
    yield lambda: measure(softhfi(topology)), lambda: measure(ibsim(topology))


@benchmark(Row("`madload -w 1` beside 1,000 idle clients", "rate", "MADs/s", "none idle"))
def idle_clients(scratch: Path) -> Iterator[Sides]:
    hold = ("import os, resource as r, time\n"
            "r.setrlimit(r.RLIMIT_NOFILE, (r.getrlimit(r.RLIMIT_NOFILE)[1],) * 2)\n"
            "[os.open('/dev/infiniband/umad0', os.O_RDWR) for _ in range(1000)]\n"
            f"open('{scratch}/held', 'w'); time.sleep(600)")
    topology = fat_tree(scratch, 96)
    with softhfi(topology) as crowded, softhfi(topology) as alone, \
            background(*crowded.prefix, sys.executable, "-c", hold, env=crowded.env):
        wait_until((scratch / "held").exists, "the idle clients")
        yield (lambda: {"rate": madload(crowded, 1, 100000)},
               lambda: {"rate": madload(alone, 1, 100000)})

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Simulating flows of 8 KiB packets on fat trees of three levels."""

from collections.abc import Iterator
from pathlib import Path

from frame import Figures, Row, Sides, benchmark, built, run

SMALL, LARGE = "fattree:1024,radix=16,levels=3", "fattree:10240"


def simulate(topology: str, pattern: str, microseconds: int) -> Figures:
    packets, seconds, kib = run(built("simulation-cost"), topology, pattern,
                                microseconds).split()[::2]
    return {"rate": int(packets) / float(seconds), "memory": int(kib) / 1024}


@benchmark(Row("Simulate a permutation on 1,024 hosts", "rate", "packets/s"),
           rounds=3)
def simulation(folder: Path) -> Iterator[Sides]:
    yield lambda: simulate(SMALL, "permutation", 2000), None


@benchmark(Row("Simulate a permutation on 10,240 hosts", "rate", "packets/s", "1,024 hosts"),
           Row("the same: memory", "memory", "MB"),
           Row("`alltoall` on 10,240 hosts: memory", "alltoall", "MB"), rounds=1)
def simulation_growth(folder: Path) -> Iterator[Sides]:
    yield (lambda: {**simulate(LARGE, "permutation", 200),
                    "alltoall": simulate(LARGE, "alltoall", 100)["memory"]},
           lambda: simulate(SMALL, "permutation", 2000))

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Open MPI over PSM2 beside Open MPI over loopback TCP, and what contexts cost."""

import json
import os
import time
from collections.abc import Iterator
from pathlib import Path

from frame import (SOFTHFI, Figures, Row, Sides, Word, background, benchmark, built, cpu_seconds,
                   fabric, memory_mb, run, wait_until)

MPIRUN = ("mpirun", "--oversubscribe", "--mca", "oob_tcp_if_include", "lo")
PSM2 = ("--mca", "pml", "cm", "--mca", "mtl", "psm2", SOFTHFI, "exec", "--by-rank", "--")
TCP = ("--mca", "pml", "ob1", "--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo")
PEER = "Open MPI over loopback TCP"
IDLE_CONTEXTS = 16


def mpicheck(ranks: int, transport: tuple[Word, ...], seconds: float,
             env: dict[str, str] | None = None) -> Figures:
    start = time.perf_counter()
    report = json.loads(run(*MPIRUN, "-np", ranks, *transport, built("mpicheck"), str(seconds),
                            env=env))
    return {**report, "seconds": time.perf_counter() - start}


def assert_crossed(env: dict[str, str]) -> None:
    rows = json.loads(run(SOFTHFI, "show", "counters", "host0", "-j", env=env))
    assert rows[0]["xmit_packets"] > 10000, "MPI did not use the fabric"


@benchmark(Row("MPI over PSM2, 8 bytes", "latency_8B_us", "us", PEER),
           Row("MPI over PSM2, 1 MiB", "bandwidth_1MiB_MBps", "MB/s", PEER))
def mpi(scratch: Path) -> Iterator[Sides]:
    with fabric() as env:
        yield lambda: mpicheck(2, PSM2, 0.3, env), lambda: mpicheck(2, TCP, 0.3)
        assert_crossed(env)


@benchmark(Row("MPI beside one busy process, 8 bytes", "latency_8B_us", "us", PEER),
           Row("the same: the mean, not the median", "latency_8B_mean_us", "us", PEER),
           Row("MPI beside one busy process, 1 MiB", "bandwidth_1MiB_MBps", "MB/s", PEER))
def mpi_busy(scratch: Path) -> Iterator[Sides]:
    with fabric() as env, background("sh", "-c", "while :; do :; done"):
        yield lambda: mpicheck(2, PSM2, 0.3, env), lambda: mpicheck(2, TCP, 0.3)
        assert_crossed(env)


@benchmark(Row("`mpicheck` on 32 ranks, start to end", "seconds", "s", PEER))
def mpi_32_ranks(scratch: Path) -> Iterator[Sides]:
    with fabric("-t", "fattree:32") as env:
        yield lambda: mpicheck(32, PSM2, 0, env), lambda: mpicheck(32, TCP, 0)
        assert_crossed(env)


@benchmark(Row("`mpicheck` on 64 ranks", "seconds", "s"), rounds=1)
def mpi_64_ranks(scratch: Path) -> Iterator[Sides]:
    with fabric("-t", "fattree:64") as env:
        yield lambda: mpicheck(64, PSM2, 0, env), None
        assert_crossed(env)


@benchmark(Row("MPI over PSM2 on one core, 8 bytes", "latency_8B_us", "us"),
           Row("MPI over PSM2 on one core, 1 MiB", "bandwidth_1MiB_MBps", "MB/s"), rounds=3)
def mpi_one_core(scratch: Path) -> Iterator[Sides]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        with fabric() as env:
            yield lambda: mpicheck(2, ("--bind-to", "none", *PSM2), 0.3, env), None
            assert_crossed(env)
    finally:
        os.sched_setaffinity(0, allowed)


@benchmark(Row(f"Daemon's CPU with {IDLE_CONTEXTS} idle contexts", "cpu", "% of a core"),
           Row("Daemon's memory for an idle context", "memory", "KB"), rounds=3)
def idle_contexts(scratch: Path) -> Iterator[Sides]:
    with fabric() as env:
        pid = int((Path(env["SOFTHFI_DIR"]) / "lock").read_text())
        run(SOFTHFI, "exec", "--", "true", env=env)
        before = memory_mb(pid, "VmRSS")

        def measure() -> Figures:
            start, used = time.perf_counter(), cpu_seconds(pid)
            time.sleep(1)
            return {"cpu": 100 * (cpu_seconds(pid) - used) / (time.perf_counter() - start),
                    "memory": 1024 * (memory_mb(pid, "VmRSS") - before) / IDLE_CONTEXTS}

        with background(SOFTHFI, "exec", "--", built("hfi1raw"), "hold-all", env=env):
            wait_until(lambda: len(json.loads(run(SOFTHFI, "show", "contexts", "-j", env=env)))
                       == IDLE_CONTEXTS, "the contexts to open")
            yield measure, None

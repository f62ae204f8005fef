# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""perftest between two hosts on different switches, beside loopback TCP, and what QPs cost."""

import itertools
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from bench_mpi import PEER, TCP, mpicheck
from frame import (SOFTHFI, Figures, Row, Sides, background, benchmark, built, cpu_seconds, fabric,
                   memory_mb, run, wait_until)

IDLE_QPS = 10000  # what `verbscheck idle` holds
MIB = 1 << 20

ports = itertools.count(18515)


def perftest(env: dict[str, str], command: str) -> list[float]:
    """The client's line of results."""
    port = next(ports)
    words = [*command.split(), "-F", "-p", str(port)]
    with background(SOFTHFI, "exec", "-n", "host0", "--", *words, env=env) as server:
        wait_until(lambda: f":{port} " in run("ss", "-ltn"), "perftest to listen")
        output = run(SOFTHFI, "exec", "-n", "host2", "--", *words, "127.0.0.1", env=env)
        server.wait()
    return [float(word) for word in re.findall(r"^ \d+ +\d+ .*", output, re.M)[0].split()]


def send_latency(env: dict[str, str], options: str = "") -> float:
    """The median, which perftest calls typical."""
    return perftest(env, f"ib_send_lat -s 8 -n 10000 {options}")[4]


def bandwidth(env: dict[str, str], kind: str) -> float:
    """The average, converted from perftest's MiB."""
    return perftest(env, f"ib_{kind}_bw -N -s {MIB} -n 1500")[3] * MIB / 1e6


@benchmark(Row("`ib_send_lat`, 8 bytes", "latency_8B_us", "us", PEER),
           Row("`ib_write_bw`, 1 MiB", "bandwidth_1MiB_MBps", "MB/s", PEER),
           Row("`ib_read_bw`, 1 MiB", "read", "MB/s", PEER))
def verbs(scratch: Path) -> Iterator[Sides]:
    def peer() -> Figures:
        figures = mpicheck(2, TCP, 0.3)
        return {**figures, "read": figures["bandwidth_1MiB_MBps"]}

    with fabric() as env:
        yield (lambda: {"latency_8B_us": send_latency(env),
                        "bandwidth_1MiB_MBps": bandwidth(env, "write"),
                        "read": bandwidth(env, "read")}, peer)


@benchmark(Row("`ib_atomic_bw`", "rate", "atomics/s"))
def atomics(scratch: Path) -> Iterator[Sides]:
    with fabric() as env:
        yield lambda: {"rate": 1e6 * perftest(env, "ib_atomic_bw -N -n 50000")[4]}, None


@benchmark(Row("`ib_send_lat -e`", "latency", "us", "a blocking TCP ping-pong"))
def verbs_events(scratch: Path) -> Iterator[Sides]:
    with fabric() as env:
        yield (lambda: {"latency": send_latency(env, "-e")},
               lambda: {"latency": float(run(built("tcpping"), 10000))})


@benchmark(Row(f"Daemon's CPU with {IDLE_QPS:,} idle QPs", "cpu", "% of a core"),
           Row("Daemon's memory for an idle QP", "memory", "KB"),
           Row(f"`ib_send_lat` beside {IDLE_QPS:,} idle QPs", "latency", "us"), rounds=3)
def idle_qps(scratch: Path) -> Iterator[Sides]:
    with fabric() as env:
        pid = int((Path(env["SOFTHFI_DIR"]) / "lock").read_text())
        send_latency(env)
        before = memory_mb(pid, "VmRSS")

        def measure() -> Figures:
            start, used = time.perf_counter(), cpu_seconds(pid)
            time.sleep(0.5)
            return {"cpu": 100 * (cpu_seconds(pid) - used) / (time.perf_counter() - start),
                    "memory": 1024 * (memory_mb(pid, "VmRSS") - before) / IDLE_QPS,
                    "latency": send_latency(env)}

        with background(SOFTHFI, "exec", "--", built("verbscheck"), "idle", env=env,
                        stdout=subprocess.PIPE) as holder:
            assert holder.stdout and holder.stdout.readline() == "ready\n"
            yield measure, None

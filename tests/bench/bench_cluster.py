# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What a host costs under --cluster."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

from frame import SOFTHFI, Figures, Row, Sides, benchmark, memory_mb, run, seconds_of

HOSTS = 200


def kernel_mb() -> float:
    """Of the whole machine: namespaces belong to no process."""
    sizes = re.findall(r"^(?:Slab|Percpu|VmallocUsed|Shmem): +(\d+)",
                       Path("/proc/meminfo").read_text(), re.MULTILINE)
    return sum(map(int, sizes)) / 1024


def await_steady_kernel() -> None:
    """The kernel frees the last round's namespaces in the background."""
    before = float("inf")
    while before - (now := kernel_mb()) > 1:
        before = now
        time.sleep(1)


@benchmark(Row("`--cluster`: first `exec` on a host", "first", "ms"),
           Row("`--cluster`: a host's memory, in kernel and daemon", "memory", "MB"),
           Row(f"`--cluster`: one host pings {HOSTS - 1} others at once", "ping", "s"),
           Row(f"`--cluster`: `down` with {HOSTS} hosts in use", "down", "s"), rounds=3)
def cluster(scratch: Path) -> Iterator[Sides]:
    env = {"SOFTHFI_DIR": f"{scratch}/fabric"}
    pings = f"seq {HOSTS - 1} | xargs -P0 -I% ping -qc1 -W60 host%"

    def measure() -> Figures:
        await_steady_kernel()
        run(SOFTHFI, "up", "--cluster", "-t", f"fattree:{HOSTS}", env=env)
        try:
            daemon = int((scratch / "fabric/lock").read_text())
            before = kernel_mb() + memory_mb(daemon, "VmRSS")
            first = sum(seconds_of(SOFTHFI, "exec", "-n", f"host{host}", "--", "true", env=env)
                        for host in range(HOSTS))
            memory = kernel_mb() + memory_mb(daemon, "VmRSS") - before
            ping = seconds_of(SOFTHFI, "exec", "--", "sh", "-c", pings, env=env)
        finally:
            down = seconds_of(SOFTHFI, "down", env=env)
        return {"first": 1e3 * first / HOSTS, "memory": memory / HOSTS, "ping": ping, "down": down}

    yield measure, None

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What the daemon costs while a stock manager brings a large fabric up."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from emulators import Emulator, fat_tree, ibsim, softhfi
from frame import (SOFTHFI, Figures, Row, Sides, background, benchmark, cpu_seconds, fabric,
                   memory_mb, run, wait_until)

SWEEP_ENDS = {"opensm": "SUBNET UP", "opafm": "DISCOVERY CYCLE END"}


def log_has(path: Path, text: str) -> bool:
    return path.exists() and text in path.read_text(errors="replace")


def trace_ring_mb(pid: int) -> float:
    """The resident part of the files in the fabric's trace folder."""
    total, in_ring = 0, False
    for line in Path(f"/proc/{pid}/smaps").read_text().splitlines():
        name, value, *_ = line.split()
        if not name.endswith(":"):
            in_ring = "/trace/" in line
        elif in_ring and name == "Rss:":
            total += int(value)
    return total / 1024


def costs(pid: int, cpu_before: float) -> Figures:
    return {"cpu": cpu_seconds(pid) - cpu_before, "memory": memory_mb(pid) - trace_ring_mb(pid)}


def with_descendants(pid: int) -> list[int]:
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid, *(each for child in children for each in with_descendants(int(child)))]


def first_sweep(manager: str, topology: str) -> Figures:
    with fabric("-t", topology, "--sm", "none") as env:
        folder = Path(env["SOFTHFI_DIR"])
        daemon = int((folder / "lock").read_text())
        before = cpu_seconds(daemon)
        with background(SOFTHFI, "manager", manager, env=env) as process:
            wait_until(lambda: log_has(folder / f"{manager}.log", SWEEP_ENDS[manager]), "the sweep")
            figures = {**costs(daemon, before),
                       "manager": sum(map(cpu_seconds, with_descendants(process.pid)))}
            if '"Init"' in run(SOFTHFI, "show", "links", "-j", env=env):
                raise RuntimeError(f"{manager} left links in Init")
            return figures


def one_opensm_sweep(start: Callable[[Path], AbstractContextManager[Emulator]],
                     topology: Path) -> Figures:
    with start(topology) as emulator:
        before = cpu_seconds(emulator.pid)
        emulator.sweep_with_opensm()
        return costs(emulator.pid, before)


@benchmark(Row("opensm's first sweep of 1,000 hosts: daemon CPU", "cpu", "s", "ibsim"),
           Row("the same: daemon memory beyond its trace ring", "memory", "MB"),
           rounds=3)
def opensm_sweep(scratch: Path) -> Iterator[Sides]:
    topology = fat_tree(scratch, 1000)
    yield lambda: one_opensm_sweep(softhfi, topology), lambda: one_opensm_sweep(ibsim, topology)


@benchmark(Row("opafm's first sweep of 1,000 hosts: daemon CPU", "cpu", "s"),
           Row("the same: daemon memory beyond its trace ring", "memory", "MB"),
           rounds=3)
def opafm_sweep(scratch: Path) -> Iterator[Sides]:
    yield lambda: first_sweep("opafm", "fattree:1000"), None


def daemon_beside_manager(manager: str) -> Sides:
    """Both figures come from one sweep, which the side that is called first runs."""
    waiting: list[Figures] = []

    def side(key: str) -> Figures:
        if waiting:
            return {"cpu": waiting.pop()[key]}
        waiting.append(first_sweep(manager, "fattree:8000"))
        return {"cpu": waiting[0][key]}

    return lambda: side("cpu"), lambda: side("manager")


@benchmark(Row("opensm brings up 8,000 hosts: daemon CPU", "cpu", "s", "opensm"),
           rounds=1)
def opensm_scale(scratch: Path) -> Iterator[Sides]:
    yield daemon_beside_manager("opensm")


@benchmark(Row("opafm brings up 8,000 hosts: daemon CPU", "cpu", "s", "opafm"),
           rounds=1)
def opafm_scale(scratch: Path) -> Iterator[Sides]:
    yield daemon_beside_manager("opafm")

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Loading a topology, beside ibsim, and starting a full subnet."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from emulators import Emulator, fat_tree, ibsim, softhfi
from frame import (SOFTHFI, Figures, Row, Sides, benchmark, cpu_seconds, fabric, memory_mb, run,
                   seconds_of)


def cost_of(start: AbstractContextManager[Emulator]) -> Figures:
    with start as emulator:
        return {"time": emulator.start_seconds, "cpu": cpu_seconds(emulator.pid),
                "memory": memory_mb(emulator.pid)}


def beside_ibsim(folder: Path, hosts: int) -> Sides:
    path = fat_tree(folder, hosts)
    return lambda: cost_of(softhfi(path)), lambda: cost_of(ibsim(path))


@benchmark(Row("Load a file of 1,000 hosts", "time", "s", "ibsim"))
def load_1000(folder: Path) -> Iterator[Sides]:
    yield beside_ibsim(folder, 1000)


@benchmark(Row("Load 27,000 hosts, `--sm none`: CPU", "cpu", "s", "ibsim"),
           Row("Load 27,000 hosts, `--sm none`: memory", "memory", "MB", "ibsim"),
           rounds=1)
def load_27000(folder: Path) -> Iterator[Sides]:
    yield beside_ibsim(folder, 27000)


FORMATS = "ibnetdiscover", "ports", "xml"


@benchmark(*(Row(f"Load 27,000 hosts from `{form}`", form, "s", "2,700 hosts")
             for form in FORMATS),
           Row("Memory for 27,000 hosts", "memory", "MB", "2,700 hosts"), rounds=3)
def load_growth(folder: Path) -> Iterator[Sides]:
    def load(hosts: int) -> Figures:
        starts = {form: cost_of(softhfi(folder / f"{hosts}.{form}")) for form in FORMATS}
        return {**{form: start["cpu"] for form, start in starts.items()},
                "memory": starts["ibnetdiscover"]["memory"]}

    for hosts in 2700, 27000:
        for form in FORMATS:
            run(SOFTHFI, "topo", "convert", f"fattree:{hosts}", folder / f"{hosts}.{form}")
    yield lambda: load(27000), lambda: load(2700)


SUBNETS = "fattree:27648", "fattree:44000,leaf=40"


@benchmark(*(Row(f"Start `{subnet}`, static: {key}", f"{subnet} {key}", unit)
             for subnet in SUBNETS
             for key, unit in [("time", "s"), ("memory", "MB")]),
           rounds=3)
def full_subnet(folder: Path) -> Iterator[Sides]:
    def start_each() -> Figures:
        figures = {}
        for subnet in SUBNETS:
            start = time.perf_counter()
            with fabric("-t", subnet) as env:
                figures[f"{subnet} time"] = time.perf_counter() - start
                pid = int(Path(env["SOFTHFI_DIR"], "lock").read_text())
                figures[f"{subnet} memory"] = memory_mb(pid)
        return figures

    yield start_each, None


@benchmark(Row("Start `torus:20x20x20`, static: CPU", "cpu", "s"), rounds=3)
def torus(folder: Path) -> Iterator[Sides]:
    def start() -> Figures:
        with fabric("-t", "torus:20x20x20") as env:
            return {"cpu": cpu_seconds(int(Path(env["SOFTHFI_DIR"], "lock").read_text()))}

    yield start, None


@benchmark(Row("Save 10,000 hosts with their tables", "save", "s", "2,500 hosts"),
           Row("Start those 10,000 from the file", "load", "s", "2,500 hosts"),
           Row("The size of that file", "size", "MB", "2,500 hosts"), rounds=3)
def save_and_load(folder: Path) -> Iterator[Sides]:
    def measure(hosts: int) -> Figures:
        path = folder / f"{hosts}.fabric"
        with fabric("-t", f"fattree:{hosts}") as env:
            saving = seconds_of(SOFTHFI, "save", path, env=env)
        start = time.perf_counter()
        with fabric("-t", path):
            return {"save": saving, "load": time.perf_counter() - start,
                    "size": path.stat().st_size / 1e6}

    yield lambda: measure(10000), lambda: measure(2500)

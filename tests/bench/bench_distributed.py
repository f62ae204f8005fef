# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""MPI across one UDP cable on loopback, beside the same fabric in one daemon."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from frame import SOFTHFI, Figures, Row, Sides, Word, benchmark, built, fabric, run, wait_until

PLACEMENT = "a 127.0.0.1:4790 host0\nb 127.0.0.1:4791 host1\n"


def rank(host: str, env: Mapping[str, str]) -> list[Word]:
    return ["-np", 1, "-x", f"SOFTHFI_DIR={env['SOFTHFI_DIR']}", "-x", "PSM2_DEVICES=self,hfi",
            SOFTHFI, "exec", "-n", host, "--", built("mpicheck")]


def mpicheck(first: Mapping[str, str], second: Mapping[str, str]) -> Figures:
    report = json.loads(run("mpirun", "--oversubscribe", "--bind-to", "none", "--mca", "pml", "cm",
                            "--mca", "mtl", "psm2", *rank("host0", first), ":",
                            *rank("host1", second)))
    return {"latency": report["latency_8B_us"], "bandwidth": report["bandwidth_1MiB_MBps"]}


@benchmark(Row("MPI across a UDP cable, 8 bytes", "latency", "us", "one daemon"),
           Row("MPI across a UDP cable, 1 MiB", "bandwidth", "MB/s", "one daemon"))
def udp_cable(scratch: Path) -> Iterator[Sides]:
    (scratch / "placement").write_text(PLACEMENT)
    split: list[Word] = ["-t", "pair", "--placement", scratch / "placement", "--part"]
    with fabric(*split, "a") as a, fabric(*split, "b") as b, fabric("-t", "pair") as whole:
        wait_until(lambda: "Active" in run(SOFTHFI, "show", "links", env=a), "the cable")
        yield lambda: mpicheck(a, b), lambda: mpicheck(whole, whole)

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""perftest with TID RDMA, beside the same over plain RC."""

from collections.abc import Iterator
from pathlib import Path

from bench_verbs import MIB, perftest
from frame import Figures, Row, Sides, benchmark, fabric

KINDS = "write", "read"


def bandwidths(env: dict[str, str]) -> Figures:
    return {kind: perftest(env, f"ib_{kind}_bw -N -s {MIB} -n 1500")[3] * MIB / 1e6
            for kind in KINDS}


@benchmark(*(Row(f"`ib_{kind}_bw`, 1 MiB, by TID RDMA", kind, "MB/s", "plain RC")
             for kind in KINDS))
def tid_rdma(scratch: Path) -> Iterator[Sides]:
    with fabric("--tid-rdma") as converting, fabric() as plain:
        yield lambda: bandwidths(converting), lambda: bandwidths(plain)

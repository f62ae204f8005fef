# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Evidence that a transfer crossed the fabric, since it would pass over shared memory too."""
from __future__ import annotations

import contextlib
import json
from typing import Iterator

import pytest

from harness import Environment, Fabric


def switch_packets(fabric: Fabric) -> int:
    return sum(row["xmit_packets"] for row in fabric.show("counters")
               if not row["node"].startswith("host"))


@contextlib.contextmanager
def crossing(fabric: Fabric, *events: str, packets: int = 200) -> Iterator[None]:
    """Asserts that the switches carried packets, that TIDs were used, and that `events` fired."""
    fabric.softhfi("trace disable hfi1_rcvhdr")  # it would crowd out the others
    fabric.softhfi("trace clear")
    before = switch_packets(fabric)
    yield
    assert switch_packets(fabric) - before >= packets
    trace = fabric.trace()
    for event in ("hfi1_exp_tid_reg", "hfi1_put_tid", "hfi1_exp_tid_unreg", *events):
        assert f" {event}: " in trace


def mpicheck(fabric: Fabric, ranks: int, options: str, env: Environment | None = None) -> None:
    report = json.loads(fabric.run(f"mpirun --oversubscribe --bind-to none -np {ranks} {options} "
                                   "softhfi exec --by-rank -- mpicheck 0", env=env).stdout)
    assert (report["ranks"], report["errors"]) == (ranks, 0)


def need_several_programs(fabric: Fabric) -> None:
    """The mpirun of Debian 13 crashes on a job of several programs, with no fabric involved."""
    if fabric.run("mpirun --oversubscribe -np 1 true : -np 1 true", status=None).returncode == -11:
        pytest.skip("this mpirun crashes on any job of several programs")


def assert_on_the_wire(output: str, last_node: str, crossed: bool = True) -> None:
    """For mpireach's output: the last rank's neighbours, and if each way used the adapter."""
    node, *lines = output.splitlines()
    assert node == f"node {last_node}"
    assert len(lines) == 12 and "create-put" in output
    for way, verdict, received in map(str.split, lines):
        assert verdict == "right" and (int(received) >= 1 << 20) == crossed, (way, received)

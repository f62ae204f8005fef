# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""MPI and RC transfers, which check every byte, on a fabric that loses packets and cables."""
import json
import os
import re
import signal

import pytest

from harness import Fabric, wait_until
from rdmacm import SERVER, new_port, serve

HOSTS = "host0", "host1"  # on two switches, which two cables join
QUICK_RESEND = {"PSM2_ERRCHK_TIMEOUT": "5:40:2"}  # in ms; by default a loss can cost 160


@pytest.fixture(scope="module")
def managed():
    with Fabric("-t torus:2 --sm opafm", network=True) as shared:
        yield shared


@pytest.fixture
def fabric(managed):
    yield managed
    managed.softhfi("fault clear")


def start_mpi(fabric, seconds):
    job = fabric.start("mpirun --oversubscribe --bind-to none --mca pml cm --mca mtl psm2 -np 2 "
                       f"softhfi exec --by-rank -- mpicheck {seconds}", env=QUICK_RESEND)

    def finish():
        assert json.loads(job.wait().stdout)["errors"] == 0

    return finish


def start_rc(fabric, seconds):
    options = f"-p {new_port()} -V -S 65000 -C {25 + 1000 * seconds}"
    server = serve(fabric, f"rping -s {options}")
    client = fabric.spawn(f"rping -c -a {SERVER} {options}", host=HOSTS[1])

    def finish():
        assert "mismatch" not in client.wait().stderr
        server.wait()

    return finish


def hits(fabric):
    return sum(fault["hits"] for fault in json.loads(fabric.softhfi("fault show -j").stdout))


@pytest.mark.parametrize("start", [start_mpi, start_rc])
@pytest.mark.parametrize("kinds", [["drop"], ["corrupt", "duplicate", "reorder", "delay"]],
                         ids=["loss", "mixed"])
def test_one_packet_in_a_hundred(fabric, start, kinds):
    for kind in kinds:
        fabric.softhfi(f"fault add {kind} sw1/1 probability {0.01 / len(kinds)}")
    start(fabric, 0)()
    assert hits(fabric) >= 3


@pytest.mark.parametrize("start", [start_mpi, start_rc])
def test_a_cable_pull_that_the_manager_routes_around(fabric, start):
    def cable():
        return json.loads(fabric.softhfi("path", *HOSTS, "-j").stdout)["hops"][1]["from"]

    fabric.softhfi("wait", "path", *HOSTS)
    pulled = cable()
    manager = fabric.status()["manager_pid"]
    fabric.softhfi("fault add delay sw1/1 skip 600 time 50ms")  # or the job might end first
    finish = start(fabric, 1)
    wait_until(lambda: hits(fabric), "the job to be under way")
    os.kill(manager, signal.SIGSTOP)  # or the routes might move before a packet is lost
    try:
        fabric.softhfi("-b -", input=f"trace clear\nlink down {pulled}\nfault clear\n")
        wait_until(lambda: re.search(r"node=sw[01] port=4[78] reason=port_down", fabric.trace()),
                   "a packet to be lost")
    finally:
        os.kill(manager, signal.SIGCONT)
    finish()
    assert cable() != pulled
    fabric.softhfi("link", "up", pulled)
    wait_until(lambda: fabric.status()["active_links"] == 4)


@pytest.mark.parametrize("copied, damaged", [(3, 3), (3, 4), (3, 8), (12, 12), (12, 13)])
def test_a_copy_and_a_damaged_packet_in_one_window(new_fabric, copied, damaged):
    fabric = new_fabric("-t star:2", network=True)
    for kind, skip in ("duplicate", copied), ("corrupt", damaged):
        fabric.softhfi(f"fault add {kind} host1 direction in opcode 0xc7 skip {skip} count 1")
    job = fabric.run("mpirun --oversubscribe --bind-to none -np 2 softhfi exec --by-rank -- "
                     "mpibusy", timeout=30)
    assert (job.stdout, hits(fabric)) == ("0 wrong\n", 2)

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The daemon's vfio-user socket, against a VM that is only a few lines of Python."""
from __future__ import annotations

import contextlib
import os
import socket
import struct
from pathlib import Path

import pytest

from harness import Fabric, softhfi, steady, wait_until

VERSION, DMA_MAP, READ, WRITE = 1, 2, 9, 10
BAR, CONFIG = 0, 7
SCRATCH = 0x20


class Machine:
    def __init__(self, fabric: Fabric) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(60)
        self.socket.connect(fabric.show("guests")[0]["socket"])

    def send(self, command: int, body: bytes, fds: tuple[int, ...] = ()) -> None:
        socket.send_fds(self.socket, [struct.pack("<HHIII", 0, command, 16 + len(body), 0, 0)
                                      + body], fds)

    def call(self, command: int, body: bytes, fds: tuple[int, ...] = ()) -> tuple[int, bytes]:
        self.send(command, body, fds)
        reply = self.socket.recv(8192)
        return struct.unpack_from("<I", reply, 12)[0], reply[16:]

    def read(self, region: int, offset: int, size: int) -> bytes:
        return self.call(READ, struct.pack("<QII", offset, region, size))[1][16:]

    def __enter__(self) -> Machine:
        assert self.call(VERSION, bytes(4))[0] == 0
        return self

    def __exit__(self, *details: object) -> None:
        self.socket.close()


@pytest.fixture(scope="module")
def fabric():
    with Fabric("--sm none --guest host1,boot=no") as shared:
        yield shared


def test_a_vm_that_dies_leaves_a_reset_adapter_for_the_next(fabric):
    with Machine(fabric) as first:
        assert first.read(CONFIG, 0, 4) == bytes.fromhex("8680f024")
        first.call(WRITE, struct.pack("<QII", SCRATCH, BAR, 8) + b"scribble")
        assert first.read(BAR, SCRATCH, 8) == b"scribble"
        with contextlib.closing(Machine(fabric).socket) as second:
            assert second.recv(1) == b""
        first.socket.send(b"half a hea")
    with Machine(fabric) as successor:
        assert successor.read(BAR, SCRATCH, 8) == bytes(8)
        assert fabric.show("guests")[0]["state"] == "connected"


def test_a_vm_that_reads_no_reply_is_dropped_and_others_are_served(fabric):
    with Machine(fabric) as machine, pytest.raises(ConnectionError):
        while True:
            machine.send(READ, struct.pack("<QII", 0, CONFIG, 4096))
    assert "host2" in fabric.exec("smpquery -D nodedesc 0,1,47,1").stdout


def test_memory_that_could_shrink_is_refused_with_advice(fabric):
    with Machine(fabric) as machine, open(fabric.scratch / "ram", "w+b") as ram:
        ram.truncate(4096)
        assert machine.call(DMA_MAP, struct.pack("<IIQQQ", 32, 3, 0, 0, 4096), (ram.fileno(),))[0]
    assert "memory-backend-memfd" in fabric.log()


def test_an_idle_vm_never_wakes_the_daemon(fabric):
    def switches() -> list[str]:
        return [line for task in sorted(os.listdir(f"/proc/{fabric.pid}/task"))
                for line in Path(f"/proc/{fabric.pid}/task/{task}/status").read_text().splitlines()
                if "ctxt_switches" in line]

    with Machine(fabric) as machine:
        machine.read(BAR, 0, 8)
        steady(switches, 2)


def test_what_is_the_imitations_is_refused_on_a_guest(fabric):
    wait_until(lambda: fabric.show("guests")[0]["state"] == "waiting")
    assert fabric.show("links", "host1")[0]["cable"] == "offline"
    for command in "set host1 tid_rdma on", "set host1 contexts 4", "fault add busy host1":
        assert "is a guest" in fabric.softhfi(command, status=None).stderr
    assert "not a guest" in fabric.softhfi("fault add freeze host0", status=1).stderr
    assert "no driver running" in fabric.softhfi("fault add freeze host1", status=1).stderr
    assert fabric.softhfi("fault show -j").stdout.split() in (["[]"], ["[", "]"])


@pytest.mark.parametrize("options, reason", [
    ("--sm none --guest sw0,boot=no", "switch"),
    ("--sm none --guest host9,boot=no", "host9"),
    ("--sm none --guest host1,boot=no --guest host1,boot=no", "twice"),
    ("--sm none -t fattree:4,adapters=2 --guest host1,boot=no", "several adapters"),
    ("--sm static --guest host1,boot=no", "only SMPs can tell"),
])
def test_up_refuses_what_cannot_be_a_guest(options, reason, tmp_path):
    refused = softhfi(f"up {options}", env={"SOFTHFI_DIR": str(tmp_path / "f")}, status=1)
    assert reason in refused.stderr

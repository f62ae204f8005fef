# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Checked traffic between Linux's driver, on side 0, and our imitation of it, on side 1."""
from __future__ import annotations

import os
import re
import tempfile
from contextlib import contextmanager

import pytest

from guests import GUEST, IMITATED
from harness import wait_until

TRACING = "/sys/kernel/tracing"
MTU_4096, MTU_8192 = 5, 6
TIMEOUT_1S = 18  # a guest on a busy machine can be silent for long
TID_OPCODES = {"WRITE_REQ", "WRITE_RESP", "WRITE_DATA", "WRITE_DATA_LAST", "ACK", "READ_REQ",
               "READ_RESP"}


def run_both(guests, program: str, *arguments: object) -> list[str]:
    """Both run as the same user, since PSM2's job key comes from the user ID."""
    folder = tempfile.mkdtemp(dir=guests.scratch)
    os.chmod(folder, 0o777)
    as_us = ("setpriv", f"--reuid={os.getuid()}") if program == "psmcheck" else ()
    pair = [guests.spawn(*as_us, program, folder, 0, *arguments, host=GUEST),
            guests.spawn(program, folder, 1, *arguments, host=IMITATED)]

    def statuses() -> list[int | None]:
        return [one.returncode for one in pair]

    try:
        wait_until(lambda: statuses() == [0, 0] or any(statuses()), f"{program} to end", 120)
        assert statuses() == [0, 0], pair
    finally:
        for one in pair:
            one.kill()
    return [one.stdout for one in pair]


def check(guests, mtu: int, steps: str) -> None:
    for output in run_both(guests, "paircheck", mtu, TIMEOUT_1S, *steps.split()):
        assert re.findall(r"(\w+) passed", output) == steps.split()


@contextmanager
def ftrace(guests, *events: str):
    """Records in the guest, and afterwards adds the kernel's own text to the list."""
    instance, text = f"{TRACING}/instances/traffic", []
    guests.sh(f"mkdir {instance}; cd {instance}; echo 1024 >buffer_size_kb;"
              f"echo {' '.join(events)} >set_event")
    try:
        yield text
        text.append(guests.sh(f"echo 0 >{instance}/tracing_on; cat {instance}/trace"))
    finally:
        guests.sh(f"rmdir {instance}")


@pytest.fixture
def our_trace(guests):
    """Gives the imitation's events, with the headers that reached its kernel contexts."""
    guests.softhfi("trace clear")
    guests.softhfi("trace enable input_ibhdr")
    yield lambda: guests.softhfi(f"trace show -n {IMITATED}").stdout
    guests.softhfi("trace disable input_ibhdr")


def test_rc_and_ud(guests, our_trace):
    with ftrace(guests, "hfi1_rcvhdr", "input_ibhdr") as theirs:
        check(guests, MTU_4096, "ud01 add01 send01")
    ours, lid = our_trace(), guests.lid(IMITATED)
    for opcode in ("UD_SEND_ONLY", "RC_SEND_MIDDLE", "RC_FETCH_ADD"):
        assert opcode in ours
        assert re.search(rf"hfi1_rcvhdr: .* eflags 0x0 etype 2,IB.*\n"
                         rf".*\(IB\).*slid:0x{lid:04x}.*{opcode}", theirs[0]), opcode


@pytest.mark.parametrize("mtu", [MTU_4096, MTU_8192])
def test_tid_rdma(guests, our_trace, mtu):
    """Linux's reads and its peer's writes share a flow and can hang, so those do not overlap."""
    check(guests, mtu, "write01 read01 mixed0 mixed1")
    trace = our_trace()
    assert set(re.findall(r"TID_RDMA_(\w+) ", trace)) >= TID_OPCODES
    assert re.search(r"remote OPFN: .* max read 6, max write 4", trace)


@pytest.mark.parametrize("step, direction, loss, sign", [
    ("write0", "in", "0xe2 skip 100", "hfi1_eflags_err_write"),
    ("write0", "in", "0xe3 skip 4", "hfi1_tid_flow_rcv_resync"),
    ("write0", "out", "0xe1 skip 2", "hfi1_tid_req_rcv_err"),
    ("write1", "out", "0xe2 skip 100", "syn:0x60 NAK"),
    ("write1", "out", "0xe3 skip 1", "hfi1_tid_req_tid_retry_timeout"),
    ("write1", "in", "0xe1 skip 2", "tid_rdma_stale"),
    ("write1", "in", "0xe7", "hfi1_tid_req_tid_retry_timeout"),
    ("read0", "out", "0xe5 skip 100", "hfi1_tid_req_rcv_err"),
    ("read0", "in", "0xe4 skip 2", "tid_rdma_stale"),
    ("read1", "in", "0xe5 skip 100", "hfi1_tid_flow_restart_req"),
    ("read1", "out", "0xe4 skip 2", "hfi1_tid_flow_restart_req"),
])
def test_tid_rdma_through_loss(guests, our_trace, step, direction, loss, sign):
    fault = guests.softhfi(f"fault add drop {IMITATED} direction {direction} count 1 "
                           f"opcode {loss}").stdout
    try:
        check(guests, MTU_8192, step)
    finally:
        guests.softhfi(f"fault delete {fault}")
    trace = our_trace()
    assert f"reason=fault_{direction}" in trace and sign in trace


def test_generated_headers(guests):
    with guests.header_generation(), ftrace(guests, "hfi1_sdma_user_header_ahg") as theirs:
        check(guests, MTU_4096, "send0")
        outputs = run_both(guests, "psmcheck", 1)
    assert all("round 1\ndone" in output for output in outputs)
    assert re.search(r"hfi1_sdma_user_header_ahg: .* TIDVal=0x[1-9a-f]", theirs[0]), theirs


def test_psm2(guests, our_trace):
    with ftrace(guests, "hfi1_exp_tid_reg") as theirs:
        outputs = run_both(guests, "psmcheck", 5)
    assert all("round 5\ndone" in output for output in outputs)
    registration = r"hfi1_exp_tid_reg: \[\d+:0\] entry:\d+, [1-9]\d* pages"
    assert re.search(registration, theirs[0]), theirs
    assert re.search(registration, our_trace())

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Stock programs whose large reads and writes travel as TID RDMA."""
import re

import pytest

from harness import Fabric, run
from pairs import run_pair
from rdmacm import SERVER, converse, new_port

MIB = 1 << 20
OPCODES = {"write": {"WRITE_REQ", "WRITE_RESP", "WRITE_DATA", "WRITE_DATA_LAST", "ACK"},
           "read": {"READ_REQ", "READ_RESP"}}


@pytest.fixture(scope="module")
def tid_fabric():
    with Fabric("--tid-rdma -e hfi1_ibhdrs", network=True) as fabric:
        yield fabric


def bandwidth(fabric, kind, options=""):
    """Returns the trace of the run, as trace-cmd prints it."""
    fabric.softhfi("trace clear")
    output = run_pair(fabric, f"ib_{kind}_bw -F -s {MIB} -n 20 {options}")
    assert re.search(rf"^ {MIB} +20 ", output, re.M), output
    saved = fabric.scratch / "trace.dat"
    fabric.softhfi("trace", "save", saved)
    return run("trace-cmd", "report", saved).stdout


def opcodes(trace):
    return set(re.findall(r"input_ibhdr:.* op:0xe\d,TID_RDMA_(\w+) ", trace))


@pytest.mark.parametrize("kind, options", [("write", ""), ("read", ""), ("write", "-R")])
def test_perftest(tid_fabric, kind, options):
    trace = bandwidth(tid_fabric, kind, options)
    assert opcodes(trace) == OPCODES[kind]
    assert "FAILED TO PARSE" not in trace
    assert re.search(r"remote OPFN: qp 0x80000[12], .* max length 262144", trace)
    assert trace.count("hfi1_tid_flow_alloc:") >= 8  # the first requests go before OPFN ends
    programmed = re.findall(r"hfi1_put_tid: .* type (\w+)", trace)
    assert programmed.count("EXPECTED") * 2 == len(programmed) > 0


def test_a_lost_last_packet_brings_a_resync(tid_fabric):
    tid_fabric.softhfi("fault add drop host2 opcode 0xe3 count 1")
    assert opcodes(bandwidth(tid_fabric, "write")) == OPCODES["write"] | {"RESYNC"}


def test_falls_back_where_one_side_lacks_it(tid_fabric):
    tid_fabric.softhfi("set host0 tid_rdma off")
    trace = bandwidth(tid_fabric, "write")
    tid_fabric.softhfi("set host0 tid_rdma on")
    assert "RDMA_WRITE_LAST" in trace and "TID_RDMA" not in trace and "opfn" not in trace
    assert "is a switch" in tid_fabric.softhfi("set sw0 tid_rdma on", status=1).stderr


def test_off_by_default(new_fabric):
    trace = bandwidth(new_fabric("-e input_ibhdr", network=True), "write")
    assert "RDMA_WRITE_LAST" in trace and "TID_RDMA" not in trace


def test_data_is_intact_through_loss(new_fabric):
    fabric = new_fabric("--tid-rdma -e input_ibhdr --sm opafm")
    port = new_port()
    fabric.softhfi("fault add drop host0 probability 0.01")
    server = fabric.spawn(f"softhfi-rpcping -s -p {port}")
    server.wait_for("listening")
    output = fabric.exec(f"softhfi-rpcping {SERVER} -p {port} -c 5 -W 100 --size {MIB}",
                         host="host2").stdout
    assert "5 calls, 5 replies, 0 callbacks, 0 errors" in output
    trace = fabric.trace()
    assert opcodes(trace) >= OPCODES["write"] and "kdeth_eflags" in trace


def test_small_messages_pass_around_the_negotiation(tid_fabric):
    options = f"-p {new_port()} -C 10 -V -v"
    served, _ = converse(tid_fabric, f"rping -s {options}", f"rping -c -a {SERVER} {options}")
    assert served.count("server ping data") == 10

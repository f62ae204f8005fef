# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""libibverbs' own programs and perftest, on a static fabric and under opafm."""
import re

import pytest

from harness import Fabric, wait_until
from pairs import run_pair, start_pair
from rdmacm import decode

# From the driver's source, with default module parameters.
DEVICE = {
    "fw_ver": "1.27.0", "vendor_part_id": "9456", "max_qp": "32768", "max_qp_wr": "16383",
    "device_cap_flags": "0x00203d06", "max_sge": "96", "max_cq": "131071", "max_cqe": "3145727",
    "max_mr": "65536", "max_pd": "65535", "max_qp_rd_atom": "16", "max_qp_init_rd_atom": "255",
    "atomic_cap": "ATOMIC_GLOB (2)", "max_mw": "0", "max_mcast_grp": "16384",
    "max_mcast_qp_attach": "16", "max_ah": "65535", "max_srq": "1024", "max_srq_wr": "131071",
    "max_srq_sge": "128", "max_pkeys": "16", "state": "PORT_ACTIVE (4)", "max_mtu": "4096 (5)",
    "max_msg_sz": "0x80000000", "gid_tbl_len": "5", "active_width": "4X (2)",
    "active_speed": "25.0 Gbps (32)", "phys_state": "LINK_UP (5)", "link_layer": "InfiniBand",
}


@pytest.fixture(scope="module", params=["static", "opafm"])
def any_fabric(request):
    with Fabric(f"--sm {request.param}", network=True) as fabric:
        fabric.kind = request.param
        yield fabric


@pytest.fixture(scope="module")
def fabric():
    with Fabric(network=True) as shared:
        yield shared


def describe(fabric, host):
    shown = fabric.exec("ibv_devinfo -v", host=host).stdout
    return dict(re.findall(r"^\s*([^:\n]+):\s+(.*)$", shown, re.M))


def packets_into(fabric, host):
    return fabric.counters(host)["rcv_packets"]


def pingpong(fabric, command, **where):
    output = run_pair(fabric, f"{command} -c -n 50", **where)
    assert len(re.findall(r"^50 iters in ", output, re.M)) == 2 and "invalid data" not in output


def perftest(fabric, command):
    """Checks that the result names the size and the count."""
    size = 8 if "atomic" in command else 5000
    options = "-F -n 100" + ("" if size == 8 else f" -s {size}")
    assert re.search(rf"^ {size} +100 +\d", run_pair(fabric, f"{command} {options}"), re.M)


def test_devinfo(any_fabric):
    shown = describe(any_fabric, "host2")
    assert {key: shown[key] for key in DEVICE} == DEVICE
    assert int(shown["port_lid"]) == any_fabric.lid("host2")
    assert int(shown["port_cap_flags"], 16) == 0x00410020
    assert shown["GID[  1]"] == f"fe80:0000:0000:0000:0006:6a00:0000:{any_fabric.lid('host2'):04x}"


@pytest.mark.parametrize("waiting", ["", "-e"])
@pytest.mark.parametrize("kind", ["rc", "uc", "ud", "srq"])
def test_pingpong(any_fabric, kind, waiting):
    before = packets_into(any_fabric, "host2")
    pingpong(any_fabric, f"ibv_{kind}_pingpong {waiting}")
    assert packets_into(any_fabric, "host2") >= before + 50


@pytest.mark.parametrize("manager", ["", "-R"])
@pytest.mark.parametrize("operation", ["send", "write", "read", "atomic"])
def test_perftest(any_fabric, operation, manager):
    measure = "bw" if (any_fabric.kind == "static") == (not manager) else "lat"
    perftest(any_fabric, f"ib_{operation}_{measure} {manager}")


@pytest.mark.parametrize("command", ["ib_send_bw -c UC -b", "ib_write_bw -q 4 -l 20"])
def test_other_perftest_modes(fabric, command):
    assert re.search(r"^ 65536 +\d+00 +\d", run_pair(fabric, f"{command} -F -n 100"), re.M)


@pytest.mark.parametrize("kind", ["rc", "uc", "ud"])
def test_loopback_never_reaches_the_cable(fabric, kind):
    before = fabric.counters("host1")["xmit_packets"]
    pingpong(fabric, f"ibv_{kind}_pingpong -g 0", hosts=("host1", "host1"))
    assert fabric.counters("host1")["xmit_packets"] == before


def test_extended_lids(new_fabric):
    fabric = new_fabric("--extended-lids -e hfi1_ibhdrs", network=True)
    assert describe(fabric, "host2")["port_lid"] == "0"
    for kind in "RC", "UC", "UD":
        fabric.softhfi("trace clear")
        assert "\n 1001 " in run_pair(fabric, f"ib_send_lat -F -c {kind} -x 1 -s 1001 -n 20")
        trace = fabric.trace()
        assert "etype 4,BYPASS" in trace and "etype 2,IB" not in trace
        assert re.search(rf"input_ibhdr: .*\(16B\) .*dlid:0x0*10003 .*{kind}_SEND_ONLY", trace)
    perftest(fabric, "ib_read_bw -R")


def test_tshark_reads_the_packets(new_fabric, tmp_path):
    capture = tmp_path / "rc.pcap"
    fabric = new_fabric(f"--pcap {capture} --erf 21", network=True)
    output = run_pair(fabric, "ibv_rc_pingpong -n 1 -s 2500 -m 1024 -g 0")
    fabric.down()
    first = int(re.search(r"local address: .* PSN (\w+),", output)[1], 16)
    packets = decode(capture, "infiniband.lrh.slid == 3 && infiniband.grh", "infiniband.bth.opcode",
                     "infiniband.bth.psn", "_ws.malformed")
    assert [(int(opcode), int(psn), bad) for opcode, psn, bad in packets if opcode != "17"] == [
        (index, (first + index) % 2**24, "") for index in range(3)]


def test_show_qps_and_a_killed_peer(fabric):
    server, client = start_pair(fabric, "ib_write_bw -F -s 64 -t 1 --run_infinitely")
    row = wait_until(lambda: [row for row in fabric.show("qps", "host2") if row["received"]])[0]
    peer = fabric.show("qps", "host0")[0]
    assert (row["type"], row["state"], row["pid"], row["mtu"]) == ("RC", "RTS", client.pid, 4096)
    assert (row["peer_lid"], row["peer_qpn"]) == (fabric.lid("host0"), peer["qpn"])
    server.kill()
    client.wait_for("Failed status 12:")
    client.kill()
    assert "reason=unknown_qp" in fabric.trace()
    wait_until(lambda: not fabric.show("qps"), "the QPs to go with their owners")

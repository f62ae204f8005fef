# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Flows on the tables of real managers. tests/unit/emu/model/timing has the simpler cases."""
import json
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from harness import wait_until
from management import ask, number_after, opafm_xml, routes, words


def alone(size):
    """Gb/s of one flow: a packet has 24 bytes of headers."""
    return 100 * size / (size + 24)


def simulate(fabric, flows, time="2ms"):
    fabric.softhfi("traffic clear")
    for flow in flows:
        fabric.softhfi(f"traffic add {flow}")
    return json.loads(fabric.softhfi(f"traffic run {time} -j").stdout)


def rates(fabric, flows, time="2ms"):
    return [flow["gbps"] for flow in simulate(fabric, flows, time)["flows"]]


def with_opensm(new_fabric, topology, engine, *more):
    fabric = new_fabric("-t", topology, "--sm", "opensm", "--sm-args",
                        " ".join(["-R", engine, *more]))
    assert f"{engine} tables configured on all switches" in fabric.log("opensm.log")
    return fabric


def test_ftree_carries_every_shift_and_not_a_permutation(new_fabric):
    fabric = with_opensm(new_fabric, "fattree:32,leaf=4,radix=8", "ftree")
    full = alone(2048)
    for shift in range(1, 32):
        assert rates(fabric, [f"shift:{shift} size 2048"], "200us") == pytest.approx(
            [full] * 32, rel=0.01), shift

    # The links of each flow, by the tables as ibroute reads them.
    links = fabric.show("links")
    peers = {(link["node"], link["port"]): link["peer"] for link in links}
    peers |= {(link["peer"], link["peer_port"]): link["node"] for link in links}
    nodes = fabric.show("nodes")
    lids = {node["node"]: node["lid"] for node in nodes}
    tables = {node["node"]: routes(fabric, node["node"]) for node in nodes
              if node["type"] == "switch"}

    def path(flow):
        ports = [(flow["from"], 1)]
        while (node := peers[ports[-1]]) != flow["to"]:
            ports.append((node, tables[node][lids[flow["to"]]]))
        return ports

    flows = simulate(fabric, ["permutation size 2048"], "1ms")["flows"]
    users = Counter(port for flow in flows for port in path(flow))
    for flow in flows:
        assert flow["gbps"] == pytest.approx(full / max(users[port] for port in path(flow)),
                                             rel=0.02), flow
    assert sum(flow["gbps"] for flow in flows) / 32 < 0.85 * full


def ring_flows(level=lambda source, target: 0):
    return [f"host{i} host{(i + 2) % 5} sl {level(f'host{i}', f'host{(i + 2) % 5}')}"
            for i in range(5)]


def assert_deadlock(report):
    assert len(report["deadlock"]) == 5
    assert sum(port["discards"] for port in report["ports"]) > 0


@pytest.mark.parametrize("engine", ["minhop", "updn", "lash", "dfsssp"])
def test_a_ring_under_opensm(new_fabric, tmp_path, engine):
    """lash and dfsssp break the cycle with SLs, which a program learns from the SA."""
    (tmp_path / "opensm.conf").write_text("head_of_queue_lifetime 0x0b\n")
    (tmp_path / "roots").write_text(
        new_fabric("-t torus:5 --sm none").show("nodes", "sw0")[0]["guid"] + "\n")
    fabric = with_opensm(new_fabric, "torus:5", engine, "-Q", f"-F {tmp_path / 'opensm.conf'}",
                         f"-a {tmp_path / 'roots'}")

    def level(source, target):
        record = ask(fabric, f"saquery --src-to-dst {fabric.lid(source)}:{fabric.lid(target)}")
        return int(re.search(r"\bsl\.+(\w+)", record)[1], 16)

    report = simulate(fabric, ring_flows(level), "10ms")
    if engine == "minhop":
        assert_deadlock(report)
    else:
        assert not report["deadlock"] and not any(port["discards"] for port in report["ports"])
        assert all(flow["gbps"] > 20 for flow in report["flows"])


@pytest.mark.parametrize("switches", [3, 5])
def test_opareport_finds_a_credit_loop_where_opafm_routes_deadlock(new_fabric, tmp_path, switches):
    fabric = new_fabric("-t", f"torus:{switches}", "--sm", "opafm", "--sm-config",
                        opafm_xml(tmp_path, {}))
    verdict = fabric.exec("opareport -o validatecreditloops", status=None).stdout
    report = simulate(fabric, ["shift:2"], "10ms")
    if switches == 5:
        assert "Deadlock detected" in verdict
        assert_deadlock(report)
    else:
        assert "deadlock free" in verdict
        assert not report["deadlock"]


def test_opafm_virtual_fabrics_split_a_link(new_fabric, tmp_path):
    def named(name):
        return f"Common/VirtualFabrics/VirtualFabric[Name='{name}']"

    config = opafm_xml(tmp_path, {
        f"{named('Compute')}/Enable": "1", f"{named('Networking')}/Enable": "1",
        f"{named('Default')}/Enable": "0", f"{named('Admin')}/QOS": "1"})
    # Compute has 70%. Networking gets the rest, as high priority needs no share.
    tree = ElementTree.parse(config)
    tree.find(named("Networking")).remove(tree.find(f"{named('Networking')}/Bandwidth"))
    ElementTree.SubElement(tree.find(named("Admin")), "HighPriority").text = "1"
    tree.write(config)
    fabric = new_fabric("--sm", "opafm", "--sm-config", config)
    levels = dict(re.findall(r"Name: (\w+).*?SL: (\d+)", ask(fabric, "opasaquery -o vfinfo"), re.S))
    flows = [f"host0 host3 sl {levels['Compute']} pkey 0x8003",
             f"host2 host3 sl {levels['Networking']} pkey 0x8002"]
    assert rates(fabric, flows) == pytest.approx([0.7 * alone(8192), 0.3 * alone(8192)], abs=3)
    for flow in flows:
        assert rates(fabric, [flow]) == pytest.approx([alone(8192)], rel=0.01)


@pytest.mark.parametrize("control", [False, True])
def test_opafm_congestion_control_frees_a_victim(new_fabric, tmp_path, control):
    fabric = new_fabric("-t", "torus:2,hosts=4", "--sm", "none")
    fabric.softhfi("link down sw0/48")
    config = opafm_xml(tmp_path, {"Common/Sm/CongestionControl/Enable": str(int(control))})
    fabric.start("softhfi", "manager", "opafm", "--sm-config", config)
    wait_until(lambda: "DISCOVERY CYCLE END" in fabric.log("opafm.log") + fabric.log("syslog"))

    def query(kind, node):
        return words(ask(fabric, f"opasmaquery -o {kind} -l {fabric.lid(node)}"))

    flows = ["host0 host7", "host1 host7", "host4 host7", "host5 host7", "host2 host6"]
    if not control:
        assert rates(fabric, flows, "4ms") == pytest.approx(
            [alone(8192) / n for n in (6, 6, 3, 3, 6)], rel=0.02)
        return
    wait_until(lambda: all(" Max CCTI: 127 " in query("hficongcon", f"host{i}") for i in range(8)))
    *contributors, victim = rates(fabric, flows, "20ms")
    assert victim > 0.4 * alone(8192)
    assert max(contributors) / min(contributors) < 1.7
    switch_log, host_log = query("swconglog", "sw1"), query("hficonglog", "host4")
    assert number_after("Log Events", switch_log) and " Marked Ports: 4, " in switch_log
    assert f" SLID: {fabric.lid('host4')} DLID: {fabric.lid('host7')} " in switch_log
    assert number_after("Log Events", host_log) and " Marked SLs: 0, " in host_log
    assert f" Remote LID: {fabric.lid('host7')} " in host_log


def test_opafm_adaptive_routing_uses_both_cables(new_fabric, tmp_path):
    fabric = new_fabric("-t", "torus:2,hosts=4", "--sm", "opafm", "--sm-config",
                        opafm_xml(tmp_path, {"Common/Sm/AdaptiveRouting/Enable": "1"}))
    table = routes(fabric, "sw0")
    first, second = [f"host{i}" for i in range(4, 8) if table[fabric.lid(f"host{i}")] == 47][:2]
    assert rates(fabric, [f"host0 {first}", f"host1 {second}"]) == pytest.approx(
        [alone(8192)] * 2, rel=0.02)

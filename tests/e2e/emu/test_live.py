# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Nodes and cables that change while the fabric runs, as managers and stock tools see them."""
import json
import re

import pytest

from harness import ROOT, Fabric, is_running, wait_until
from management import complaints, dotted, guid, link_states, opafm_xml, routes
from psm_support import crossing, mpicheck
from rdmacm import SERVER, new_port, serve

NEW_LEAF = ROOT / "docs/scenarios/new-leaf.scenario"


@pytest.fixture(scope="module", params=["static", "opensm", "opafm"])
def grown(request):
    with Fabric(f"--sm {request.param}", network=True) as shared:
        shared.manager = request.param
        assert "host0 hfi1_0" in shared.softhfi("-b", NEW_LEAF).stdout
        wait_until(lambda: link_states(shared) == {"Active"})
        yield shared


def known(fabric):
    """What the SA says, so what the manager has learnt; without one, what discovery finds."""
    command = {"static": "ibnetdiscover", "opensm": "saquery NR", "opafm": "opasaquery -o node"}
    return fabric.exec(command[fabric.manager], status=None).stdout


def settle(fabric):
    for ends in "host0 host5", "host5 host0":
        fabric.softhfi(f"wait path {ends} --timeout 100s")
    assert "host5" in fabric.exec("smpquery", "nodedesc", fabric.lid("host5")).stdout


def test_mpi_reaches_the_new_leaf(grown):
    with crossing(grown, packets=10000):
        mpicheck(grown, 6, "--mca pml cm --mca mtl psm2")
    assert grown.counters("host5")["rcv_packets"] > 500
    assert re.search(r"^ *host5-\d+ ", grown.softhfi("trace show -n host5").stdout, re.M)
    assert not complaints(grown, grown.manager)


def test_a_new_description_is_noticed(grown):
    grown.softhfi("set host4 description 'login hfi1_0'")
    grown.softhfi("set leaf description 'rack 9'")
    wait_until(lambda: "login hfi1_0" in (text := known(grown)) and "rack 9" in text)
    assert grown.exec("cat /sys/class/infiniband/hfi1_0/node_desc",
                      host="host4").stdout == "login hfi1_0\n"
    (grown.scratch / "later").write_text("show nodes host4\nshow nodes leaf\n")
    assert "rack 9" in grown.softhfi("-b later").stdout


@pytest.mark.parametrize("node", ["host5", "leaf"])
def test_a_node_returns_after_losing_power(grown, node):
    lid = grown.lid(node)
    grown.softhfi(f"node off {node}")
    assert grown.lid(node) == 0
    assert "switched off" in grown.softhfi("path host5 host0", status=3).stdout
    wait_until(lambda: "host2" in (text := known(grown)) and "host5" not in text)
    grown.softhfi(f"node on {node}")
    settle(grown)
    assert grown.lid(node) == lid


def test_a_new_guid_is_a_new_node(grown):
    old = guid(grown, "host5")[4:]
    grown.softhfi("set host5 guid 0x0011750101abcdef")
    wait_until(lambda: "11750101abcdef" in (text := known(grown)) and old not in text)
    settle(grown)
    assert "0x0011750101abcdef" in grown.exec("ibstat -p", host="host5").stdout


def test_a_removed_leaf_is_forgotten(grown):
    for node in "host4", "leaf", "host5":
        grown.softhfi(f"node remove {node}")
    wait_until(lambda: "host2" in (text := known(grown)) and "host5" not in text)
    status = grown.status()
    assert [status[key] for key in ("hosts", "switches", "links", "planes")] == [4, 2, 6, 1]
    assert len(grown.show("nodes")) == 6


@pytest.mark.parametrize("change", ["off", "remove"])
def test_programs_lose_their_host(new_fabric, change):
    fabric = new_fabric(network=True)
    server = serve(fabric, f"stdbuf -oL rping -s -d -p {(port := new_port())}")
    client = fabric.spawn(f"stdbuf -oL rping -c -d -a {SERVER} -p {port}", host="host2")
    watcher = fabric.spawn("sh", "-c", "while ls /dev/infiniband/umad0; do sleep 0.1; done",
                           host="host2")
    watcher.wait_for("umad0")
    for end in client, server:
        end.wait_for("RDMA_CM_EVENT_ESTABLISHED")
    fabric.softhfi(f"node {change} host2")
    client.wait_for("RDMA_CM_EVENT_DEVICE_REMOVAL")
    server.wait_for("RDMA_CM_EVENT_DISCONNECTED")
    watcher.wait()
    assert "host2" in fabric.exec("true", host="host2", status=1 + (change == "off")).stderr
    assert "host3" in fabric.softhfi(
        "exec --by-rank -- cat /sys/class/infiniband/hfi1_0/node_desc",
        env={"OMPI_COMM_WORLD_RANK": "2", "OMPI_COMM_WORLD_SIZE": "3"}).stdout


def test_static_routes_follow_lids_and_cables(new_fabric):
    fabric = new_fabric()
    for command in "set host3 lid 100", "set sw1 lid 0x201", "link remove sw1/47":
        fabric.softhfi(command)
    wait_until(lambda: routes(fabric, "sw0") == {1: 1, 2: 2, 3: 48, 5: 0, 100: 48, 0x201: 48})
    assert dotted(fabric.exec("smpquery portinfo 100 1").stdout)["Lid"] == "100"
    assert "Base lid: 100" in fabric.exec("ibstat", host="host3").stdout
    fabric.softhfi("node remove host2")
    fabric.softhfi("link add sw0/47 sw1/1")
    assert "host2" not in fabric.softhfi("topo convert live").stdout
    assert "host3" in fabric.exec("smpquery -D nodedesc 0,1,47,2").stdout


def test_a_picture_marks_the_right_cable_after_a_removal(new_fabric):
    def picture(fabric):
        fabric.softhfi("set host3 width 2x")
        return fabric.softhfi("topo draw live -f dot").stdout

    fabric = new_fabric()
    fabric.softhfi("node remove host0")
    fabric.softhfi("topo convert live smaller")
    assert picture(fabric) == picture(new_fabric("-t", fabric.scratch / "smaller"))
    assert "width 2x" in picture(fabric)


def test_a_guest_is_its_drivers_to_change(new_fabric):
    fabric = new_fabric("--guest host1,boot=no")
    for command in "node off host1", "node remove host1", "set host1 lid 9", "set host1 guid 0x9":
        assert "is a guest" in fabric.softhfi(command, status=2).stderr


def test_path_names_an_absent_adapter(new_fabric):
    fabric = new_fabric()
    fabric.softhfi("set host3 present no")
    for command in "node off host3", "node on host3":
        fabric.softhfi(command)
    assert "driver is not loaded" in fabric.softhfi("path host0 host3", status=3).stdout


@pytest.mark.parametrize("command, status, message", [
    ("node add host host1", 1, "already"),
    ("node add switch 'a b'", 1, "letters"),
    ("node add switch big ports 255", 1, "254"),
    ("node add host h ports 0", 1, "1 to 4 ports"),
    ("node add router r", 1, "host or a switch"),
    ("node add host h port 2", 1, "ports N"),
    ("node remove nobody", 1, "no node"),
    ("link add sw0/9 sw0/9", 1, "two ports"),
    ("link add sw0/0 sw1/9", 1, "takes no cable"),
    ("link add sw0/9 host1", 2, "cabled to sw0/2"),
    ("link remove sw0/9", 2, "no cable"),
    ("set host1 guid 0x0011750102000001", 1, "sw0 has that GUID"),
    ("set host1 guid 17", 1, "hexadecimal"),
    ("set host1 lid 1", 2, "belongs to host0/1"),
    ("set host1 lid 0xc000", 1, "49151"),
    ("set host1 description " + "x" * 65, 1, "65 bytes"),
    ("manager restart", 2, "--sm opafm"),
])
def test_a_refusal_changes_nothing(fabric, command, status, message):
    before = fabric.softhfi("topo convert live").stdout
    assert message in fabric.softhfi(command, status=status).stderr
    assert fabric.softhfi("topo convert live").stdout == before


def test_opensm_restarts_with_another_configuration(new_fabric):
    fabric = new_fabric("--sm opensm")
    first, lid = fabric.status()["manager_pid"], fabric.lid("host3")
    assert "manager runs on" in fabric.softhfi("node remove host0", status=2).stderr
    (fabric.scratch / "new.conf").write_text("sm_priority 7\n")
    (fabric.scratch / "steps").write_text("manager restart --sm-config new.conf\nexec -- sminfo\n")
    assert "priority 7 state 3" in fabric.softhfi("-b steps").stdout
    assert not is_running(first) and fabric.lid("host3") == lid
    fabric.softhfi("manager restart --sm-config missing", status=1)
    assert "nonsense" in fabric.softhfi("manager restart --sm-args=--nonsense", status=2).stderr
    fabric.softhfi("manager restart --sm-args ''")
    assert "priority 7 state 3" in fabric.exec("sminfo").stdout
    fabric.softhfi("set host3 lid 77")
    fabric.softhfi("manager restart --sm-config ''")
    assert "priority 0 state 3" in fabric.exec("sminfo").stdout
    assert "host3" in fabric.exec("smpquery", "nodedesc", fabric.lid("host3")).stdout


def test_opafm_restarts_with_another_configuration(new_fabric):
    fabric = new_fabric("--sm opafm")
    config = opafm_xml(fabric.scratch, {"Common/Shared/Priority": "9"})
    fabric.softhfi("manager", "restart", "--sm-config", config)
    assert re.search(r"Priority: +9", fabric.exec("opasaquery -o sminfo").stdout)
    assert json.loads(fabric.softhfi("path host0 host3 -j").stdout)["arrives"]

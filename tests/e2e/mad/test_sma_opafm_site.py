# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""opafm with a site's configurations, and on other fabrics."""
import re

from harness import softhfi, wait_until
from management import (SHIPPED_OPAFM_XML, ask, complaints, guid, link_states, manager_log,
                        number_after, opafm_xml, words)


def test_pair(new_fabric):
    fabric = new_fabric("-t pair --sm opafm")
    info = words(ask(fabric, "opafabricinfo", host="host1"))
    assert " Number of HFIs: 2 Number of Switches: 0 Number of Links: 1 " in info
    assert link_states(fabric) == {"Active"} and not complaints(fabric, "opafm")


def test_thousand_hosts(new_fabric):
    fabric = new_fabric("-t fattree:1000 --sm opafm")
    assert link_states(fabric) == {"Active"}
    lids = ask(fabric, "opasaquery -o lid", host="host999").split()
    assert sorted(int(lid, 16) for lid in lids) == sorted(n["lid"] for n in fabric.show("nodes"))
    assert "No Records" in ask(fabric, "opasaquery -o quarantine", host="host999")
    assert not complaints(fabric, "opafm")


def test_shipped_configuration(new_fabric):
    fabric = new_fabric("--sm", "opafm", "--sm-config", SHIPPED_OPAFM_XML, network=True)
    assert link_states(fabric) == {"Active"} and not complaints(fabric, "opafm")
    wait_until(lambda: "DISCOVERY CYCLE END" in manager_log(fabric, "opafm"))
    port = words(ask(fabric, "opasmaquery", "-o", "portinfo", "-l", fabric.lid("sw0"), "-m", 2))
    assert " StallCnt/VL: 7 " in port and " HOQLife VL[00,07]: 0x0b " in port
    assert "0xff12401b80010000" in ask(fabric, "opasaquery -o mcmember")

    fabric.spawn("mckey -m 239.1.1.1 -b 127.77.0.2", host="host1")
    fabric.spawn("mckey -m 239.1.1.1 -b 127.77.0.3", host="host2")
    sw0 = fabric.lid("sw0")
    query = f"opasmaquery -o mcfdb -l {sw0}"
    wait_until(lambda: "PortMask 0x0000800000000004" in ask(fabric, query),
               "a group that joins ports 2 and 47")
    assert re.search(r"^0xc\w{3} +x +x", ask(fabric, f"ibroute -M {sw0}"), re.MULTILINE)


def virtual_fabric(name):
    return f"Common/VirtualFabrics/VirtualFabric[Name='{name}']"


def test_qos_lmc_adaptive_routing_and_congestion_control(new_fabric, tmp_path):
    config = opafm_xml(tmp_path, {
        f"{virtual_fabric('Networking')}/Enable": "1", f"{virtual_fabric('Compute')}/Enable": "1",
        "Common/Sm/Lmc": "2", "Common/Sm/AdaptiveRouting/Enable": "1",
        "Common/Sm/CongestionControl/Enable": "1"})
    fabric = new_fabric("--sm", "opafm", "--sm-config", config)
    host1, host2, sw0 = map(fabric.lid, ["host1", "host2", "sw0"])

    def query(kind, lid):
        return words(ask(fabric, f"opasmaquery -o {kind} -l {lid}"))

    assert " host1 hfi1_0 " == query("nodedesc", host1 + 3)
    assert " LMC: 2 " in query("portinfo", host1)
    assert {"0x8002", "0x8003"} < set(query("pkey", host1).split())
    assert " SC: 00 01 02 15 " in query("slsc", host1)
    assert " 00:10240 01:10240 02:10240 03: 0 " in query("portinfo", host1)
    assert " AdaptiveRouting: Enable: 1 " in query("swinfo", sw0)
    assert re.search(r"\b47\b.*\b48\b", query("portgroup", sw0))
    assert f"{host2:#010x}" in query("portgroupfdb", sw0)
    wait_until(lambda: " Max CCTI: 127 " in query("hficongcon", host1), "congestion settings")
    assert " CCT Increase: 5 CCT Timer: 10 " in query("hficongset", host1)
    assert " Threshold: 8 " in query("swcongset", sw0)
    assert not complaints(fabric, "opafm")


def test_host_that_may_not_manage_reaches_the_sa_but_no_remote_agent(new_fabric):
    fabric = new_fabric("--sm none")
    fabric.softhfi("set host3 mgmt_allowed no")
    fabric.start("softhfi manager opafm")
    wait_until(lambda: fabric.exec("opasaquery -o lid", host="host3",
                                   status=None).stdout.count("0x") == 6)
    assert "Mgmt: False" in ask(fabric, "opainfo")
    assert "0xffff" not in ask(fabric, "opasmaquery -o pkey")
    target = ["opasmaquery", "-l", fabric.lid("host2")]
    assert "NodeGuid" not in fabric.exec(*target, host="host3", status=None).stdout
    assert "NodeGuid" in ask(fabric, *target, host="host1")


def test_predefined_topology_quarantines_a_stranger(new_fabric, tmp_path):
    expected = softhfi("topo convert -f xml star:4").stdout
    (tmp_path / "design.xml").write_text(expected.replace("11750101000003", "117501010000ee"))
    config = opafm_xml(tmp_path, {
        "Fm/Sm/PreDefinedTopology/Enable": "1",
        "Fm/Sm/PreDefinedTopology/TopologyFilename": str(tmp_path / "design.xml"),
        "Common/Sm/PreDefinedTopology/FieldEnforcement/NodeGUID": "Enabled"})
    fabric = new_fabric("-t", "star:4", "--sm", "opafm", "--sm-config", config)
    assert guid(fabric, "host2") in ask(fabric, "opasaquery -o quarantine")
    assert [link["node"] for link in fabric.show("links") if link["state"] != "Active"] == ["host2"]
    port = ask(fabric, "opaportinfo", "-l", fabric.lid("sw0"), "-m", 3)
    assert "Quarantined" in port
    assert number_after("Number of HFIs", ask(fabric, "opafabricinfo")) == 3

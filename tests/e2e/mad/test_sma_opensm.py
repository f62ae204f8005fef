# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""infiniband-diags on the default fabric under opensm, and what opensm's settings really stop."""
import re

import pytest

from harness import Fabric, wait_until
from management import ask, complaints, dotted, guid, link_states, number_after, routes, words


@pytest.fixture(scope="module")
def fabric():
    with Fabric("--sm opensm") as shared:
        yield shared


def test_subnet_is_up_without_complaint(fabric):
    wait_until(lambda: "SUBNET UP" in fabric.log("opensm.log"))
    assert not complaints(fabric, "opensm")
    assert link_states(fabric) == {"Active"}


def test_ibnetdiscover_and_iblinkinfo(fabric):
    lid = fabric.lid("sw1")
    found = words(ask(fabric, "ibnetdiscover"))
    assert f'"S-{guid(fabric, "sw1")[2:]}"[48] # "sw1" lid {lid} 4xEDR' in found
    links = ask(fabric, "iblinkinfo -l")
    assert len(re.findall(r"4X +25.78125 Gbps Active/  LinkUp", links)) == 12
    assert links.count("Down/ Polling") == 2 * 44


def test_smpquery_and_smpdump(fabric):
    host1, sw0 = fabric.lid("host1"), fabric.lid("sw0")
    node = dotted(ask(fabric, "smpquery -D nodeinfo 0,1,48"))
    assert (node["Guid"], node["NumPorts"], node["LocalPort"]) == (guid(fabric, "sw0"), "48", "48")
    port = dotted(ask(fabric, "smpquery", "-x", "portinfo", host1))
    assert (port["Lid"], port["SMLid"]) == (str(host1), str(fabric.lid("host0")))
    assert (port["LinkSpeedExtActive"], port["SubnetTimeout"]) == ("25.78125 Gbps", "18")
    assert dotted(ask(fabric, f"smpquery portinfo {sw0} 2"))["PartEnforceInb"] == "1"
    assert dotted(ask(fabric, f"smpquery switchinfo {sw0}"))["LinearFdbTop"] == "6"
    assert {"0xffff", "0x7fff", "0x8001"} < set(ask(fabric, f"smpquery pkeys {host1}").split())
    assert ask(fabric, f"smpquery -c nodedesc {sw0} 0,2").endswith("host1 hfi1_0\n")
    guids = "".join(ask(fabric, f"smpdump {host1} 0x14").split()[:8])
    assert guids == guid(fabric, "host1")[2:] + "0" * 16


def test_unsupported_attribute_gets_its_status(fabric):
    assert "SMP status: 0x800c" in fabric.exec("smpdump -D 0,1 0x1a", status=None).stdout


def test_routing_tools(fabric):
    host1, host2 = fabric.lid("host1"), fabric.lid("host2")
    table = routes(fabric, "sw0")
    assert (table[host1], table[fabric.lid("sw0")], len(table)) == (2, 0, 6)
    assert ask(fabric, "dump_fts").count("6 valid lids dumped") == 2
    hops = re.findall(r'^\[(\d+)\] -> .*"(\w+)', ask(fabric, "ibtracert", host1, host2), re.M)
    assert hops == [("1", "sw0"), (str(table[host2]), "sw1"), ("1", "host2")]


def test_sminfo_ibaddr_and_ibportstate(fabric):
    manager = int(guid(fabric, "host0"), 16)
    assert re.search(rf"sm guid {manager:#x},.* SMINFO_MASTER", ask(fabric, "sminfo"))
    lid = fabric.lid("host1")
    assert ask(fabric, "ibaddr", lid).split() == [
        "GID", "fe80::11:7501:100:2", "LID", "start", hex(lid), "end", hex(lid)]
    near, far = ask(fabric, "ibportstate", fabric.lid("sw0"), 2).split("Peer PortInfo")
    assert (dotted(near)["LinkState"], dotted(far)["Lid"]) == ("Active", str(lid))


def test_ibping_and_ibsysstat(fabric):
    def reaches(command, answer):
        wait_until(lambda: answer in fabric.exec(command, host="host3", status=None).stdout,
                   command)

    lid = fabric.lid("host1")
    with fabric.spawn("ibping -S", host="host1"), fabric.spawn("ibsysstat -S", host="host1"):
        reaches(f"ibping -t 100 -f -c 5 {lid}", "5 packets transmitted, 5 received")
        reaches(f"ibsysstat -t 100 {lid} ping", "sysstat ping succeeded")
        reaches(f"ibsysstat -t 100 {lid} cpu", "cpu 0: model")
    reaches(f"ibping -t 100 -f -c 1 {fabric.lid('host0')}", "1 packets transmitted, 0 received")
    assert "SMINFO_MASTER" in ask(fabric, "sminfo")


def test_traffic_moves_the_counters_alike_everywhere(fabric):
    """A MAD of 256 bytes is 72 words on the wire, with its LRH, BTH, DETH and ICRC."""
    sw0, host1 = fabric.lid("sw0"), fabric.lid("host1")
    ask(fabric, f"perfquery -x -R {sw0} 2")
    for _ in range(3):
        ask(fabric, f"smpquery nodeinfo {host1}")
    port = dotted(ask(fabric, f"perfquery -x {sw0} 2"))
    assert (port["PortXmitPkts"], port["PortUnicastRcvPkts"]) == ("3", "3")
    assert port["PortXmitData"] == "216"
    assert dotted(ask(fabric, f"perfquery {sw0} 2"))["PortRcvData"] == "216"
    status = ask(fabric, f"opapmaquery -l {sw0} -m 2 -w 0x8000")
    assert number_after("Xmit Data", status) == 108
    assert number_after("Xmit Pkts", status.split("VL Number")[1]) == 3

    received = dotted(ask(fabric, f"perfquery -x {host1}"))["PortRcvData"]
    assert ask(fabric, "cat /sys/class/infiniband/hfi1_0/ports/1/counters/port_rcv_data",
               host="host1") == f"{received}\n"


def test_ibqueryerrors_finds_and_clears(fabric):
    fabric.softhfi("set sw1/48 symbol_errors 70000")
    all_ports = dotted(ask(fabric, "perfquery", "-a", fabric.lid("sw1")))
    assert all_ports["SymbolErrorCounter"] == "65535"
    found = fabric.exec("ibqueryerrors -k", host="host3", status=1).stdout
    assert re.search(r"port 48: \[SymbolErrorCounter == 70000", found)
    assert "0 bad nodes found" in ask(fabric, "ibqueryerrors")


def test_intel_tools_under_opensm(fabric):
    host3, sw0 = fabric.lid("host3"), fabric.lid("sw0")
    assert f" LID: {host3:#010x}-{host3:#010x} " in words(ask(fabric, "opainfo"))
    port = words(ask(fabric, f"opasmaquery -o portinfo -l {sw0} -m 47"))
    assert f" NeighborNodeGuid: {guid(fabric, 'sw1')} " in port and " PortState: Active " in port
    assert f" LID {host3:#010x} -> Port {routes(fabric, 'sw0')[host3]} " in words(
        ask(fabric, f"opasmaquery -o linfdb -l {sw0}"))


def opensm_with(new_fabric, option, path, text, arguments=""):
    path.write_text(text)
    if option == "--sm-config":
        return new_fabric("--sm", "opensm", option, path)
    return new_fabric("--sm", "opensm", "--sm-args", f"{arguments} {option} {path}")


def fails(fabric, command, host):
    return fabric.exec(command, host=host, status=None).returncode != 0


def test_wrong_mkey_is_refused_counted_and_reported(new_fabric, tmp_path):
    fabric = opensm_with(new_fabric, "--sm-config", tmp_path / "opensm.conf",
                         "m_key 0x1234\nm_key_protection_level 2\nm_key_lease_period 600\n")
    lid = fabric.lid("host1")
    assert fails(fabric, f"smpquery -t 50 -y 0x4321 nodeinfo {lid}", "host3")
    port = dotted(ask(fabric, f"smpquery -y 0x1234 -K portinfo {lid}"))
    assert (port["Mkey"], port["ProtectBits"]) == ("0x0000000000001234", "2")
    assert int(port["MkeyViolations"]) == fabric.trace().count("bad_mkey") > 0
    wait_until(lambda: re.search(rf"num:256 .* from LID:{lid} ", fabric.log("opensm.log")),
               "trap 256")


def test_two_limited_members_cannot_talk(new_fabric, tmp_path):
    fabric = opensm_with(new_fabric, "-P", tmp_path / "partitions",
                         "Default=0x7fff:ALL=limited,SELF=full;\n")
    assert "0xffff" not in ask(fabric, "smpquery -D pkeys 0")
    assert "NodeRecord" in ask(fabric, "saquery")
    assert fails(fabric, f"perfquery -t 50 {fabric.lid('host2')} 1", "host3")
    refusals = dotted(ask(fabric, "perfquery", fabric.lid("sw1"), 1, host="host0"))
    assert int(refusals["PortXmitConstraintErrors"]) > 0


def test_wrong_forwarding_entry_stops_packets(fabric, new_fabric, tmp_path):
    tables = ask(fabric, "dump_fts")
    wrong = re.sub(r"^(0x\w+) 002(.*host1 hfi1_0)", r"\1 001\2", tables, flags=re.M)
    broken = opensm_with(new_fabric, "-U", tmp_path / "tables", wrong, "-R file")
    assert fails(broken, f"smpquery -t 50 nodeinfo {broken.lid('host1')}", "host3")
    assert "host1" in ask(broken, "smpquery -D nodedesc 0,1,47,2")
    assert broken.counters("host0")["rcv_errors"] == broken.trace().count("wrong_dlid") > 0


def test_strict_answers_what_hfi1_answers(new_fabric):
    fabric = new_fabric("--strict")
    assert dotted(ask(fabric, "smpquery -D nodeinfo 0"))["Guid"] == guid(fabric, "host3")
    assert fails(fabric, "smpquery -D portinfo 0", "host3")
    assert fails(fabric, "perfquery -R 2 1", "host3")
    assert dotted(ask(fabric, "perfquery 2 1"))["PortRcvPkts"] == "0"
    flits = int(dotted(ask(fabric, "perfquery -x 2 1"))["PortRcvData"])
    assert flits == fabric.counters("host1")["rcv_data"] // 8 > 0
    assert " PortState: Active " in words(ask(fabric, "opasmaquery -o portinfo -l 2"))

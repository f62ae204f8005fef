# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Intel's tools on the default fabric under opafm, run from another host than the manager's."""
import re
import subprocess
from xml.etree import ElementTree

import pytest

from harness import Fabric, wait_until
from management import (ask, complaints, dotted, guid, link_states, number_after, words)

NODES = ["host0", "host1", "host2", "host3", "sw0", "sw1"]
UNUSED = " 15" * 31
CYCLE = "00 01 02 03 04 05 06 07 00 01 02 03 04 05 06 15"


@pytest.fixture(scope="module")
def fabric():
    with Fabric("--sm opafm") as shared:
        shared.lids = {node: shared.lid(node) for node in NODES}
        shared.guids = {f"{node}_guid": guid(shared, node) for node in NODES}
        yield shared


def says(fabric, command, *phrases):
    names = {**fabric.lids, **fabric.guids}
    text = words(ask(fabric, command.format(**names)))
    for phrase in phrases:
        assert f" {phrase.format(**names)} " in text


def test_fabric_is_active_without_complaint(fabric):
    assert link_states(fabric) == {"Active"}
    says(fabric, "opasaquery -o quarantine", "No Records Returned")
    assert not complaints(fabric, "opafm")


SMA_QUERIES = {
    "bfrctrl": ("-l {host1}", "Global Shared(AU): 1874", "VL 0 : D: 198, S: 1874", "VL 1 : D: 0,"),
    "cableinfo": ("-l {sw0} -m 47", "QSFP Copper, 1m softhfi P/N EMULATED-1M"),
    "conginfo": ("-l {host1}", "Control Table Capacity: 31 Congestion Log Size: 96"),
    "desc": ("-l {sw0}", "sw0"),
    "hficongcon": ("-l {host1}", "Max CCTI: 0"),
    "hficonglog": ("-l {host1}", "LogType: HFI", "Log Events: 0"),
    "hficongset": ("-l {host1}", "Congestion Control Type: SL Based"),
    "ibnodeinfo": ("-l {host1}", "Type: FI Ports: 1", "NodeGuid: {host1_guid}", "BaseVersion: 128"),
    "ledinfo": ("-l {sw0} -m 1", "LedInfo: 0"),
    "linfdb": ("-l {sw0}", "LID {host1:#010x} -> Port 2", "LID {sw0:#010x} -> Port 0"),
    "node": ("-l {host1}", "PartitionCap: 16", "VendorID: 0x1175 DeviceId: 0x24f0"),
    "nodeaggr": ("-l {host2}", "PortGuid: {host2_guid}", "host2 hfi1_0"),
    "nodedesc": ("-l {sw0} 2", "host1 hfi1_0"),  # by LID, and then by a directed hop
    "nodeinfo": ("1 47", "Type: SW Ports: 48 PortNum: 47", "NodeGuid: {sw0_guid}"),
    "pkey": ("-l {host1}", "0- 7: 0x8001 0x7fff 0xffff 0x0000"),
    "portinfo": ("-l {sw0} -m 2", "PortState: Active", "BaseLID: {host1:#010x}",
                 "NeighborNodeGuid: {host1_guid} NeighborPortNum: 1", "NeighborNodeType: HFI",
                 "LinkWidthDnGrd ActTx: 4 Rx: 4 En: 3,4", "LinkSpeed Act: 25Gb",
                 "P_Key Enforcement: In: On Out: On", "00:10240 01: 0", "15: 2048",
                 "OverallBufferSpace: 0x0880"),
    "pstateinfo": ("-l {sw0}", "Port 47: PortState: Active PhysState: LinkUp",
                   "Port 5: PortState: Down PhysState: Offline "
                   "OfflineDisabledReason: No Loc Media"),
    "scsc": ("-l {sw0} -m 1,47", "1 , 47 |SC':00 01 02 03"),
    "scsl": ("-l {host1}", "SL: 00" + UNUSED),
    "scvlnt": ("-l {host1}", "VLNT: " + CYCLE),
    "scvlr": ("-l {sw0} -m 2", "VLR: 00" + UNUSED),
    "scvlt": ("-l {sw0} -m 47", "Port 47 | VLT: " + CYCLE),
    "slsc": ("-l {host1}", "SC: 00" + UNUSED),
    "sminfo": ("-l {host0}", "PortGuid: {host0_guid} State: Master"),
    "swaggr": ("-l {sw1}", "NodeGuid: {sw1_guid}", "LinearFDBTop: 0x00000006"),
    "swconglog": ("-l {sw0}", "LogType: Switch"),
    "swcongset": ("-l {sw0}", "Control Map: 0x4"),
    "swinfo": ("-l {sw0}", "LinearFDBCap: 49152", "PartEnfCap: 32 PortStateChange: 0"),
    "swportcong": ("-l {sw0}", "Port 0: Valid: No,"),
    "vlarb": ("-l {host1}", "Low Priority Indx VL Weight 0 0 160"),
}
NEED_MORE_CONFIGURATION = {"mcfdb", "portgroup", "portgroupfdb"}  # see test_sma_opafm_site.py


def output_types(fabric, tool):
    text = fabric.exec(tool, "--help", status=None).stderr
    return set(re.findall(r"^ {9}([a-z]+) *: ", text, re.MULTILINE))


def test_every_output_type_is_tried(fabric):
    assert output_types(fabric, "opasmaquery") == {*SMA_QUERIES, *NEED_MORE_CONFIGURATION}


@pytest.mark.parametrize("kind", SMA_QUERIES)
def test_opasmaquery(fabric, kind):
    target, *phrases = SMA_QUERIES[kind]
    says(fabric, f"opasmaquery -o {kind} {target}", *phrases)


def test_both_ends_see_the_same_cable(fabric):
    def serial(node, port):
        text = ask(fabric, f"opasmaquery -o cableinfo -l {fabric.lids[node]} -m {port}")
        return re.search(r"S/N (\w+)", text)[1]

    assert serial("sw0", 47) == serial("sw1", 47) != serial("sw1", 48)


def test_opapmaquery(fabric):
    """On a port without a cable, where only this test moves the counters."""
    tried = set()

    def query(kind, options, *phrases):
        tried.add(kind)
        says(fabric, f"opapmaquery -l {{sw0}} -o {kind} {options}", *phrases)

    for counter, value in [("xmit_data", 8000), ("rcv_packets", 12), ("link_downed", 5),
                           ("rcv_errors", 7), ("xmit_discards", 9), ("uncorrectable_errors", 300)]:
        fabric.softhfi("set", "sw0/5", counter, value)
    query("classportinfo", "", "BaseVersion: 128 ClassVersion: 128 RespTime: 1 s")
    query("getportstatus", "-m 5", "Port Number 5", "Xmit Data 0 MB (1000 Flits)", "Rcv Pkts 12",
          "Link Qual Indicator 0", "Uncorrectable Errors 255 Link Downed 5 Rcv Errors 7")
    query("getdatacounters", "-n 0x60", "Port Number 5 Xmit Data 0 MB (1000 Flits)",
          "Error Counter Summary 276 Port Number 6")
    query("geterrorcounters", "-n 0x20", "Link Downed 5", "Xmit Discards 9")
    query("clearportstatus", "-n 0x20 -e 0x40", "Counter Sel Mask 0x00000040: LD")
    query("geterrorcounters", "-n 0x20", "Link Downed 0 Rcv Errors 7")
    assert tried | {"geterrorinfo", "clearerrorinfo"} == output_types(fabric, "opapmaquery")


def test_opapmaquery_error_info(new_fabric):
    """Without opafm, whose PM would read and clear it first."""
    static = new_fabric()

    def query(kind):
        return words(ask(static, f"opapmaquery -l {static.lid('sw1')} -o {kind} -n 0x2"))

    static.exec("smpquery -t 10 nodeinfo 99", host="host2", status=None)  # which nobody has
    assert " BadDLIDRange (0) DLID: 0x0000000063 SLID: 0x0000000003 " in query("geterrorinfo")
    assert " Error Select Mask 0xffffffff " in query("clearerrorinfo")
    assert " Rcv Sw Rel Info N/A " in query("geterrorinfo")


def test_opainfo_and_opaportinfo(fabric):
    says(fabric, "opainfo", "PortState: Active", "LinkSpeed Act: 25Gb", "LinkWidth Act: 4",
         "LID: {host3:#010x}-{host3:#010x} SM LID: {host0:#010x}", "Link Quality: 5 (Excellent)")
    says(fabric, "opaportinfo -l {sw0} -m 48", "NeighborNodeType: Switch",
         "NeighborNodeGuid: {sw1_guid} NeighborPortNum: 48")


def test_opaportconfig_lights_the_led(fabric):
    ask(fabric, f"opaportconfig -l {fabric.lids['sw1']} -m 47 ledon")
    says(fabric, "opaportinfo -l {sw1} -m 47", "LedEnabled: On")
    says(fabric, "opaportinfo -l {sw1} -m 48", "LedEnabled: Off")


def test_opasaquery_and_opafabricinfo(fabric):
    listed = {int(lid, 16) for lid in ask(fabric, "opasaquery -o lid").split()}
    assert listed == set(fabric.lids.values())
    says(fabric, "opasaquery -o link", "LID: {sw0:#010x} -> {sw1:#010x} Port: 47 -> 47")
    says(fabric, "opasaquery -o path -l {host1}",
         "SLID: {host3:#06x} DLID: {host1:#06x} Reversible: Y PKey: 0x8001 "
         "SL: 0 Mtu: 10240 Rate: 100g")
    says(fabric, "opafabricinfo", "SM: host0 hfi1_0 Guid: {host0_guid} State: Master",
         "Number of HFIs: 4 Number of Switches: 2 Number of Links: 6",
         "Number of Degraded Links: 0")


def test_opareport_links_and_routes(fabric):
    says(fabric, "opareport -o links", "6 Links in Fabric:",
         "100g {host2_guid} 1 FI host2 hfi1_0 <-> {sw1_guid} 1 SW sw1",
         "100g {sw0_guid} 48 SW sw0 <-> {sw1_guid} 48 SW sw1")
    table = ask(fabric, f"opasmaquery -o linfdb -l {fabric.lids['sw0']}")
    port = number_after(f"{fabric.lids['host2']:#010x} -> Port", table)
    says(fabric, "opareport -o route -S 'node:host0 hfi1_0' -D 'node:host2 hfi1_0'",
         f"100g {{sw0_guid}} {port} SW sw0 -> {{sw1_guid}} {port} SW sw1", "3 Links Traversed")
    for source in ["", "-m"]:  # the SA's tables, and the switches' own
        says(fabric, f"opareport {source} -o validateroutes", "30 Analyzed Routes 0 Incomplete")


def test_opareport_snapshot(fabric):
    snapshot = ElementTree.fromstring(ask(fabric, "opareport -q -o snapshot"))
    lids = {node.findtext("NodeDesc").split()[0]: int(node.findtext("PortInfo/EndPortLID"), 16)
            for node in snapshot.iter("Node")}
    assert lids == fabric.lids
    assert len(snapshot.findall("Links/Link")) == 6


def test_errors_reach_the_pm_and_the_reports(fabric):
    says(fabric, "opapaquery -o imageInfo", "Num SWs: 2 Links: 6 SMs: 1", "Num NoResp Nodes: 0")
    says(fabric, "opareport -M -o errors", "6 of 6 Links Checked, 0 Errors found")
    fabric.softhfi("set sw1/47 rcv_errors 42")
    says(fabric, "opareport -M -o errors", "RcvErrors: 42 Exceeds Threshold: 1", "1 Errors found")
    wait_until(lambda: "RcvErrors: 42" in ask(fabric, "opareport -o errors"), "the PM to see it")
    says(fabric, "opapaquery -o portCounters -l {sw1} -P 47", "Rcv Errors 42")

    header, *rows = [line.split(";") for line in ask(fabric, "opaextracterror").splitlines()]
    errors = {(row[0], row[2]): row[header.index("RcvErrors")] for row in rows}
    assert {port: count for port, count in errors.items() if count != "0"} == {("sw1", "47"): "42"}


def test_opaextract_tools(fabric):
    says(fabric, "opaextractlids", "{sw1_guid};0;SW;sw1;{sw1:#06x}")
    header, *rows = [line.split(";") for line in ask(fabric, "opaextractperf").splitlines()]
    manager = dict(zip(header, next(row for row in rows if row[0] == "host0 hfi1_0")))
    assert (len(rows), manager["LinkSpeedActive"]) == (14, "25Gb")
    assert int(manager["XmitPkts"]) <= fabric.counters("host0")["xmit_packets"]
    assert manager["LinkQualityIndicator"] == "5"


def test_opalinkanalysis_and_opa2rm(fabric):
    design = ask(fabric, "opareport -q -o topology")
    (fabric.scratch / "right.xml").write_text(design)
    (fabric.scratch / "wrong.xml").write_text(design.replace("<PortNum>48<", "<PortNum>46<", 1))
    verify = "env FF_RESULT_DIR=. opalinkanalysis -T {} verifylinks"
    says(fabric, verify.format("right.xml"), "Total of 0 Incorrect Links found")
    wrong = fabric.exec(verify.format("wrong.xml"), host="host3", status=None).stdout
    assert "Total of 0 Incorrect" not in wrong and " 46 " in wrong
    says(fabric, "opa2rm -o slurmfull right.xml", "SwitchName=sw0 Nodes=host[0-1]",
         "SwitchName=sw1 Nodes=host[2-3]")


def test_opatop(fabric):
    terminal = ["script", "-qfc", "opatop", "/dev/null"]
    top = fabric.spawn(*terminal, host="host3", stdin=subprocess.PIPE, env={"TERM": "vt100"})
    top.wait_for(r"SW: +2 Ports: SW: +10 +HFI: +4 +Link: +6")
    top.wait_for(r"Name: host0 hfi1_0")
    top.kill()


def test_infiniband_diags_under_opafm(fabric):
    port = dotted(ask(fabric, "smpquery", "portinfo", fabric.lids["host1"]))
    assert (port["Lid"], port["LinkState"]) == (str(fabric.lids["host1"]), "Active")
    assert port["NeighborMTU"] == "4096"
    assert ask(fabric, "ibnetdiscover").count("4xEDR") == 12
    fabric.softhfi("set sw1/9 link_downed 3")
    assert dotted(ask(fabric, "perfquery", fabric.lids["sw1"], 9))["LinkDownedCounter"] == "3"
    says(fabric, "ibtracert {host1} {host2}", '[1] -> ca port {{{host2_guid}}}[1]')

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Packet captures, as tshark decodes them."""
import re
import signal

import pytest

from harness import run, softhfi
from pairs import run_pair
from rdmacm import SERVER, serve
from tracing import SMP

OPA_SMP = "opasmaquery -o nodeinfo 1 47 1"


def decode(path, *fields):
    """Those fields of each packet, none of which may be malformed."""
    text = run("tshark", "-r", path, "-T", "fields", *(f"-e{field}" for field in fields),
               "-e_ws.malformed", "-e_ws.expert.message").stdout
    # Wireshark takes the bytes of CableInfo for a string.
    text = re.sub(r"(Aggregate\)\t\t)(Trailing stray characters,?)+", r"\1", text)
    # It also expects no attribute modifier in ErrorInfo, where opafm puts a count of blocks.
    text = re.sub(r"(\(ErrorInfo\)\t\t)Attribute Modifier is unexpectedly Non-zero", r"\1", text)
    rows = [line.split("\t") for line in text.splitlines()]
    assert not [row for row in rows if row[-2] or row[-1]]
    return [tuple(row[:-2]) for row in rows]


def test_run_pcap_has_each_packet_once(tmp_path):
    softhfi("run", "--pcap", "a.pcap", "--", "sh", "-ec", f"{OPA_SMP}; {SMP}; perfquery 3",
            cwd=tmp_path)
    packets = decode(tmp_path / "a.pcap", "erf.types.type", "_ws.col.Protocol", "_ws.col.Info")
    assert {packet[0] for packet in packets} == {"28"}
    opa = [info.split()[-1] for _, protocol, info in packets if protocol == "Omni-Path"]
    assert opa == 3 * ["SubnGet(NodeInfo)"] + 3 * ["SubnGetResp(NodeInfo)"]
    assert sum("PortCounters)" in packet[2] for packet in packets) == 2


def test_a_managers_sweep_decodes(tmp_path):
    softhfi("run", "--sm", "opafm", "-n", "host3", "--pcap", "a.pcap", "--", "sh", "-ec",
            "opasaquery -o node; opapmaquery -o getportstatus -l 3 -m 1", cwd=tmp_path)
    text = "\n".join(info for info, in decode(tmp_path / "a.pcap", "_ws.col.Info"))
    for part in ("SubnSet(PortInfo)", "SubnAdmGetTable", "PortStatus"):
        assert part in text


def test_live_capture_by_node_and_port(fabric):
    by_node = fabric.start("softhfi capture -w node.pcap sw0")
    by_port = fabric.start("sh", "-c", "softhfi capture -c 2 --erf 21 sw1/1 > port.pcap")
    for capture in (by_node, by_port):
        capture.wait_for("capturing")
    fabric.exec(OPA_SMP)
    fabric.exec(OPA_SMP)
    by_node.kill(signal.SIGINT)
    assert "8 packets captured" in by_node.wait().stderr
    assert "2 packets captured" in by_port.wait().stderr
    fields = ("opa.snc.portnumber", "opa.snc.direction")
    assert decode(fabric.scratch / "node.pcap", *fields) == 2 * [
        ("0x01", "0x01"), ("0x2f", "0x00"), ("0x2f", "0x01"), ("0x01", "0x00")]
    assert decode(fabric.scratch / "port.pcap", *fields) == [("0x01", "0x00"), ("0x01", "0x01")]


def test_verbs_traffic_decodes_in_both_record_types(new_fabric):
    fabric = new_fabric(network=True)
    captures = {erf: fabric.start(f"softhfi capture --erf {erf} -w {erf}.pcap") for erf in (28, 21)}
    for capture in captures.values():
        capture.wait_for("capturing")
    run_pair(fabric, "ibv_rc_pingpong -n 2 -s 2500")
    fabric.down()
    for erf, capture in captures.items():
        capture.wait()
        packets = decode(fabric.scratch / f"{erf}.pcap", "erf.types.type", "_ws.col.Info")
        assert {packet[0] for packet in packets} == {str(erf)}
        assert sum("RC Send Last" in packet[1] for packet in packets) == 4


def test_16b_packets_are_marked_and_not_malformed(new_fabric):
    fabric = new_fabric("--extended-lids --pcap a.pcap", network=True)
    with serve(fabric, "softhfi-rpcping -s"):
        fabric.exec(f"softhfi-rpcping {SERVER} -c 1", host="host2")
    fabric.down()
    rows = run("tshark", "-r", fabric.scratch / "a.pcap", "-T", "fields", "-e_ws.malformed",
               "-eopa.snc.pbc.pbcpacketbypass").stdout.splitlines()
    assert set(rows) in ({"\t1"}, {"\tTrue"})  # by the version of tshark


def test_the_rhf_tells_expected_packets_from_eager_ones(new_fabric):
    fabric = new_fabric("--tid-rdma", network=True)
    capture = fabric.start("softhfi capture -w a.pcap host0")
    capture.wait_for("capturing")
    run_pair(fabric, "ib_write_bw -F -s 262144 -n 20 -t 1")
    fabric.down()
    capture.wait()
    rows = run("tshark", "-r", fabric.scratch / "a.pcap", "-Y", "opa.snc.rhf.rcvtype", "-T",
               "fields", "-eopa.bth.opcode", "-eopa.snc.rhf.rcvtype").stdout.splitlines()
    types = {tuple(int(word, 0) for word in row.split()) for row in rows}
    write_request, write_data, eager, expected = 0xe0, 0xe2, 1, 0
    assert {pair for pair in types if pair[0] in (write_request, write_data)} == {
        (write_request, eager), (write_data, expected)}


def test_a_stalled_reader_loses_packets_and_does_not_hold_the_fabric(new_fabric):
    fabric = new_fabric(network=True)
    stalled, killed = (fabric.start("softhfi capture -w /dev/null") for _ in range(2))
    for capture in (stalled, killed):
        capture.wait_for("capturing")
        capture.kill(signal.SIGSTOP)
    run_pair(fabric, "ib_write_bw -F -s 1048576 -n 40")
    killed.kill()
    stalled.kill(signal.SIGINT)
    stalled.kill(signal.SIGCONT)
    assert re.search(r"[1-9]\d* packets were lost", stalled.wait().stderr)
    assert "host2" in fabric.exec(SMP).stdout


@pytest.mark.parametrize("arguments, message", [
    ("-w kept sw9", "sw9"), ("-w kept sw0/99", "99"), ("-w kept --erf 29", "28 or 21"),
    ("-w /nowhere/a.pcap", "cannot write /nowhere/a.pcap"),
])
def test_bad_input_keeps_the_file(fabric, arguments, message):
    (fabric.scratch / "kept").write_text("earlier")
    assert message in fabric.softhfi("capture " + arguments, status=1).stderr
    assert (fabric.scratch / "kept").read_text() == "earlier"


def test_a_capture_that_cannot_be_written_fails_the_run():
    assert "No such file" in softhfi("run --pcap /nowhere/a.pcap -- true", status=1).stderr
    assert "No space left" in softhfi(f"run --pcap /dev/full -- {SMP}", status=2).stderr

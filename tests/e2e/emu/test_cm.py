# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""librdmacm's own programs, on a static fabric and under each manager."""
import ipaddress
import json
import re

import pytest

from harness import Fabric, softhfi, wait_until
from rdmacm import CLIENT, SERVER, converse, decode, new_port, serve

KINDS = {"static": "", "extended": "--extended-lids", "opafm": "--sm opafm",
         "opensm": "--sm opensm"}


@pytest.fixture(scope="module", params=KINDS)
def any_fabric(request):
    with Fabric(KINDS[request.param], network=True) as fabric:
        fabric.kind = request.param
        yield fabric


def sa_queries(fabric, attribute):
    """How many the SA client of host2 has sent, by the MAD layer's trace."""
    query = rf"host2-\d+ .*ib_mad_ib_send_mad: .*class 0x3 .*attr_id 0x{attribute:x} "
    return len(re.findall(query, fabric.trace()))


def rping(fabric, address=SERVER, host="host2"):
    options = f"-p {new_port()} -C 10 -V -v"
    served, pinged = converse(fabric, f"rping -s {options}", f"rping -c -a {address} {options}",
                              host)
    assert served.count("server ping data: rdma-ping-") == 10
    assert pinged.count("ping data: rdma-ping-") == 10


def test_rping(any_fabric):
    any_fabric.softhfi("trace clear")
    rping(any_fabric)
    assert bool(sa_queries(any_fabric, 0x35)) == any_fabric.kind.startswith("op")
    assert ("4,BYPASS" in any_fabric.trace()) == (any_fabric.kind == "extended")


@pytest.mark.parametrize("program", ["ucmatose -c 8 -m", "udaddy -c 2"])
def test_many_connections(any_fabric, program):
    program += f" -p {new_port()}" if program.startswith("ucmatose") else ""
    for output in converse(any_fabric, program, f"{program} -s {SERVER}"):
        assert "data transfers complete" in output and "return status 0" in output


def test_mckey(any_fabric):
    any_fabric.softhfi("trace clear")
    receiver = serve(any_fabric, f"mckey -m 239.1.1.1 -b {SERVER}")
    group = any_fabric.exec(f"mckey -m 239.1.1.1 -b {CLIENT} -s", host="host2")
    joined = re.search(r"joined dgid: ff12:4001:\w+::f01:101 mlid 0xc\w{3}", group.stdout)
    assert joined and joined[0] in receiver.wait().stdout
    assert "data transfers complete" in receiver.stdout
    assert sa_queries(any_fabric, 0x38) == (2 if any_fabric.kind.startswith("op") else 0)


def fi_pingpong(fabric, endpoint, env=None):
    port = new_port()
    command = f"fi_pingpong -p verbs -e {endpoint} -c -I 5 -S 4096"
    server = fabric.spawn(f"{command} -B {port}", env=env)
    fabric.wait_for_tcp(server, port)
    client = fabric.exec(f"{command} -P {port} {SERVER}", host="host2", env=env)
    for program in client, server.wait():
        assert re.search(r"^4k +5 +=5 ", program.stdout, re.M), program


@pytest.mark.parametrize("endpoint", ["msg", "rdm"])
def test_libfabric(any_fabric, endpoint):
    """The shared receive queue avoids the crash that docs/rdma-cm.md describes."""
    fi_pingpong(any_fabric, endpoint, {"FI_OFI_RXM_USE_SRX": "1"})


def test_libfabric_with_a_receive_queue_for_each_peer(new_fabric):
    """So does losing the DREQ: neither side learns that the other has closed."""
    fabric = new_fabric(network=True)
    fabric.softhfi("fault add drop host0/1 class cm attribute 0x15")
    fi_pingpong(fabric, "rdm")
    assert "sent=DREQ" in fabric.trace() and "input=DREQ" not in fabric.trace()


@pytest.mark.parametrize("address", [SERVER, "127.0.0.1"])
def test_loopback(fabric, address):
    rping(fabric, address, "host0")


def test_synchronous_ids(fabric):
    port = new_port()
    assert ["end 0" in output for output in converse(
        fabric, f"rdma_server -p {port}", f"rdma_client -s {SERVER} -p {port}")] == [True, True]


def test_rsockets(fabric):
    command = f"rstream -p {new_port()} -S 100000 -C 10 -T verify -T blocking"
    for output in converse(fabric, command, f"{command} -s {SERVER}"):
        assert re.search(r"^custom +97k +10 ", output, re.M), output


def test_addressing_by_gid(fabric):
    gid = fabric.shell("cat /sys/class/infiniband/hfi1_0/ports/1/gids/0").strip()
    command = f"ucmatose -p {new_port()} -f gid -P ib"
    for output in converse(fabric, f"{command} -b {gid}", f"{command} -s {gid}"):
        assert "data transfers complete" in output


@pytest.mark.parametrize("address, message", [
    (SERVER, "RDMA_CM_EVENT_REJECTED, error 8"),
    ("127.77.0.9", "RDMA_CM_EVENT_ADDR_ERROR, error -113"),
])
def test_nobody_there(fabric, address, message):
    client = fabric.exec(f"rping -c -a {address} -p {new_port()} -C 1", host="host2", status=None)
    assert client.returncode and message in client.stderr


@pytest.mark.parametrize("call", ["resolve_route", "connect"])
def test_a_chosen_errno(fabric, call):
    fabric.softhfi(f"fault add errno host2 call {call} device rdma_cm error ENETDOWN count 1")
    client = fabric.exec(f"rdma_client -s {SERVER} -p {new_port()}", host="host2", status=None)
    assert client.returncode and "Network is down" in client.stderr
    rping(fabric)


def test_killed_client_disconnects(fabric):
    port = new_port()
    server = serve(fabric, f"rping -s -p {port}")
    client = fabric.spawn(f"rping -c -a {SERVER} -p {port}", host="host2")
    row = wait_until(lambda: [row for row in fabric.show("cm", "host0")
                              if row["state"] == "ESTABLISHED"])[0]
    assert row["local"] == f"{SERVER}:{port}" and row["peer"].startswith(f"{CLIENT}:")
    client.kill()
    server.wait_for("server DISCONNECT EVENT")
    server.kill()
    wait_until(lambda: not fabric.show("cm"))


@pytest.mark.parametrize("check", ["readiness", "interruption", "threads"])
def test_event_channel(fabric, check):
    assert fabric.exec("cmcheck", check).stdout == "passed\n"


def test_killed_daemon_wakes_a_waiting_program(new_fabric):
    fabric = new_fabric()
    program = fabric.spawn("cmcheck orphan")
    program.wait_for("waiting")
    fabric.kill()
    assert "passed" in program.wait().stdout


def test_ib0(new_fabric):
    fabric = new_fabric(network=True)

    def on_host2(script):
        return fabric.shell(script, host="host2")

    assert on_host2("ls /sys/class/infiniband/hfi1_0/device/net") == "ib0\n"
    assert f"lo 127.0.0.1 running\nib0 {CLIENT} running\n" in on_host2("cmcheck interfaces")
    ib0, = json.loads(on_host2("ip -j addr show ib0"))
    assert [address["local"] for address in ib0["addr_info"]] == [CLIENT]
    assert ib0["address"] == on_host2("cat /sys/class/net/ib0/address").strip()
    gid = on_host2("cat /sys/class/infiniband/hfi1_0/ports/1/gids/0").strip()
    assert ib0["address"].replace(":", "").endswith(gid.replace(":", ""))
    assert ib0 in json.loads(on_host2("ip -j addr"))
    assert on_host2("ip -j addr show lo") == fabric.run("ip -j addr show lo").stdout
    fabric.softhfi("link down host2")
    assert "stopped" in on_host2("cmcheck interfaces")
    assert "NO-CARRIER" in on_host2("ip link show ib0")


def test_tshark_reads_the_messages(tmp_path):
    capture = tmp_path / "cm.pcap"
    script = f"""
        softhfi-rpcping -s > log &
        until [ -s log ]; do sleep 0.02; done
        softhfi exec -n host1 -- rping -c -a {SERVER} -p 1234 2> /dev/null
        softhfi exec -n host1 -- softhfi-rpcping {SERVER} -c 1 > /dev/null
        until grep -q disconnected log && softhfi trace show | grep -q input=DREP; do
            sleep 0.02
        done
        cat /sys/class/infiniband/hfi1_0/ports/1/gids/0
    """
    gid = softhfi("run", "-t", "pair", "--pcap", capture, "--", "sh", "-c", script,
                  cwd=tmp_path).stdout.strip()
    fields = """req req.serviceid.dport req.ip_cm.sip4 req.ip_cm.dip4 req.prim_locallid
        req.prim_remotelid req.prim_remotegid req.pkey req.maxcmretr req.retrcount req.rnrretrcount
        req.responderres req.localqpn req.startpsn rej.remotecommid rej.reason rep rep.remotecommid
        rep.localqpn rep.startpsn rep.initdepth rtu.localcommid rtu.remotecommid dreq.remotecommid
        req.remoteqpneecn drsp.remotecommid""".split()
    packets = [dict(zip(["info", *fields], row)) for row in decode(
        capture, "infiniband.mad.mgmtclass == 7 && !_ws.malformed", "_ws.col.Info",
        *(f"infiniband.cm.{field}" for field in fields))]

    assert [packet["info"].split()[-1] for packet in packets] == [
        "ConnectRequest", "ConnectReject", "ConnectRequest", "ConnectReply", "ReadyToUse",
        "DisconnectRequest", "DisconnectReply"]
    refused, rej, req, rep, rtu, dreq, drep = packets
    assert (rej["rej.remotecommid"], int(rej["rej.reason"], 0)) == (refused["req"], 8)
    assert (req["req.ip_cm.sip4"], req["req.ip_cm.dip4"]) == ("127.77.0.2", SERVER)
    assert ipaddress.ip_address(req["req.prim_remotegid"]) == ipaddress.ip_address(gid)
    expected = {"serviceid.dport": 20049, "prim_locallid": 2, "prim_remotelid": 1, "pkey": 0x8001,
                "maxcmretr": 15, "retrcount": 7, "rnrretrcount": 6, "responderres": 1}
    assert {name: int(req[f"req.{name}"], 0) for name in expected} == expected
    assert int(rep["rep.initdepth"], 0) == 1
    assert req["req"] == rep["rep.remotecommid"] == rtu["rtu.localcommid"]
    assert req["req"] == drep["drsp.remotecommid"]
    assert rep["rep"] == rtu["rtu.remotecommid"] == dreq["dreq.remotecommid"]
    assert dreq["req.remoteqpneecn"] == rep["rep.localqpn"]

    first_send = decode(capture, "opa.bth.opcode == 4", "opa.bth.destqp",
                        "opa.bth.psn")[0]
    assert [int(number, 0) for number in first_send] == [int(rep["rep.localqpn"], 0),
                                                         int(rep["rep.startpsn"], 0)]


def test_removing_an_adapter_tells_its_programs_and_their_peers(new_fabric):
    fabric = new_fabric(network=True)
    server = serve(fabric, f"stdbuf -oL rping -s -d -p {(port := new_port())}")
    client = fabric.spawn(f"stdbuf -oL rping -c -d -a {SERVER} -p {port}", host="host2")
    client.wait_for("RDMA_CM_EVENT_ESTABLISHED")
    server.wait_for("RDMA_CM_EVENT_ESTABLISHED")
    fabric.softhfi("set host2 present no")
    client.wait_for("RDMA_CM_EVENT_DEVICE_REMOVAL")
    server.wait_for("RDMA_CM_EVENT_DISCONNECTED")

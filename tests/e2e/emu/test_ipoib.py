# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""IP over the fabric, under --cluster."""
import json
import os
import re
import signal

import pytest

from harness import ROOT, Fabric, softhfi, wait_until
from ipoib import IPCHECK, link_local, pings
from management import complaints
from rdmacm import converse, decode, new_port

PKEYS = {"static": "0x8001", "opafm": "0x8001", "opensm": "0xffff"}


@pytest.fixture(scope="module", params=PKEYS)
def fabric(request):
    with Fabric("--cluster", "--sm", request.param) as shared:
        assert "IPoIB" not in shared.started.stderr
        shared.manager = request.param
        yield shared


@pytest.fixture(scope="module")
def static():
    with Fabric("--cluster --ipoib-mtu 10236") as shared:
        yield shared


def link(fabric, host, name="ib0"):
    return json.loads(fabric.exec(f"ip -j address show {name}", host=host).stdout)[0]


def sent(fabric, host):
    return fabric.counters(host)["xmit_packets"]


def start_member(fabric, group, host):
    member = fabric.spawn(f"{IPCHECK} member {group} 5000", host=host)
    member.wait_for("ready")
    return member


def tell_until_heard(fabric, group, member, text):
    wait_until(lambda: fabric.exec(f"{IPCHECK} tell {group} 5000 {text}") and text in member.stdout,
               f"{group} to hear {text}")


def groups(fabric, host):
    return {row["address"] for row in fabric.show("groups", host)}


def test_ping_reaches_a_host_that_was_never_used(fabric):
    before = sent(fabric, "host3")
    assert pings(fabric, "host3-opa") and sent(fabric, "host3") >= before + 2
    # The sender joins a group to solicit, and a manager may route it after the last attempt.
    wait_until(lambda: pings(fabric, link_local(fabric, "host2"), "-W 1"))
    for target in "host3-opa", link_local(fabric, "host2"):
        assert pings(fabric, target, "-W 20 -s 30000")
    neighbour = next(row for row in fabric.show("neighbours", "host0")
                     if row["address"] == "10.77.0.4")
    assert int(neighbour["lid"], 16) == fabric.lid("host3")


def test_the_interface_looks_like_ib_ipoibs(fabric):
    ib0 = link(fabric, "host3")
    assert (ib0["link_type"], ib0["mtu"], ib0["operstate"]) == ("infiniband", 2044, "UP")
    files = fabric.shell("cd /sys/class/infiniband/hfi1_0/device/net/ib0; "
                         "cat address broadcast pkey mode type mtu; "
                         "cat ../../infiniband/*/ports/1/gids/0", host="host3").split()
    pkey = PKEYS[fabric.manager]
    assert files[0].replace(":", "") == "00810002" + files[6].replace(":", "")
    assert files[1].replace(":", "") == f"00ffffffff12401b{pkey[2:]}000000000000ffffffff"
    assert files[2:6] == [pkey, "datagram", "32", "2044"]
    assert [ib0["address"], ib0["broadcast"]] == files[:2]
    assert f"link/infiniband {files[0]} brd {files[1]}" in fabric.shell("ip link", host="host3")


def test_a_second_adapter_has_an_interface_of_its_own(new_fabric):
    fabric = new_fabric("--cluster -t star:2,adapters=2")
    second = "host1 hfi1_1"
    assert link(fabric, "host1", "ib1")["address"].endswith(":00:11:75:01:01:00:00:04")
    fabric.softhfi("link", "down", "host1")
    before = sent(fabric, second)
    assert pings(fabric, "host1-opa1") and sent(fabric, second) >= before + 2
    assert pings(fabric, f"{fabric.show('ipoib', second)[0]['ipv6']}%ib1")
    assert not pings(fabric, "host1-opa", "-W 0.3")
    fabric.spawn("rping -s -a host1-opa1 -C 1", host="host1")
    wait_until(lambda: "hfi1_1" in fabric.exec("rdma resource show cm_id", host="host1").stdout)
    assert "ping data" in fabric.exec("rping -c -a host1-opa1 -C 1 -v").stdout


@pytest.mark.parametrize("version", [4, 6])
def test_tcp_arrives_intact(fabric, version):
    port, before = new_port(), sent(fabric, "host3")
    server = fabric.spawn(f"{IPCHECK} echo {port}", host="host3")
    server.wait_for("ready")
    target = "host3-opa" if version == 4 else link_local(fabric, "host3")
    assert fabric.exec(f"{IPCHECK} transfer {target} {port} 16").stdout == "intact\n"
    assert sent(fabric, "host3") - before > (16 << 20) // 2044
    server.wait()
    assert re.search(r"TcpInCsumErrors\s+0 ", fabric.exec("nstat -asz", host="host3").stdout)


@pytest.mark.parametrize("group", ["239.1.2.3", "ff15::1234"])
def test_multicast_reaches_members(fabric, group):
    members = [start_member(fabric, group, host) for host in ("host1", "host3")]
    for member in members:
        tell_until_heard(fabric, group, member, "hello")
    assert group in groups(fabric, "host3") - groups(fabric, "host2")
    if fabric.manager == "opafm":
        assert ("0000000000001234" if ":" in group else "000000000f010203") in fabric.exec(
            "opasaquery -o mcmember").stdout
    for member in members:
        member.kill()
    wait_until(lambda: group not in groups(fabric, "host3"), "host3 to leave")


@pytest.mark.parametrize("version", [4, 6])
def test_the_rdma_cm_resolves_by_arp(fabric, version):
    port, target = new_port(), "host0-opa" if version == 4 else link_local(fabric, "host0")
    _, output = converse(fabric, f"rping -s -a {target} -p {port} -C 2",
                         f"rping -c -a {target} -p {port} -C 2 -v", host="host1")
    assert output.count("ping data") == 2
    assert fabric.show("ipoib", "host0")[0][f"ipv{version}"] in {
        row["address"] for row in fabric.show("neighbours", "host1")}


def test_udpong(fabric):
    port = new_port()
    options = f"-p {port} -C 100 -S 1000 -b 10.77.0.%d"
    server = fabric.spawn(f"udpong {options % 1}")
    wait_until(lambda: f":{port} " in fabric.exec("ss -lun").stdout)
    before, asked = fabric.counters("host0"), sent(fabric, "host3")
    done = fabric.exec(f"udpong -s host0-opa {options % 4}", host="host3")
    # rsockets starts by UDP, and the last datagram, by RDMA, can overtake some of those uncounted.
    assert 0 < int(re.search(r"^custom +1000 +(\d+) ", done.stdout, re.MULTILINE)[1]) <= 100
    assert sent(fabric, "host3") >= asked + 100
    assert fabric.counters("host0")["rcv_packets"] >= before["rcv_packets"] + 100
    assert sent(fabric, "host0") >= before["xmit_packets"] + 2
    server.kill()


def check_cut_off(fabric, cut, mend):
    """Ping, TCP and multicast stop and start again, while the management network goes on."""
    port, group = new_port(), "239.9.9.9"
    member, witness = (start_member(fabric, group, host) for host in ("host3", "host1"))
    fabric.spawn(f"{IPCHECK} echo {port}", host="host3").wait_for("ready")
    for each in member, witness:
        tell_until_heard(fabric, group, each, "before")
    assert pings(fabric, "host3-opa")
    cut()
    transfer = fabric.spawn(f"{IPCHECK} transfer host3-opa {port} 1")
    assert not pings(fabric, "host3-opa", "-W 0.3")
    assert not pings(fabric, link_local(fabric, "host3"), "-W 0.3")
    tell_until_heard(fabric, group, witness, "during")
    assert "during" not in member.stdout and not transfer.stdout
    assert fabric.exec("ssh host3 hostname").stdout == "host3\n" and pings(fabric, "host3")
    transfer.kill()
    mend()
    wait_until(lambda: pings(fabric, "host3-opa", "-W 1"), "ping to work again")
    tell_until_heard(fabric, group, member, "after")
    member.kill()
    witness.kill()


def test_a_pulled_cable_stops_everything(fabric):
    def pull():
        fabric.softhfi("link down host3")
        wait_until(lambda: "NO-CARRIER" in link(fabric, "host3")["flags"])

    check_cut_off(fabric, pull, lambda: fabric.softhfi("link up host3"))
    assert fabric.manager == "static" or not complaints(fabric, fabric.manager)


def test_a_wrong_partition_stops_everything(fabric):
    def write_pkey(pkey):
        fabric.exec(f"{IPCHECK} pkey {fabric.lid('host3')} {pkey}",
                    env={"PYTHONPATH": str(ROOT / "tests/e2e")})
        wait_until(lambda: fabric.shell("cat /sys/class/net/ib0/pkey", host="host3") == f"{pkey}\n")

    def signal_manager(number):
        if fabric.manager != "static":
            os.kill(fabric.status()["manager_pid"], number)

    def cut():
        signal_manager(signal.SIGSTOP)  # or its next sweep would put the key back
        write_pkey("0x8005")

    def mend():
        write_pkey(PKEYS[fabric.manager])
        signal_manager(signal.SIGCONT)

    try:
        check_cut_off(fabric, cut, mend)
    finally:
        signal_manager(signal.SIGCONT)


def test_a_new_lid_is_followed(static):
    targets = "host3-opa", link_local(static, "host3")
    assert all(pings(static, target) for target in targets)
    static.softhfi("set host3 lid 99")
    wait_until(lambda: all(pings(static, target, "-W 1") for target in targets), timeout=25)


def test_children_and_a_new_manager(new_fabric, tmp_path):
    (tmp_path / "first").write_text("Mgmt=0x7fff,ipoib,mtu=5:ALL=both;\nApp=1:ALL=full;\n"
                                    "Storage=2,ipoib,mtu=5:ALL=both;\n")
    fabric = new_fabric("--cluster", "--sm", "opensm", "--sm-args", f"-P {tmp_path / 'first'}")
    for n in 0, 2, 3:
        fabric.softhfi(f"set host{n} create_child 0x8002")
        fabric.exec(f"ip address add 192.0.2.1{n}/24 dev ib0.8002", host=f"host{n}")
    wait_until(lambda: pings(fabric, "192.0.2.13", "-W 1 -M do -s 4064"))
    assert fabric.shell("cd /sys/class/net/ib0.8002; cat parent pkey") == "ib0\n0x8002\n"
    converse(fabric, "rping -s -a 192.0.2.10 -C 1", "rping -c -a 192.0.2.10 -C 1")

    (tmp_path / "partitions").write_text(
        "Mgmt=0x7fff,ipoib:ALL=both;\n"
        "Storage=2,ipoib:0x0011750101000001=both,0x0011750101000003=both;\n")
    fabric.softhfi("manager", "restart", "--sm-args", f"-P {tmp_path / 'partitions'}")
    wait_until(lambda: fabric.show("ipoib", "host3")[1]["state"] == "no-partition")
    wait_until(lambda: link(fabric, "host0")["mtu"] == 2044)
    wait_until(lambda: pings(fabric, "192.0.2.12", "-W 1") and pings(fabric, "host3-opa", "-W 1"))
    assert not pings(fabric, "192.0.2.13", "-W 0.3")

    fabric.softhfi("set host0 delete_child 0x8002")
    fabric.exec("ip link delete ib0.8002", host="host2")
    for host in "host0", "host2":
        wait_until(lambda: fabric.shell("ls /sys/class/net", host=host) == "eth0\nib0\nlo\n")


def test_extended_lids_and_a_host_that_is_added(new_fabric):
    fabric = new_fabric("--cluster --extended-lids")
    fabric.softhfi("node add host late")
    fabric.softhfi("link add late/1 sw1/9")
    wait_until(lambda: pings(fabric, "late-opa", "-W 1"), timeout=20)
    assert pings(fabric, link_local(fabric, "host3"))
    fabric.softhfi("node remove late")
    assert not pings(fabric, "10.77.0.5", "-W 0.3")


def test_a_host_answers_the_ipv6_packet_for_which_it_is_made(new_fabric):
    """A busy machine lost a few in a hundred."""
    fabric = new_fabric("--cluster -t star:120")
    targets = [row["ipv6"] for row in fabric.show("ipoib")][1:]
    script = 'for target; do ping -c 1 -W 20 "$target%ib0"; done'
    assert fabric.exec("sh", "-ec", script, "sh", *targets).stdout.count(" 1 received") == 119


def test_tshark_decodes_the_packets(tmp_path):
    script = "ping -c 1 host1-opa && ping -c 1 fe80::211:7501:100:2%ib0"
    softhfi("run", "--cluster", "-t", "pair", "--pcap", tmp_path / "ip.pcap", "sh", "-c", script)
    rows = decode(tmp_path / "ip.pcap", "arp || icmp || icmpv6", "arp.opcode", "arp.hw.type",
                  "arp.hw.size", "arp.dst.proto_ipv4", "opa.grh.dgid", "opa.bth.destqp",
                  "icmpv6.type", "icmpv6.checksum.status", "icmpv6.opt.length", "_ws.malformed")
    assert rows[0][:6] == ["1", "32", "20", "10.77.0.2", "ff12:401b:8001::ffff:ffff", "0xffffff"]
    assert ["2", "32", "20", "10.77.0.1", "", "0x810002"] in [row[:6] for row in rows]
    assert {("135", "1", "3"), ("136", "1", "3"), ("129", "1", "")} <= {tuple(row[6:9])
                                                                        for row in rows}
    assert not any(row[9] for row in rows)


def test_the_mtu_is_the_groups_unless_the_host_sets_less(static):
    def mtu_becomes(wanted, result):
        static.exec(f"ip link set ib0 mtu {wanted}")
        wait_until(lambda: link(static, "host0")["mtu"] == static.show("ipoib", "host0")[0]["mtu"]
                   == result)

    assert pings(static, "host3-opa")
    before = sent(static, "host0")
    assert pings(static, "host3-opa", "-W 20 -M do -s 10208")
    assert sent(static, "host0") == before + 1
    mtu_becomes(1500, 1500)
    mtu_becomes(20000, 10236)


def test_addresses_routes_and_going_down_are_followed(static):
    static.shell("ip address add 192.0.2.2/24 dev ib0; ip address add 198.51.100.1/32 dev lo; "
                 "ip address add fd00::2/64 dev ib0 nodad", host="host2")
    static.shell("ip address add 192.0.2.1/24 dev ib0; ip route add 198.51.100.1 via 192.0.2.2; "
                 "ip address add fd00::1/64 dev ib0 nodad", host="host1")
    for target in "192.0.2.2", "198.51.100.1", "fd00::2":
        assert pings(static, target, host="host1")
    static.exec("ip link set ib0 down", host="host2")
    wait_until(lambda: not groups(static, "host2"))
    static.exec("ip link set ib0 up", host="host2")
    wait_until(lambda: "ipv6" in static.show("ipoib", "host2")[0])
    assert pings(static, link_local(static, "host2"), host="host1")


def test_the_first_packet_follows_a_new_route(static):
    static.shell("ip route add local 203.0.113.0/24 dev lo", host="host2")
    static.shell("for i in $(seq 30); do ip route add 203.0.113.$i via 10.77.0.3; "
                 "ping -c 1 -W 20 203.0.113.$i || exit; done", host="host1")


def test_opensms_groups_take_the_mtu_option(new_fabric):
    assert pings(new_fabric("--cluster --sm opensm --ipoib-mtu 4092"), "host3-opa",
                 "-W 20 -M do -s 4064")


def test_an_address_that_nobody_has_is_unreachable(static):
    assert "Destination Host Unreachable" in static.exec("ping -c 1 -W 60 10.77.9.9",
                                                         status=1).stdout


def test_the_drivers_events_fire(static):
    static.softhfi("trace enable hfi1_tx ctxt_rsm_hist")
    assert pings(static, "host3-opa")
    static.softhfi("trace disable hfi1_tx ctxt_rsm_hist")
    assert re.search(r"host0.* hfi1_tx_consume: +\[0000:18:00.0\] tx \w+ txq ffff\w+,\d+ skb",
                     static.trace())
    assert re.search(r"host3.* ctxt_rsm_hist: +packet\[0\]", static.trace())


def test_garbage_from_a_host_is_counted(static):
    before = static.counters("host1")["driver_drops"]
    static.exec(f"{IPCHECK} garbage", host="host1")
    wait_until(lambda: "ipoib_malformed" in static.trace())
    assert static.counters("host1")["driver_drops"] > before


@pytest.mark.parametrize("network", ["-opa", ""], ids=["ib0", "eth0"])
def test_others_work_beside_a_flood_that_nobody_reads(static, network):
    deaf = start_member(static, "239.0.0.1", "host2")
    deaf.kill(19)
    flood = static.spawn(f"{IPCHECK} flood host2{network} 5000", host="host1")
    flood.wait_for("ready")
    for target in "host3-opa", f"host2{network}", "host3":
        assert " 20 received" in static.exec(f"ping -c 20 -i 0.01 -W 20 {target}").stdout
    flood.kill()
    deaf.kill()


def test_up_waits_for_many_interfaces(new_fabric):
    assert pings(new_fabric("--cluster -t fattree:2000"), "host1999-opa")


def test_up_names_a_missing_group(new_fabric, tmp_path):
    (tmp_path / "partitions").write_text("Default=0x7fff:ALL=both;\n")
    fabric = new_fabric("--cluster", "--sm", "opensm", "--sm-args", f"-P {tmp_path / 'partitions'}")
    assert "4 IPoIB interfaces have found no broadcast group" in fabric.started.stderr
    assert {row["state"] for row in fabric.show("ipoib")} == {"no-group"}


def test_a_host_may_delete_its_interface(new_fabric):
    fabric = new_fabric("--cluster")
    fabric.exec("ip link delete ib0", host="host3")
    wait_until(lambda: fabric.show("ipoib", "host3")[0]["state"] == "down")
    assert pings(fabric, "host2-opa")


@pytest.mark.parametrize("command, status, message", [
    ("up --sm opensm --ipoib-mtu 8188", 1, "opensm's groups end at"),
    ("up --ipoib-mtu 1500", 1, "2044"),
    ("run softhfi set host0 create_child 0x8002", 2, "with --cluster"),
    ("run --cluster softhfi set host0 create_child 0x8000", 1, "names no partition"),
    ("run --cluster softhfi set host0 create_child 1", 2, "ib0 is in that partition"),
    ("run --cluster softhfi set host0 delete_child 2", 2, "no child in that partition"),
])
def test_refusals(command, status, message):
    assert message in softhfi(command, status=status).stderr

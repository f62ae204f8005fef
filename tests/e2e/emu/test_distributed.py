# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""One fabric across several daemons."""
import contextlib
import json
import re
import struct
import sys
import tempfile
import zlib
from pathlib import Path

import pytest

from harness import Fabric, Network, run, steady, wait_until
from ib0 import ARRIVES, HOST0, LOST, what_arrives
from ipoib import link_local, pings
from rdmacm import CLIENT, SERVER, serve

PORT = 4790
TWO = ["host[01] sw0", "host[23] sw1"]
THREE = ["host[01]", "host[23] sw1", "sw0"]  # traffic from host0 to host2 passes through the last
# Classic BPF for tc: load a random number, and drop the frame if it is in the lowest hundredth.
LOSE_ONE_PERCENT = "4,32 0 0 4294963256,53 1 0 42949673,6 0 0 2,6 0 0 0"


class Machine(Network):
    """One of the networks that ethernet() joins."""

    def __init__(self, pid):
        self.prefix = ["nsenter", f"--target={pid}", "--user", "--net", "--preserve-credentials",
                       "--"]


@contextlib.contextmanager
def ethernet(count, lossy):
    """Machines at 10.9.0.1 and up, on a bridge with an MTU of 1,500 that may lose frames."""
    with tempfile.NamedTemporaryFile("r") as pids:
        setup = "ip link add name hub type bridge; ip link set hub up\n"
        for i in range(count):
            setup += f"""
                unshare --net setpriv --inh-caps=-all --ambient-caps=-all sleep 3600 &
                until [ "$(cat /proc/$!/comm)" = sleep ]; do sleep 0.01; done
                echo $! >> {pids.name}
                ip link add name port{i} mtu 1500 type veth peer name eth0 mtu 1500 netns $!
                ip link set port{i} master hub up
                nsenter --target=$! --net sh -ec 'ip link set lo up; ip link set eth0 up
                    ip address add 10.9.0.{i + 1}/24 dev eth0'
            """
            if lossy:
                setup += f"""
                    tc qdisc add dev port{i} clsact
                    tc filter add dev port{i} ingress bpf bytecode '{LOSE_ONE_PERCENT}' da
                """
        with contextlib.closing(Network(setup)):
            yield [Machine(pid) for pid in pids.read().split()]


class Parts(list):
    """The fabrics of parts p0, p1, ... If there is a manager, p0 runs it."""

    def __init__(self, stack, patterns, kind="loopback", manager="static", loop=None):
        if kind in ("loopback", "ipv6"):
            self.networks = [stack.enter_context(contextlib.closing(Network()))] * len(patterns)
            host = "127.0.0.1" if kind == "loopback" else "[::1]"
            addresses = [f"{host}:{PORT + i}" for i in range(len(patterns))]
        else:
            self.networks = stack.enter_context(ethernet(len(patterns), kind == "lossy"))
            addresses = [f"10.9.0.{i + 1}:{PORT}" for i in range(len(patterns))]
        self.stack, self.kind, self.manager, self.loop = stack, kind, manager, loop
        self.file = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "placement"
        self.file.write_text("".join(f"p{i} {address} {patterns[i]}\n"
                                     for i, address in enumerate(addresses)))

    def options(self, index):
        return f"--placement {self.file} --part p{index} --sm {self.manager}"

    def add(self, index, extra=""):
        self.insert(0, self.stack.enter_context(
            Fabric(f"{self.options(index)} {extra}", network=self.networks[index], loop=self.loop)))

    def start(self, manager_args=""):
        """The manager's part comes last, and the others wait for it."""
        for index in reversed(range(len(self.networks))):
            self.add(index, f"--sm-args '{manager_args}'" if manager_args and not index else "")
        self.await_active()
        return self

    def await_active(self):
        wait_until(lambda: all(link["state"] == "Active" for part in self
                               for link in part.show("links")), "every link to be Active")

    def peer(self, index, other):
        return self[index].show("parts")[other]


@pytest.fixture
def stack():
    with contextlib.ExitStack() as opened:
        yield opened


@pytest.fixture(scope="module", ids=lambda row: f"{len(row[0])}-{'-'.join(row[1:])}", params=[
    (TWO, "loopback", "static"), (THREE, "loopback", "static"), (THREE, "lossy", "opafm"),
    (TWO, "ethernet", "opensm")])
def parts(request):
    with contextlib.ExitStack() as opened:
        yield Parts(opened, *request.param).start()


def packets_to(fabric, host):
    return fabric.counters(host)["rcv_packets"]


def rping(parts):
    server = serve(parts[0], f"rping -s -a {SERVER} -C 200 -S 20000 -V")
    before = packets_to(parts[1], "host2")
    parts[1].exec(f"rping -c -a {SERVER} -I {CLIENT} -C 200 -S 20000 -V", host="host2")
    server.wait()
    assert packets_to(parts[1], "host2") - before > 1000


def test_discovery_sees_every_part(parts):
    found = parts[1].exec("ibnetdiscover -l").stdout
    assert sorted(re.findall(r'"(host\d|sw\d)', found)) == [
        "host0", "host1", "host2", "host3", "sw0", "sw1"]
    if parts.manager == "opafm":
        report = parts[1].exec("opafabricinfo").stdout
        assert "Number of HFIs: 4" in report and "Number of Links: 6" in report
        assert "quarantin" not in parts[0].log("opafm.log").lower()


def test_rping_crosses_the_cut(parts):
    rping(parts)


@pytest.mark.parametrize("manager", ["static", "opensm"])
def test_ip_crosses_the_cut(stack, manager):
    parts = Parts(stack, TWO, manager=manager)
    for index in 1, 0:
        parts.add(index, "--cluster")
    wait_until(lambda: pings(parts[0], "host3-opa", "-W 1"))
    wait_until(lambda: pings(parts[1], link_local(parts[0], "host1"), "-W 1", host="host2"))
    assert parts[0].exec("ssh host1 hostname").stdout == "host1\n"
    assert "belongs to part p1" in parts[0].exec("ssh host3 true", status=255).stderr
    job = parts[0].softhfi("mpirun -host host0,host3 true", status=None,
                           env={"SOFTHFI_MPIRUN": "mpirun.mpich"})
    assert job.returncode and "belongs to part p1" in job.stderr


def test_mpi_crosses_the_cut(parts):
    """Ranks 0 and 1, which exchange the most, are in different parts."""
    ranks = (f"-np 4 sh -c 'case $OMPI_COMM_WORLD_RANK in 1 | 2) SOFTHFI_DIR={parts[1].dir}; esac; "
             "exec softhfi exec --by-rank -- mpicheck 0'")
    before = [packets_to(parts[1], host) for host in ("host2", "host3")]
    output = parts[0].run(f"mpirun --oversubscribe --bind-to none --mca pml cm --mca mtl psm2 "
                          f"{ranks}").stdout
    assert (json.loads(output)["ranks"], json.loads(output)["errors"]) == (4, 0)
    for host, count in zip(("host2", "host3"), before):
        assert packets_to(parts[1], host) - count > 200
    assert not any("cable_full" in part.trace() for part in parts)
    if parts.kind == "lossy":
        assert parts.peer(0, 2)["replayed"] > 10


def test_multicast_crosses_the_cut(parts):
    receiver = serve(parts[0], f"mckey -m 239.1.1.1 -b {SERVER}")
    parts[1].exec(f"mckey -m 239.1.1.1 -b {CLIENT} -s", host="host2")
    assert "data transfers complete" in receiver.wait().stdout


def test_nothing_was_fragmented_or_overflowed(parts):
    lines = parts[1].run("cat /proc/net/snmp").stdout.splitlines()
    counters = {(names.split()[0], name): value for names, values in zip(lines[::2], lines[1::2])
                for name, value in zip(names.split(), values.split())}
    assert int(counters["Udp:", "InDatagrams"]) > 0
    assert counters["Ip:", "FragCreates"] == counters["Udp:", "RcvbufErrors"] == "0"


def test_a_killed_part_comes_back(parts):
    watcher = parts[2] if len(parts) == 3 else parts[0]
    # opensm bounces a link whose far end misses a sweep, so under it the count may run ahead.
    before = watcher.counters("sw0", 47).get("link_downed", 0)
    assert not before or parts.manager == "opensm", watcher.log() + parts[1].log()
    parts[0].softhfi("trace clear")
    parts[1].kill()
    wait_until(lambda: watcher.show("parts")[1].get("why") == "it has gone silent")
    downed = watcher.counters("sw0", 47)["link_downed"] - before
    assert downed == 1 or (downed > 1 and parts.manager == "opensm")
    if parts.manager != "static":
        wait_until(lambda: re.search(r"method 0x0?5 .*attr_id 0x0002", parts[0].trace()), "a trap")
    parts[1].up(parts.options(1))
    parts.await_active()
    wait_until(lambda: parts[1].exec("smpquery nodedesc 1", status=None).returncode == 0)
    rping(parts)


def test_each_part_serves_its_own_nodes(stack, loop):
    parts = Parts(stack, TWO, "ipv6", loop=loop).start()
    assert [row["node"] for row in parts[1].show("nodes")] == ["host2", "host3", "sw1"]
    for command in "exec -n host0 -- true", "link down sw0/47", "fault add silent sw0":
        assert "part p0" in parts[1].softhfi(command, status=None).stderr
    for rank, host in enumerate(["host2", "host3", "host2"]):
        assert host in parts[1].softhfi("exec --by-rank -- smpquery -D nodedesc 0",
                                        env={"SLURM_PROCID": str(rank)}).stdout

    parts[1].softhfi("fault add drop sw1/47 count 1")
    parts[0].exec("smpquery -t 50 -D nodedesc 0,1,47,1", status=None)
    wait_until(lambda: "drop: node=sw1 port=47" in parts[1].trace())
    query = "smpquery -t 60000 -D nodedesc 0,1,47,1"
    assert "host2" in parts[0].exec(query).stdout

    capture = parts[1].start("softhfi capture -w far.pcap sw1/47")
    wait_until(lambda: parts[0].exec(query) and "SubnGetResp(NodeDescription)" in parts[1].run(
        "tshark -r far.pcap", status=None).stdout)
    capture.kill()

    parts[1].softhfi("link down sw1/47")
    wait_until(lambda: parts[0].counters("sw0", 47)["link_downed"] == 1)
    assert "host2" in parts[0].exec("smpquery nodedesc 3").stdout
    parts[1].down()
    wait_until(lambda: parts.peer(0, 1).get("why") == "it has stopped")


def test_traces_merge_into_one_timeline(stack):
    parts = Parts(stack, TWO).start()
    parts[0].exec("smpquery -t 60000 -D nodedesc 0,1,47,1")
    for part in parts:
        part.softhfi("trace save part.dat")
    report = run("trace-cmd", "report", *(f"-i{part.scratch}/part.dat" for part in parts)).stdout
    hops = re.findall(r"(\w+)-\d+ .* ib_mad_handle_ib_smi:", report)
    assert hops[:6] == ["sw0", "sw1", "host2", "sw1", "sw0", "host0"]


def test_a_different_topology_is_named(stack):
    parts = Parts(stack, ["host[01] sw0", "host[2-9]"])
    parts.add(1, "-t star:5")
    parts.add(0, "-t star:4")
    wait_until(lambda: parts.peer(0, 1)["why"] == "it has a different topology")
    assert parts.peer(0, 1)["cables_up"] == 0
    assert "part p1 at 127.0.0.1:4791: it has a different topology" in parts[0].log()


def test_routes_follow_a_cable_that_another_part_moved(stack):
    """sw0 reaches sw1 by port 47, and sw3 by port 48."""
    parts = Parts(stack, ["host0 sw0", "host[123] sw[123]"])
    for index in 1, 0:
        parts.add(index, "-t torus:4")
    parts.await_active()
    parts[1].softhfi("link move sw1/1 sw3/9")
    wait_until(lambda: "[48]" in parts[0].exec("ibtracert 1 2", status=None).stdout, "a new route")
    assert "host1" in parts[0].exec("smpquery nodedesc 2").stdout


# In p1, which has host2, host3 and sw1.
REFUSED = {
    "node add host new": "must agree", "node remove host3": "must agree",
    "set host3 lid 9": "must agree", "set sw0 lid 9": "part p0",
    "set sw1 guid 0x9": "must agree",
    "link remove sw1/47": "another daemon", "link add host0 sw1/9": "part p0",
    "link remove host0": "part p0", "node off host0": "part p0", "node on host0": "part p0",
    "set host0 description new": "part p0", "ssh host0 true": "part p0",
    "traffic run 1ms": "several parts", "traffic start": "several parts",
    "save saved.fabric": "cannot be saved", "manager restart": "another part",
    "guest boot host0": "part p0", "guest console host0": "part p0",
    **{f"show {table} sw0": "part p0" for table in ("lft", "mft", "pkeys", "vls")},
}


def test_each_command_works_in_a_part_or_says_why_not(stack):
    own, other = reversed(Parts(stack, TWO, manager="opensm").start())
    answers = {command: own.softhfi(command, status=None) for command in REFUSED}
    assert not {command: answer.stderr for command, answer in answers.items()
                if not answer.returncode or REFUSED[command] not in answer.stderr}

    for table in own.show("tables"):
        own.show(table["table"])
    assert {row["node"] for row in own.show("lft")} == {"sw1"}
    assert own.softhfi("ssh host3 hostname").stdout == "host3\n"
    ranks = own.softhfi("mpirun -np 2 hostname").stdout
    assert sorted(ranks.split()) == ["host2", "host3"]
    for command in ("node off host3", "link remove host3", "link add host3 sw1/9", "node on host3",
                    "set host3 description moved"):
        own.softhfi(command)
    other.softhfi("manager restart")
    wait_until(lambda: "moved" in other.exec(f"smpquery nodedesc {own.lid('host3')}",
                                             status=None).stdout)


def test_a_part_offers_its_own_host_to_a_guest(stack):
    parts = Parts(stack, TWO, manager="none")
    parts.add(1, "--guest host3,boot=no")
    assert [(row["node"], row["state"]) for row in parts[0].show("guests")] == [
        ("host3", "waiting")]


def test_static_routes_follow_another_parts_power_and_cables(stack):
    parts = Parts(stack, TWO).start()
    for command in "node off host3", "link remove host3", "link add host3 sw1/9", "node on host3":
        parts[1].softhfi(command)
    wait_until(lambda: "host3" in parts[0].exec("smpquery nodedesc 4", status=None).stdout)


def send_datagram(fabric, source_port, data):
    script = ("import socket, sys; s = socket.socket(type=socket.SOCK_DGRAM); "
              f"s.bind(('127.0.0.1', {source_port})); "
              f"s.sendto(open('datagram', 'rb').read(), ('127.0.0.1', {PORT}))")
    (fabric.scratch / "datagram").write_bytes(data)
    fabric.run(sys.executable, "-c", script)


def frame(version=3, kind=1, size=48):
    body = struct.pack(">HB5xQ", version, kind, 1).ljust(size - 8, b"\0")
    return b"SHFI" + struct.pack(">I", zlib.crc32(body)) + body


def test_unwanted_datagrams_are_dropped_and_counted(stack, loop):
    parts = Parts(stack, TWO, loop=loop)
    parts.add(0)
    fabric = parts[0]
    assert fabric.run("ss -Hlnut").stdout.split()[4::6] == [f"127.0.0.1:{PORT}"]
    for reason, data in [("short", b""), ("oversized", frame(size=65100)),
                         ("damaged", frame()[:-1] + b"x"), ("stale", frame(kind=2, size=64))]:
        send_datagram(fabric, PORT + 1, data)
        wait_until(lambda: parts.peer(0, 1)[reason] == 1, reason)
        assert f"datagram_drop: from=p1 reason={reason} size={len(data)}" in fabric.trace()
    send_datagram(fabric, PORT + 2, frame(version=1))
    wait_until(lambda: parts.peer(0, 0)["stranger"] == 1)
    assert parts.peer(0, 1)["why"] == "it has not answered yet"
    send_datagram(fabric, PORT + 1, frame(version=1))
    wait_until(lambda: parts.peer(0, 1)["why"] == "it speaks a different protocol version")


def test_nothing_listens_without_a_placement(new_fabric):
    assert new_fabric(network=True).run("ss -Hanut").stdout == ""


@pytest.mark.parametrize("text, options, status, message", [
    ("a 127.0.0.1:1025 *", "", 1, "--placement and --part go together"),
    ("a 127.0.0.1:1025 *", "--part b", 1, "has no part 'b'"),
    ("a 127.0.0.1:1025 host*", "--part a", 1, "sw0 is placed nowhere"),
    ("a 127.0.0.1:1025 host0 sw0\nb 127.0.0.1:1026 host[123] sw1",
     "--part a --sm none --guest host1,boot=no", 1, "give --guest to that part's daemon"),
    ("a 10.9.9.9:1025 *", "--part a", 2, "is that this machine's address?")])
def test_bad_placements(network, tmp_path, text, options, status, message):
    (tmp_path / "p").write_text(text)
    refused = run(*network.prefix, "softhfi", "run", "--placement", tmp_path / "p",
                  *options.split(), "--", "true", status=status)
    assert message in refused.stderr


@pytest.mark.parametrize("patterns, manager", [
    (TWO, "static"), (THREE, "static"), (TWO, "opensm")])
def test_ib0_connects_to_own_and_other_parts(stack, patterns, manager):
    own, other, *_ = Parts(stack, patterns, manager=manager).start()
    script = """from socket import *
listener = create_server(("", 0))
port = listener.getsockname()[1]
print(*(n for n in (1, 2, 3) if not socket().connect_ex((f"127.77.0.{n + 1}", port))))"""

    def await_reached(hosts):
        wait_until(lambda: own.exec("python3", "-c", script, host="host0").stdout.split() == hosts)

    await_reached(["1", "2", "3"])
    other.softhfi("link down host2")
    await_reached(["1", "3"])
    other.softhfi("link down sw1/47")
    other.softhfi("link down sw1/48")
    await_reached(["1"])
    own.softhfi("link down host0")
    await_reached([])


def answers(part, lid):
    """Whether a real packet gets from host2 to a LID and back."""
    return not part.exec(f"smpquery -t 200 nodedesc {lid}", host="host2", status=None).returncode


@pytest.mark.parametrize("patterns, manager", [(TWO, "static"), (THREE, "opensm"), (TWO, "opafm")])
def test_sockets_and_paths_meet_another_parts_faults(stack, patterns, manager):
    parts = Parts(stack, patterns, manager=manager).start()
    own, lid = parts[1], parts[0].lid("host0")
    switch = parts[2 if patterns == THREE else 0]
    for part, port, direction, lost_path in [
            (parts[0], "host0/1", "in", "host2 host0"), (parts[0], "host0/1", "out", "host0 host2"),
            (switch, "sw0/1", "out", "host2 host0"), (switch, "sw0/1", "in", "host0 host2")]:
        wait_until(lambda: answers(own, lid) and what_arrives(own, HOST0) == ARRIVES)
        part.softhfi(f"fault add drop {port} direction {direction}")
        assert what_arrives(own, HOST0) == LOST
        assert f"stops at {port}: fault " in own.softhfi(f"path {lost_path}", status=8).stdout
        assert not answers(own, lid)
        part.softhfi("fault clear")
    switch.softhfi("fault add delay sw0/1 time 1ms")
    assert what_arrives(own, HOST0) == ARRIVES
    text, = {part.softhfi("path host2 host0").stdout for part in parts}
    assert re.search(r"\n3 +sw0/1 +host0/1 +0 +4x25G\non the way: fault \d+, delay sw0/1 time 1ms"
                     r"\narrives", text)


def test_sockets_and_paths_follow_a_managers_route_in_another_part(stack, new_fabric, tmp_path):
    tables = new_fabric("--sm opensm").exec("dump_fts").stdout
    wrong = re.sub(r"^(0x\w+) 002(.*host1 hfi1_0)", r"\1 001\2", tables, flags=re.M)
    (tmp_path / "tables").write_text(wrong)
    other, own = Parts(stack, TWO, manager="opensm").start(f"-R file -U {tmp_path}/tables")
    wait_until(lambda: what_arrives(own, HOST0) == ARRIVES)
    assert not answers(own, other.lid("host1"))
    assert what_arrives(own, "127.77.0.2") == LOST
    assert re.search(r"stops at host0/1: .*\(wrong_dlid\)",
                     own.softhfi("path host2 host1", status=4).stdout)


def test_a_socket_does_not_reach_another_partition_in_another_part(stack, tmp_path):
    (tmp_path / "partitions").write_text(
        "Default=0x7fff : ALL=full ;\nRed=0x2, indx0 : 0x0011750101000001=full ;\n")
    parts = Parts(stack, TWO, manager="opensm").start(f"-P {tmp_path}/partitions")
    wait_until(lambda: parts[0].shell("cat /sys/class/net/ib0/pkey", host="host0") == "0x8002\n")
    wait_until(lambda: what_arrives(parts[1], "127.77.0.2") == ARRIVES)
    assert what_arrives(parts[1], HOST0) == LOST


def test_a_part_that_cannot_be_asked_is_not_reached(stack, loop):
    other, own = Parts(stack, TWO, loop=loop).start()
    other.softhfi("pause")
    assert "part p1 cannot be asked: this part is paused" in other.softhfi(
        "path host0 host2", status=3).stdout
    other.softhfi("path host0 host1")
    with own.start("softhfi path host2 host0") as killed:
        steady(lambda: killed.returncode)
    assert what_arrives(own, HOST0) == LOST
    assert "part p0 cannot be asked: it has gone silent" in own.softhfi(
        "path host2 host0", status=3).stdout
    other.softhfi("resume")
    own.softhfi("wait path host2 host0")
    wait_until(lambda: what_arrives(own, HOST0) == ARRIVES)

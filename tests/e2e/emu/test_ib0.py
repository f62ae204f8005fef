# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""ib0: the ways of asking about an interface, and IP sockets towards the fabric's addresses."""
import json
import re

import pytest

from harness import Fabric, wait_until
from ib0 import ARRIVES, HOST0, HOST2, LOST, python, what_arrives


@pytest.fixture(scope="module")
def quiet():
    """A fabric that no test changes, on a machine with no interface but lo."""
    with Fabric(network=True) as fabric:
        yield fabric


def test_net_tools(quiet):
    text = re.sub(r"\s+", " ", quiet.exec("ifconfig ib0", host="host2").stdout)
    assert "ib0: flags=4163<UP,BROADCAST,RUNNING,MULTICAST> mtu 2044" in text
    assert f"inet {HOST2} netmask 255.255.0.0 broadcast 127.77.255.255" in text
    assert "txqueuelen 256" in text
    assert re.findall(r"^(\w+): flags", quiet.exec("ifconfig").stdout, re.M) == ["ib0", "lo"]
    assert re.search(r"127.77.0.0 +0.0.0.0 +255.255.0.0 +U .* ib0", quiet.exec("route -n").stdout)
    assert "not permitted" in quiet.exec("ifconfig ib0 mtu 1500", status=1).stderr


def test_iproute2(quiet):
    def ip(words):
        return json.loads(quiet.exec(f"ip -j {words}", host="host2").stdout)

    for words in ("route", "route show dev ib0", f"route get {HOST0}"):
        assert [route["prefsrc"] for route in ip(words)] == [HOST2]
    assert ip(f"route get {HOST0}")[0]["dev"] == "ib0"
    assert ip("route get 127.0.0.1")[0]["dev"] == "lo"
    assert ip("-s link show ib0")[0]["stats64"]["rx"]["packets"] == 0


def test_libc_sysfs_and_ioctls_agree(quiet):
    names, lengths, speed = python(quiet, """
import array
index = int(open("/sys/class/net/ib0/ifindex").read())
assert if_nametoindex("ib0") == index and if_indextoname(index) == "ib0"
assert (index, "ib0") in if_nameindex()
s = socket()
assert fcntl.ioctl(s, 0x8933, struct.pack("40s", b"ib0"))[16:20] == struct.pack("i", index)
assert fcntl.ioctl(s, 0x8910, struct.pack("16xi20x", index)).startswith(b"ib0\\0")
print(*sorted(os.listdir("/sys/class/net/ib0/statistics")))
room = array.array("B", bytes(400))
print(*(struct.unpack("iP", fcntl.ioctl(s, 0x8912, struct.pack("iP", size, address)))[0] // 40
        for size, address in [(0, 0), (40, room.buffer_info()[0]), (400, room.buffer_info()[0])]))
print(open("/sys/class/net/ib0/speed").read().strip())
s.setsockopt(SOL_SOCKET, SO_BINDTODEVICE, b"ib0")
""")
    assert {"rx_bytes", "tx_packets"} <= set(names.split())
    assert (lengths, speed) == ("2 1 2", "100000")


@pytest.mark.parametrize("send, receive", [
    ("s.send(request)", "s.recv(65536)"),
    ("s.sendto(request, (0, 0))", "s.recvfrom(65536)[0]"),
    ("os.write(s.fileno(), request)", "os.read(s.fileno(), 65536)")])
def test_rtnetlink_by_any_call(quiet, send, receive):
    assert python(quiet, f"""
s = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE)
request = struct.pack("IHHIIB", 17, 22, 0x301, 1, 0, AF_INET)  # a dump of addresses
{send}
answer = b""
while answer[-16:-14] != struct.pack("H", 3):
    answer += {receive}
print(answer.count(b"ib0\\0"), answer.count(b"lo\\0"), inet_aton(HOST2) in answer)
""") == ["1 1 True"]


def test_every_view_of_proc_has_it(quiet):
    assert quiet.shell("""
        for net in /proc/net /proc/self/net /proc/$$/net /proc/thread-self/net /proc/$$/task/$$/net
        do grep -c ^ib0 $net/route; (cd $net; grep -c ib0: dev); done
        cd /proc/sys/net/ipv4
        ls conf neigh | grep -c ib0
        cmp conf/ib0/rp_filter conf/lo/rp_filter; ls neigh/ib0/ | grep -x ucast_solicit
        """).split() == ["1"] * 10 + ["2", "ucast_solicit"]


def test_options_take_its_index(quiet):
    assert python(quiet, """
index, group = if_nametoindex("ib0"), inet_aton("239.1.1.1")
request = ctypes.create_string_buffer(b"ib0", 40)
receiver = socket(type=SOCK_DGRAM)
assert not libc.syscall(SYS_ioctl, receiver.fileno(), 0x8933, request)  # SIOCGIFINDEX
assert request[16:20] == struct.pack("i", index)
receiver.bind(("", 0))
receiver.setsockopt(SOL_IP, IP_ADD_MEMBERSHIP, struct.pack("4s4xi", group, index))
for level, name, value, peer in [
        (SOL_SOCKET, 62, index, HOST0),  # SO_BINDTOIFINDEX
        (SOL_IP, 50, struct.pack("!i", index), HOST0),  # IP_UNICAST_IF
        (SOL_IP, IP_MULTICAST_IF, struct.pack("8xi", index), inet_ntoa(group))]:
    sender = socket(type=SOCK_DGRAM)
    sender.setsockopt(level, name, value)
    sender.sendto(peer.encode(), (peer, receiver.getsockname()[1]))
    print(receiver.recv(64).decode())
receiver.setsockopt(SOL_IP, 45, struct.pack("I4xH2x4s120x", index, AF_INET, group))  # leave
""") == [HOST0, HOST0, "239.1.1.1"]


def test_proc_net_dev_stays_live_while_held(quiet):
    assert python(quiet, """
fd = os.open("/proc/net/dev", os.O_RDONLY)
before = os.pread(fd, 4096, 0)
socket(type=SOCK_DGRAM).sendto(b"x", ("127.0.0.1", 9))
after = os.pread(fd, 4096, 0)
print(before != after, [len(line.split()) for line in after.splitlines()[2:] if b"ib0:" in line])
""") == ["True [17]"]


def test_the_source_is_the_hosts_address(quiet):
    assert python(quiet, """
listener = create_server(("", 0))
receiver = socket(type=SOCK_DGRAM)
receiver.bind(("", 0))
for family, any, peer in (AF_INET, "", HOST0), (AF_INET6, "::", "::ffff:" + HOST0):
    for bound in False, True:
        stream, connected, loose = (socket(family, kind)
                                    for kind in (SOCK_STREAM, SOCK_DGRAM, SOCK_DGRAM))
        for each in (connected, loose) if bound else ():
            each.bind((any, 0))
        stream.connect((peer, listener.getsockname()[1]))
        print(listener.accept()[1][0])
        connected.connect((peer, receiver.getsockname()[1]))
        print(connected.getsockname()[0].removeprefix("::ffff:"))
        loose.sendto(b"x", connected.getpeername())
        print(receiver.recvfrom(1)[1][0])
print(create_connection(listener.getsockname()).getsockname()[0])
""") == [HOST2] * 12 + ["127.0.0.1"]


def test_only_the_own_address_can_be_bound(quiet):
    assert python(quiet, """
socket().bind((HOST2, 0))
try:
    socket().bind((HOST0, 0))
except OSError as error:
    print(errno.errorcode[error.errno])
""") == ["EADDRNOTAVAIL"]


@pytest.mark.parametrize("change, outcome", [
    ("link down host1", ARRIVES), ("link down host0", LOST), ("link down host2", LOST),
    ("link down sw0/47", ARRIVES), ("link down sw0/47; link down sw0/48", LOST),
    ("fault add drop host0", LOST),
    ("fault add drop host0 count 1", ARRIVES)])
def test_packets_arrive_only_where_the_fabric_leads(new_fabric, change, outcome):
    fabric = new_fabric(network=True)
    for command in change.split(";"):
        fabric.softhfi(command)
    assert what_arrives(fabric, HOST0) == outcome
    assert what_arrives(fabric, HOST2) == ARRIVES


def test_a_paused_fabric_holds_up_no_socket(new_fabric):
    fabric = new_fabric(network=True)
    fabric.softhfi("pause")
    assert what_arrives(fabric, HOST0) == ARRIVES


WRITES = {
    "writev": "os.writev(fd, [b'x', b''])",
    "sendfile": "os.sendfile(fd, source, None, 1)",
    "splice": "os.splice(pipe_with(b'x'), fd, 1)",
    "stream": "libc.fputc(ord('x'), stream) and not libc.fflush(stream)",
    "child": "not subprocess.call(['/usr/bin/printf', 'x'], stdout=fd)",
    "shell": "not subprocess.call(['bash', '-c', 'printf x >/dev/udp/%s/%d' % peer])",
    "syscall-write": "libc.syscall(SYS_write, fd, b'x', 1)",
    "syscall-sendfile": "libc.syscall(SYS_sendfile, fd, source, None, 1)",
    "syscall-sendto": "libc.syscall(SYS_sendto, fd, b'x', 1, 0, address, 16)",
}


def test_no_way_to_write_a_datagram_goes_round_the_fabric(new_fabric):
    """Each sends one byte, three times. The second meets a pulled cable."""
    assert python(new_fabric(network=True), f"""
receiver, sender = socket(type=SOCK_DGRAM), socket(type=SOCK_DGRAM)
receiver.bind(("", 0))
peer = HOST0, receiver.getsockname()[1]
address = struct.pack("H", AF_INET) + struct.pack("!H4s8x", peer[1], inet_aton(HOST0))
fd, source = sender.fileno(), os.memfd_create("source")
assert not libc.syscall(SYS_connect, fd, address, 16) and sender.getsockname()[0] == HOST2
stream = ctypes.c_void_p(libc.fdopen(fd, b"w"))
os.pwrite(source, b"xxxxxx", 0)

def pipe_with(data):
    ends = os.pipe()
    os.write(ends[1], data)
    return ends[0]

for change in "up", "down", "up":
    os.system(f"softhfi link {{change}} host0 >/dev/null")
    for name, write in {WRITES}.items():
        assert eval(write) == 1, name
        socket(type=SOCK_DGRAM).sendto(b".", ("127.0.0.1", peer[1]))
        print(name, b"".join(iter(lambda: receiver.recv(1), b".")))
print(os.lseek(source, 0, os.SEEK_CUR))
""") == [f"{name} {data}" for data in (b"x", b"", b"x") for name in WRITES] + ["6"]


def test_sockets_work_with_no_descriptor_free(new_fabric):
    fabric = new_fabric(network=True)
    fabric.softhfi("link down host1")
    assert python(fabric, """
import resource, signal
signal.signal(signal.SIGCHLD, lambda *_: print("a child"))
listener, receiver = create_server(("", 0)), socket(type=SOCK_DGRAM)
receiver.bind(("", 0))
streams, sender = [socket(), socket()], socket(type=SOCK_DGRAM)
resource.setrlimit(resource.RLIMIT_NOFILE, (sender.fileno() + 1,) * 2)
for peer in "127.77.0.2", HOST0:
    print(streams.pop(0).connect_ex((peer, listener.getsockname()[1])) == 0)
    streams.append(socket())
    sender.sendto(peer.encode(), (peer, receiver.getsockname()[1]))
print(receiver.recv(64, MSG_DONTWAIT).decode())
assert libc.waitpid(-1, None, 0x40000000) == -1  # __WALL: nothing is left to reap
""") == ["False", "True", HOST0]


def test_no_host_has_the_address(quiet):
    assert what_arrives(quiet, "127.77.0.99") == LOST


def test_a_host_in_another_partition(new_fabric, tmp_path):
    (tmp_path / "partitions").write_text("""Default=0x7fff : ALL=full ;
        Red=0x2, indx0 : 0x0011750101000001=full ;
        """)
    fabric = new_fabric("--sm", "opensm", "--sm-args", f"-P {tmp_path / 'partitions'}",
                        network=True)
    wait_until(lambda: fabric.shell("cat /sys/class/net/ib0/pkey", host="host0") == "0x8002\n",
               timeout=20)
    assert what_arrives(fabric, HOST0) == LOST
    assert what_arrives(fabric, "127.77.0.2") == ARRIVES


def test_a_stream_bound_to_any_address_changes_only_its_source(quiet):
    assert python(quiet, """
import select
listener = create_server(("", 0))
OPTIONS = [(SOL_TCP, TCP_NODELAY), (SOL_SOCKET, SO_RCVBUF), (SOL_SOCKET, SO_REUSEADDR)]
for family, any, peer in (AF_INET, "", HOST0), (AF_INET6, "::", "::ffff:" + HOST0):
    for port in 0, 4000 + family:
        stream, poller = socket(family), select.epoll()
        stream.setblocking(False)
        stream.setsockopt(*OPTIONS[0], 1)
        stream.setsockopt(*OPTIONS[1], 20000)
        poller.register(stream, select.EPOLLIN)
        stream.bind((any, port))
        copy = stream.dup()
        copy.set_inheritable(True)

        def state():
            return ([stream.getsockopt(*option) for option in OPTIONS], stream.getsockname()[1],
                    os.get_blocking(stream.fileno()), stream.get_inheritable(),
                    copy.get_inheritable(), os.listdir("/proc/self/fd"))
        before = state()
        stream.connect_ex((peer, listener.getsockname()[1]))
        assert state() == before
        accepted, source = listener.accept()
        accepted.send(b"x")
        assert poller.poll(30) == [(stream.fileno(), select.EPOLLIN)] and copy.recv(1) == b"x"
        print(source == (HOST2, before[1]))
""") == ["True"] * 4


def test_a_datagram_socket_on_a_port_of_its_choice_keeps_what_it_has_received(quiet):
    assert python(quiet, """
other = socket(type=SOCK_DGRAM)
other.bind(("", 0))
for family, any, peer in (AF_INET, "", HOST0), (AF_INET6, "::", "::ffff:" + HOST0):
    own = socket(family, SOCK_DGRAM)
    own.bind((any, 4000 + family))
    other.sendto(b"early", ("127.0.0.1", 4000 + family))
    own.connect((peer, other.getsockname()[1]))
    own.send(b"x")
    print(other.recvfrom(1)[1] == (HOST2, 4000 + family), own.recv(9),
          own.getsockopt(SOL_IP, IP_MULTICAST_IF))
""") == ["True b'early' 0"] * 2


def test_no_new_id_is_bound_to_an_absent_adapter(new_fabric):
    assert python(new_fabric(network=True), """
from ctypes import *
cm = CDLL("librdmacm.so.1", use_errno=True)
cm.rdma_create_event_channel.restype = c_void_p
channel = c_void_p(cm.rdma_create_event_channel())

def attempt(bind, host):
    id, event = c_void_p(), c_void_p()
    address = struct.pack("HH4s8x", AF_INET, 0, inet_aton(host))
    assert not cm.rdma_create_id(channel, byref(id), None, 0x106)
    if cm.rdma_bind_addr(id, address) if bind else cm.rdma_resolve_addr(id, None, address, 1000):
        return errno.errorcode[get_errno()]
    if bind:
        return "bound"
    assert not cm.rdma_get_cm_event(channel, byref(event))
    kind = c_int.from_address(event.value + 16).value
    cm.rdma_ack_cm_event(event)
    cm.rdma_destroy_id(id)
    return ["resolved", "ADDR_ERROR"][kind]

for present in "no", "yes":
    attempt(False, HOST0)
    subprocess.run(["softhfi", "set", "host2", "present", present], check=True)
    print(attempt(True, HOST2), attempt(False, HOST0), attempt(False, "127.0.0.1"))
""") == ["EADDRNOTAVAIL ADDR_ERROR ENODEV", "bound resolved resolved"]

#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Plain sockets, for tests of IPoIB. Servers print "ready" first.

    ipcheck.py echo PORT                    sends back all that one TCP connection brings
    ipcheck.py transfer HOST PORT MEGABYTES sends random bytes there, and compares the echo
    ipcheck.py member GROUP PORT            joins on ib0, and prints each datagram
    ipcheck.py tell GROUP PORT TEXT         sends one on ib0
    ipcheck.py flood HOST PORT              sends datagrams without end
    ipcheck.py garbage                      puts bytes that are no IP packet on ib0
    ipcheck.py pkey LID PKEY                writes a port's first P_Key
"""
import itertools
import os
import random
import socket
import struct
import sys
import threading


def echo(port):
    server = socket.create_server(("", int(port)), family=socket.AF_INET6, dualstack_ipv6=True)
    print("ready", flush=True)
    with server.accept()[0] as connection:
        while data := connection.recv(1 << 20):
            connection.sendall(data)


def transfer(host, port, megabytes):
    sent = random.randbytes(int(megabytes) << 20)
    with socket.create_connection((host, int(port))) as connection:
        threading.Thread(target=connection.sendall, args=[sent], daemon=True).start()
        print("intact" if connection.makefile("rb").read(len(sent)) == sent else "DAMAGED")


def group_socket(group):
    """With what names the group and ib0 in its options."""
    index = socket.if_nametoindex("ib0")
    if ":" in group:
        request = socket.inet_pton(socket.AF_INET6, group) + struct.pack("i", index)
        return socket.socket(socket.AF_INET6, socket.SOCK_DGRAM), request
    request = socket.inet_aton(group) + struct.pack("4xi", index)
    return socket.socket(type=socket.SOCK_DGRAM), request


def member(group, port):
    udp, request = group_socket(group)
    udp.bind(("", int(port)))
    udp.setsockopt(*(socket.IPPROTO_IPV6, socket.IPV6_JOIN_GROUP) if ":" in group else
                   (socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP), request)
    print("ready", flush=True)
    while True:
        print(udp.recv(2000).decode(), flush=True)


def tell(group, port, text):
    udp, request = group_socket(group)
    udp.setsockopt(*(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_IF, request[16:]) if ":" in group
                   else (socket.IPPROTO_IP, socket.IP_MULTICAST_IF, request))
    udp.sendto(text.encode(), (group, int(port)))


def flood(host, port):
    udp, to = socket.socket(type=socket.SOCK_DGRAM), (socket.gethostbyname(host), int(port))
    for count in itertools.count():
        udp.sendto(bytes(60000), to)
        if count == 100:
            print("ready", flush=True)


def garbage():
    raw = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM)
    raw.sendto(b"\x45\x00\x10\x00" + bytes(30), ("ib0", 0x0800))


def pkey(lid, new):
    from clients.daemon.umadcheck import GET, header, open_agent
    lid_routed, set_method, pkey_table, management = 1, 2, 0x16, 0xffff

    def table(method, data):
        smp = struct.pack(">4B4xQH46x", 1, lid_routed, 1, method, method, pkey_table) + data
        os.write(fd, header(lid=int(lid), timeout=20000, pkey_index=index) + smp.ljust(256, b"\0"))
        return os.read(fd, 320)[128:192]

    fd = open_agent(mgmt_class=lid_routed)
    index = next(i for i in range(16) if management == int(
        open(f"/sys/class/infiniband/hfi1_0/ports/1/pkeys/{i}").read(), 16))
    old = table(GET, b"")
    table(set_method, int(new, 16).to_bytes(2, "big") + old[2:])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])

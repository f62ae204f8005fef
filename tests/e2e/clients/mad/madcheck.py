# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Checks of the MAD layer through umad, each run as host0 of the default fabric by its name."""
import os
import struct
import sys

from clients.daemon.umadcheck import (GET, HEADER, OUI, UMAD, VENDOR, ask, header, open_agent,
                                      readable, register)

LID_ROUTED, SET, PORT_INFO = 1, 2, 0x15


def close_frees_methods_at_once():
    server = {"mgmt_class": VENDOR, "qpn": 1, "oui": OUI, "methods": 1 << GET}
    holder = open_agent(**server)
    for _ in range(1000):
        successor = os.open(UMAD, os.O_RDWR)
        register(holder)
        os.close(holder)
        register(successor, **server)
        holder = successor


def the_own_sma_answers_without_a_timeout():
    fd = open_agent()
    ask(fd, 1, path=(), timeout=0)
    assert readable(fd) and b"host0" in os.read(fd, 320)


def the_answer_to_a_new_lid_is_heard():
    def port_info(method, data):
        smp = struct.pack(">4B4xQH46x", 1, LID_ROUTED, 1, method, method, PORT_INFO) + data
        os.write(fd, header(lid=4, timeout=5000) + smp.ljust(256, b"\0"))
        message = os.read(fd, 320)
        assert HEADER.unpack_from(message)[1] == 0, "timed out"
        return bytearray(message[128:192])

    fd = open_agent(mgmt_class=LID_ROUTED)
    info = port_info(GET, b"")
    info[16:18] = b"\0\x63"
    info[32] &= 0xf0  # leaves the logical and the physical state as they are
    info[33] &= 0x0f
    assert port_info(SET, info)[16:18] == b"\0\x63"


def a_high_lid_without_a_grh_is_unicast():
    """Omni-Path's PortInfo gives host0 the LID 0xc005, at which it then asks itself."""
    def port_info(method, data, **fields):
        smp = struct.pack(">4B4xQH2xI8x", 0x80, LID_ROUTED, 0x80, method, 0, PORT_INFO, 1 << 24)
        os.write(fd, header(pkey_index=2, **fields) + smp + data)

    fd = open_agent(mgmt_class=LID_ROUTED)
    port_info(GET, bytes(8), lid=1)
    lid = (0xc005).to_bytes(4, "big")
    port_info(SET, lid + os.read(fd, 4096)[100:], lid=1, timeout=0)  # answered to the old LID
    port_info(GET, bytes(8), lid=0xc005, timeout=100, retries=50)
    assert os.read(fd, 4096)[96:100] == lid


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    print("passed")

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""agentprobe PORT: questions the SMA and PMA of the adapter on a port of this host's switch.

Prints "question<TAB>answer" lines, without what tells one adapter from another. No manager may be
at work, and the port is left in need of one. Layouts are from Linux's opa_port_info.h and mad.c.
"""
import itertools
import os
import struct
import sys
import time

from clients.daemon.umadcheck import HEADER, UMAD, fcntl, header, registration, REGISTER2

GET, SET, OPA, ONE, START_CONFIG = 1, 2, 0x80, 1 << 24, 1 << 9
DIRECTED, PERFORMANCE, FULL_KEY = 0x81, 4, 2
INIT, ARMED, ACTIVE, POLLING = 2, 3, 4, 2
SMA = dict(NodeDescription=0x10, NodeInfo=0x11, PortInfo=0x15, PKeys=0x16, SLtoSC=0x17,
           Arbitration=0x18, SMInfo=0x20, LED=0x31, CableInfo=0x32, Aggregate=0x80, SCtoSL=0x82,
           SCtoVLt=0x84, SCtoVLnt=0x85, PortStateInfo=0x87, BufferControl=0x8a, CongestionInfo=0x8b,
           CongestionLog=0x8f, CongestionSetting=0x90, CongestionTable=0x91)
NAMES = {number: name for name, number in SMA.items()}
PER_PORT = ("PortInfo PKeys Arbitration LED SCtoVLt SCtoVLnt PortStateInfo BufferControl "
            "CongestionTable").split()
# Names, GUIDs, the neighbour's port and the time.
IDENTITY = dict(NodeDescription=[4], NodeInfo=range(8, 32), PortInfo=[44],
                CongestionLog=range(4, 8))
PORT = int(sys.argv[1])
fd, tids = os.open(UMAD, os.O_RDWR), itertools.count(1)
for mgmt_class, qpn in (DIRECTED, 0), (PERFORMANCE, 1):
    fcntl.ioctl(fd, REGISTER2, registration(mgmt_class, qpn))


def exchange(mad, start, patience=60, **address):
    """The status and the data, or None and nothing."""
    os.write(fd, header(timeout=int(patience * 1000), **{"pkey_index": FULL_KEY, **address}) + mad)
    message = os.read(fd, 4096)
    if HEADER.unpack_from(message)[1]:
        return None, b""
    return int.from_bytes(message[68:70], "big") & 0x7fff, message[64 + start:]


def smp(method, attribute, modifier=None, data=b"", mkey=0, path=(1, PORT), **options):
    if modifier is None:
        modifier = ONE if attribute in PER_PORT else 0
    head = struct.pack(">4BH2BQHHIQ2I", OPA, DIRECTED, OPA, method, 0, 0, len(path), next(tids),
                       SMA.get(attribute, attribute), 0, modifier, mkey, 2**32 - 1, 2**32 - 1)
    # A reply is in whole 8 bytes, and Linux fills up with what its receive buffer held before.
    data += bytes(-len(data) % 8)
    return exchange((head + bytes([0, *path])).ljust(176, b"\0") + data, 176, **options)


def runs(data, since=b""):
    """The bytes that are not as in `since`, with their offsets."""
    changed = itertools.groupby(enumerate(data), lambda at: at[1] != (since[at[0]:] or b"\0")[0])
    found = (list(run) for differs, run in changed if differs)
    return " ".join(f"{run[0][0]}:{bytes(byte for _, byte in run).hex()}" for run in found)


def show(question, answer, since=b"", hidden=()):
    status, data = answer
    if status is None:
        return print(f"{question}\tno reply")
    data = bytearray(data)
    for at in hidden:
        data[at:at + 1] = (since[at:at + 1] or b"\0")[:len(data[at:at + 1])]
    print(f"{question}\tstatus {status:#x}, {len(data)} bytes {runs(data, since)}")


def ask(question, method, attribute, *arguments, since=b"", **options):
    lid = range(4) if attribute == "PortInfo" and not since else ()
    hidden = [*IDENTITY.get(attribute, ()), *lid]
    show(f"{'Get' if method == GET else 'Set'} {NAMES.get(attribute, attribute)} {question}",
         smp(method, attribute, *arguments, **options), since, hidden)


def read(attribute, *arguments):
    status, data = smp(GET, attribute, *arguments)
    assert status == 0
    return data


def patched(data, at, new):
    return data[:at] + new + data[at + len(new):]


def every_attribute():
    for number in [*range(0x10, 0x38), *range(0x81, 0xa0), 0, 2, 0xff90]:
        name = NAMES.get(number, number)
        for modifier in 0, 1, ONE, ONE | 1, ONE | 2, ONE | 0x100, ONE | 1 << 12, ONE | 1 << 16, \
                ONE | 4 << 16, 2 * ONE, 32 * ONE:
            if name != "CableInfo" and (number in NAMES or modifier == ONE):
                ask(f"{modifier:#x}", GET, name, modifier)
        if name not in PER_PORT + ["SLtoSC", "SCtoSL", "CongestionSetting"]:
            ask("read-only", SET, name, 0, bytes(64))
    for name in PER_PORT + ["SLtoSC", "SCtoSL"]:
        ask("of too many", SET, name, 32 * ONE, bytes(8))
    for address, length in (128, 64), (192, 4), (190, 1), (250, 7), (256, 8), (640, 8), (4095, 1):
        ask(f"{length} at {address}", GET, "CableInfo", address << 19 | length - 1 << 13)
    for method in 3, 0x12:
        show(f"SMA method {method}", smp(method, "NodeInfo"))


def segment(name, words, data=b""):
    modifier = ONE if name in PER_PORT else 0
    return struct.pack(">2HI", SMA.get(name, name), words, modifier) + data.ljust(8 * words, b"\0")


def aggregates():
    led, maps = segment("LED", 1), segment("SLtoSC", 4, read("SLtoSC"))
    for method in GET, SET:
        for question, count, data in [
                ("of two", 2, led + maps), ("of none", 0, led), ("of 118", 118, led),
                ("with room to spare", 1, segment("LED", 3)),
                ("with a short segment", 3, led + segment("SLtoSC", 1) + led),
                ("with an unknown segment", 3, led + segment(0x99, 1) + led)]:
            ask(question, method, "Aggregate", count, data)


def rewrite(name, changes, modifier=None, neutral=lambda data: data):
    """Shows what each change does to the next Get, and undoes it."""
    for question, (at, new) in changes.items():
        before = read(name, modifier)
        status, reply = smp(SET, name, modifier, patched(neutral(before), at, new))
        print(f"Set {name} {question}\tstatus {status:#x}, {len(reply)} bytes, then",
              runs(read(name, modifier), before))
        smp(SET, name, modifier, neutral(before))


def tables():
    rewrite("LED", {"on": (0, b"\x80"), "reserved bits": (0, b"\x7f" + b"\xff" * 7)})
    smp(SET, "LED", ONE, b"\x80")
    for name, at in ("PortInfo", 17), ("PortStateInfo", 1):
        print(f"LED in {name}\t{read(name)[at] & 0x40}")
    smp(SET, "LED", ONE, b"\0")
    rewrite("PKeys", {"another": (8, b"\x80\x05"), "the 17th": (32, b"\x80\x05"),
                      "without the limited key": (2, bytes(2))})
    for name in "SLtoSC", "SCtoSL":
        rewrite(name, {"another": (9, b"\3"), "reserved bits": (9, b"\xe3")})
    for section in range(4):
        rewrite("Arbitration", {f"{section} {question}": change for question, change in {
            "another": (2, b"\1\x09"), "the 17th": (32, b"\1\x09"), "VL 31": (2, b"\x1f\x09"),
            "reserved bits": (2, b"\xe1\x09")}.items()}, ONE | section << 16)
    rewrite("BufferControl", {
        "shared": (2, b"\0\x40"), "VL 1": (8, b"\0\x10\0\x10"), "VL 9": (40, b"\0\x10\0\x10"),
        "reserved bits": (0, b"\xff\xff"), "more than there is": (4, b"\x7f\xff")})
    rewrite("CongestionSetting", {"as it is": (0, b""), "all ones": (0, b"\xff" * 198)})
    for first, blocks, limit in ((0, 2, 127), (0, 2, 70), (0, 1, 64), (1, 1, 100), (0, 1, 3),
                                 (30, 2, 0), (0, 0, 0), (0, 1, 0)):
        ask(f"{blocks} from {first} to {limit}", SET, "CongestionTable", blocks * ONE | first,
            struct.pack(">H", limit) + bytes([limit + 1]) * 128 * blocks)


def keeping_states(info):
    return patched(info, 19, b"\0")


def port_info():
    plain = keeping_states(read("PortInfo"))
    changes = {f"byte {at} ^ {bits:#x}": (at, bytes([plain[at] ^ bits]))
               for at in (*range(4, 19), *range(20, 62), *range(64, 109), *range(128, 146),
                          *range(208, 242)) for bits in ((1, 0xff) if at < 80 else (0xff,))}
    changes |= {f"{name} {value:#x}": (at, value.to_bytes(size, "big"))
                for name, at, size, values in [
                    ("LID", 0, 4, (0, 0xf00001, 0xffffff, 1 << 24)),
                    ("SM LID", 108, 4, (0, 0xf00001)),
                    ("widths", 56, 2, (0, 0xfff, 0xffff)), ("downgrades", 62, 2, (0, 8, 16, 0xfff)),
                    ("speeds", 50, 2, (0, 1, 3, 4)), ("VLs", 25, 1, (2, 8, 9)),
                    ("prefix", 120, 8, (5,))] for value in values}
    rewrite("PortInfo", changes, neutral=keeping_states)
    before = read("PortInfo")
    ask("to reregister", SET, "PortInfo", ONE, patched(plain, 47, bytes([plain[47] | 0x80])),
        since=before)
    ask("with a P_Key for 8B", SET, "PortInfo", ONE, patched(plain, 26, b"\1"), since=before)
    for level in 0, 1, 2:
        keyed = patched(patched(plain, 112, b"\0" * 7 + b"\7"), 22, bytes([level << 6]))
        ask(f"M_Key level {level}", SET, "PortInfo", ONE, keyed, since=before)
        ask(f"without the key at {level}", GET, "PortInfo", since=before,
            patience=60 if level < 2 else .2)
        ask(f"without the key at {level}", SET, "LED", ONE, bytes(8), patience=.2)
        ask(f"with the key at {level}", GET, "PortInfo", since=before, mkey=7)
        assert smp(SET, "PortInfo", ONE, plain, mkey=7)[0] == 0


def performance(lid):
    def pma(question, method, attribute, modifier=ONE, data=b"", base=OPA, version=None, hidden=(),
            **options):
        start = 24 if base == OPA else 64
        mad = struct.pack(">4B4xQH2xI", base, PERFORMANCE, version or base, method, next(tids),
                          attribute, modifier).ljust(start, b"\0") + data
        answer = exchange(mad.ljust(40 if base == OPA else 256, b"\0"), start, agent=1,
                          lid=lid, qpn=1, **options)
        if question:
            show(f"PMA {'Get' if method == GET else 'Set'} {attribute:#x} {question}", answer,
                 hidden=hidden)

    def ports(mask, select):
        return struct.pack(">24xQI4x", mask, select)

    # The test has set the errors. Traffic, which is the first six counters of each run, differs.
    def traffic(first, vls_at, vl_size):
        return [*range(first, first + 48),
                *(at + byte for at in range(vls_at, 2000, vl_size) for byte in range(32))]

    # Earlier tests may have left errors that a guest's driver counts by itself, and their details.
    pma("", SET, 0x41, data=ports(2, 0b1111 << 13 | 1 << 6))
    pma("", SET, 0x44, data=ports(2, 0xffffffff))
    details = [at for at in range(49, 112) if at not in (72, 80, 88, 96, 104, 106)]
    for vls in 0, 1, 0x8001, 0x80ff, 0x100, 0xffffffff:
        for port in 0, 1, 2:
            pma(f"port {port} VLs {vls:#x}", GET, 0x40, data=struct.pack(">B3xI", port, vls),
                hidden=traffic(8, 216, 112))
        pma(f"VLs {vls:#x}", GET, 0x42, data=ports(2, vls), hidden=traffic(48, 176, 104))
        if not vls & ~0x80ff:  # beyond its VLs the driver reads past its counters
            pma(f"VLs {vls:#x}", GET, 0x43, data=ports(2, vls))
    pma("at a low resolution", GET, 0x42, data=ports(2, 0)[:39] + b"\x11",
        hidden=traffic(48, 176, 104))
    for method, attribute in itertools.product((GET, SET), (1, 2, *range(0x40, 0x46))):
        for modifier, mask in (0, 2), (ONE, 0), (ONE, 1), (ONE, 2), (ONE, 4), (ONE, 6), \
                (2 * ONE, 6):
            pma(f"modifier {modifier:#x} ports {mask}", method, attribute, modifier, ports(mask, 0),
                hidden=traffic(8, 216, 112) if attribute == 0x40 else
                traffic(48, 176, 104) if attribute == 0x42 else details)
    pma("by method 3", 3, 1, 0)
    pma("of version 1", GET, 1, 0, version=1)
    pma("with the limited key", GET, 1, 0, pkey_index=1, patience=.5)
    for attribute, hidden in (0x12, range(20, 44)), (0x1d, range(8, 192)):
        for port, modifier in (1, 0), (2, 0), (1, 1):
            pma(f"of InfiniBand, port {port} modifier {modifier}", GET, attribute, modifier,
                bytes([0, port]), base=1, hidden=hidden)
    for bit in range(16, 4, -1):
        pma(f"clears bit {bit}", SET, 0x41, data=ports(2, 1 << bit))
        pma(f"after clearing bit {bit}", GET, 0x43, data=ports(2, 0))


def change_state(question, logical, physical=0, modifier=ONE):
    ask(f"{question} to {logical}/{physical}", SET, "PortStateInfo", modifier,
        bytes([0, 0, 0, physical << 4 | logical]) + bytes(4))


def states():
    for logical, physical in [*((state, 0) for state in range(7)), (4, 5), (0, 5), (0, 1), (0, 4),
                              (0, 9), (0, 11), (0, 15), (3, 5), (4, 2)]:
        change_state("from Active", logical, physical)
    for name in "SCtoVLt", "SCtoVLnt":
        rewrite(name, {"while Active": (3, b"\1")})

    smp(SET, "PortStateInfo", ONE | PORT, bytes([0, 0, 0, POLLING << 4]) + bytes(4), path=(1,))
    while smp(GET, "PortStateInfo", patience=.2)[1][3:4] != bytes([0x50 | INIT]):
        time.sleep(.1)
    for name in PER_PORT:
        ask("after a bounce", GET, name)
    for name in "SCtoVLt", "SCtoVLnt":
        rewrite(name, {"in Init": (3, b"\1"), "VL 12": (3, b"\x0c"), "VL 15": (3, b"\x0f"),
                       "VL 31": (3, b"\x1f"), "reserved bits": (3, b"\xe1")})
    ask("asynchronously", SET, "SCtoVLt", ONE | 1 << 12, read("SCtoVLt"))
    for logical in 1, INIT, ARMED, ACTIVE:
        change_state("from Init", logical)
    change_state("without credits", ARMED, modifier=ONE | START_CONFIG)


def main():
    credits = read("BufferControl")
    smp(SET, "PortInfo", ONE, patched(keeping_states(read("PortInfo")), 30, bytes(6)))  # violations
    every_attribute()
    aggregates()
    performance(int.from_bytes(read("PortInfo")[:4], "big"))
    tables()
    port_info()
    states()
    ask("in Init", SET, "BufferControl", ONE, credits)
    change_state("with credits", ARMED)
    ask("when Armed", GET, "PortInfo")
    for logical in INIT, ARMED, ACTIVE:
        change_state("from Armed", logical)
    # A request to reregister marks the end for whoever watches the port's events.
    plain = keeping_states(read("PortInfo"))
    smp(SET, "PortInfo", ONE, patched(plain, 47, bytes([plain[47] | 0x80])))


main()

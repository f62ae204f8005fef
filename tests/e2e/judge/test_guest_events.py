# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The formats, text and filters of trace events, in Linux's tracefs and in ours."""
import re
import struct

from guests import GUEST, OTHER_GUEST, address_of
from harness import softhfi
from judging import assert_agree, judge
from tracing import parse, replay

TRACEFS = "/sys/kernel/tracing"
PAGE, PADDING, TIME_EXTEND = 4096, 29, 30
FILTERS = ["etype == 4", "etype == BYPASS", "nosuch == 1", 'dev ~ "0000:81*" && tlen > 300',
           "eflags & 0x8000000000000000", "etail == -1"]


def our_events():
    return [event for event in re.findall(r"^\w+:\w+", softhfi("trace list").stdout, re.M)
            if not event.startswith("softhfi")]


def test_formats(guests):
    paths = " ".join(event.replace(":", "/") + "/format" for event in our_events())

    def ask(host):
        text = guests.sh(f"cd {TRACEFS}/events; cat header_page header_event {paths} || :", host)
        return {"headers": text.partition("name: ")[0],
                **dict(re.findall(r"^name: (\w+)\nID: \d+\n(.*?)^print fmt", text, re.M | re.S))}

    guests.sh("modprobe rpcrdma")
    judge(ask, 80, {"hfi1_fault_.*": "Fault events"})


def test_filters(guests):
    def ask(host):
        script = "".join(f"echo '--- {text}'; echo '{text}' 2>/dev/null >filter || echo refused\n"
                         "cat filter\n" for text in FILTERS)
        text = guests.sh(f"cd {TRACEFS}/events/hfi1_rx/hfi1_rcvhdr\n{script} echo 0 >filter", host)
        return dict(part.strip().split("\n", 1) for part in text.split("--- ")[1:])

    judge(ask, len(FILTERS))


def records_in(pages):
    """By the rules of header_event."""
    for start in range(0, len(pages), PAGE):
        at, end = start + 16, start + 16 + struct.unpack_from("<H", pages, start + 8)[0]
        while at < end:
            head, length = struct.unpack_from("<II", pages + bytes(4), at)
            kind = head % 32
            size = 8 if kind >= TIME_EXTEND else 4 + (length if kind in (0, PADDING) else 4 * kind)
            if kind < PADDING:
                yield pages[at + (4 if kind else 8):at + size]
            at += size


def test_linuxs_records_print_in_its_words(guests, tmp_path):
    events = [event for event in our_events() if not re.search("hfi1_fault_|rpcrdma", event)]
    lid = int(guests.sh("cat /sys/class/infiniband/hfi1_0/ports/1/lid"), 16)
    guests.sh(f"""
        here=$PWD; mkdir {TRACEFS}/instances/judge; cd {TRACEFS}/instances/judge
        echo 0 >tracing_on; echo 4096 >buffer_size_kb
        echo {' '.join(events)} >set_event; echo 1 >tracing_on
        smpquery -D nodeinfo 0,1 && opasmaquery -o bfrctrl && hfi1probe {lid}
        verbscheck resizing && cmprobe {address_of(GUEST)} {address_of(OTHER_GUEST)}
        echo 0 >tracing_on; cat trace >$here/kernel.txt
        dd if=per_cpu/cpu0/trace_pipe_raw iflag=nonblock bs={PAGE} of=$here/kernel.pages || :
        cd ..; rmdir judge""")
    lines = parse((guests.scratch / "kernel.txt").read_text())
    records = records_in((guests.scratch / "kernel.pages").read_bytes())
    entries = [b"\0" + line[4].encode() + b"\0" + record[8:]
               for line, record in zip(lines, records, strict=True)]

    def texts(printed):
        """The kernel hides pointers behind a hash."""
        return {f"{line[4]} {number}": re.sub(r"\b[0-9a-f]{16}\b|\(____ptrval____\)", "*", line[5])
                for number, line in enumerate(printed)}

    for printed in replay(tmp_path, entries):
        assert_agree(texts(lines), texts(printed), 500)
    assert len({line[4] for line in lines}) >= 35

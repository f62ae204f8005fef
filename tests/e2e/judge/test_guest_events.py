# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The formats, text and filters of trace events, in Linux's tracefs and in ours."""
import re
import struct

from guests import GUEST, OTHER_GUEST, PORT, address_of
from harness import softhfi
from judging import assert_agree, judge
from tracing import parse, replay

TRACEFS = "/sys/kernel/tracing"
PAGE, PADDING, TIME_EXTEND = 4096, 29, 30
FILTERS = ["etype == 4", "etype == BYPASS", "nosuch == 1", 'dev ~ "0000:81*" && tlen > 300',
           "eflags & 0x8000000000000000", "etail == -1"]
# The kernel hides what it prints with %p behind a hash, or altogether until it has entropy.
POINTER = re.compile(r"(\b|(?<=piobase:0x))[0-9a-f]{16}\b|\(____ptrval____\)")
# It gets these numbers of IPoIB's queues and engines by following a pointer, not from the record.
FOLLOWED = re.compile(r"(?<=sde \*):\d+ cpu \d+|(?<=txq \*),\d+")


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
    """The text of ctxt_rsm_hist is not in its record: it counts all that Linux has ever printed."""
    events = [event for event in our_events()
              if not re.search("hfi1_fault_|rpcrdma|ctxt_rsm_hist", event)]
    lid = int(guests.sh("cat /sys/class/infiniband/hfi1_0/ports/1/lid"), 16)
    instance = f"{TRACEFS}/instances/judge"
    guests.sh(f"mkdir {instance}")
    try:
        # The query tools give up after a second, which a guest on a busy machine can exceed.
        guests.sh(f"""
            cd {instance}; echo 0 >tracing_on; echo 4096 >buffer_size_kb
            echo {' '.join(events)} >set_event; echo 1 >tracing_on
            until smpquery -D nodeinfo 0,1; do :; done
            until opasmaquery -o bfrctrl; do :; done
            until ping -c 1 -W 2 {address_of(OTHER_GUEST)}; do :; done
            cat {PORT}/counters/port_rcv_errors
            hfi1probe {lid}
            verbscheck resizing
            cmprobe {address_of(GUEST)} {address_of(OTHER_GUEST)}""")
        with guests.header_generation():
            guests.exec("hfi1probe", lid, host=GUEST)
        guests.sh(f"""
            echo 0 >{instance}/tracing_on; cat {instance}/trace >kernel.txt
            dd if={instance}/per_cpu/cpu0/trace_pipe_raw iflag=nonblock bs={PAGE} \\
                of=kernel.pages || :""")
    finally:
        guests.sh(f"rmdir {instance}")
    lines = parse((guests.scratch / "kernel.txt").read_text())
    records = records_in((guests.scratch / "kernel.pages").read_bytes())
    entries = [b"\0" + line[4].encode() + b"\0" + record[8:]
               for line, record in zip(lines, records, strict=True)]

    def texts(printed):
        return {f"{line[4]} {number}": FOLLOWED.sub("", POINTER.sub("*", line[5]))
                for number, line in enumerate(printed)}

    for printed in replay(tmp_path, entries):
        assert_agree(texts(lines), texts(printed), 500)
    fired = {line[4] for line in lines}
    assert len(fired) >= 35
    assert fired >= {"hfi1_CNTR", "hfi1_uctxtdata", "hfi1_sdma_descriptor", "hfi1_sdma_user_header",
                     "hfi1_sdma_user_header_ahg", "hfi1_tx_produce"}

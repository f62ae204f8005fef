# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Every event's format, in trace-cmd, and who fires it."""
import json
import random
import re

import pytest

from harness import BUILD, ROOT, run, softhfi, wait_until
from pairs import run_pair
from psm_support import mpicheck
from rdmacm import SERVER, serve
from tracing import SMP, replay

# No print format can count records, as the kernel's and our own printer do.
STATEFUL = "ctxt_rsm_hist"
# These need an option or a mishap that the tests of their own feature arrange.
RARE = re.compile(r"datagram_drop|stale_region|rvt_rnrnak_.*|ctxt_rsm_hist|"
                  r"hfi1_(opfn|msg|tid|eflags|rcv_tid|txq|tx|flow)_.*")
MANUAL = (ROOT / "docs/events.md").read_text()
FIELD = re.compile(r"field:(.*) (\w+)(\[\d*\])?;\toffset:(\d+);\tsize:(\d+)")


@pytest.fixture(scope="module")
def formats():
    """The fields of each event: type, name, array suffix, offset and size."""
    text = softhfi("trace list --format").stdout
    return {name: FIELD.findall(body)[4:]
            for name, body in re.findall(r"^name: (\w+)\n(.*?)^print fmt", text, re.M | re.S)}


def synthetic(name, fields, generator, **values):
    fixed = bytearray(max(int(offset) + int(size) for *_, offset, size in fields))
    variable = b""
    for kind, field, _, offset, size in fields:
        offset, size = int(offset), int(size)
        if kind.startswith("__data_loc"):
            data = f"{field}_text\0".encode() if "char" in kind else generator.randbytes(36)
            value = len(data) << 16 | len(fixed) + len(variable)
            variable += data
        else:
            bits = 1 if kind == "bool" else generator.choice([2, 8 * size])
            value = values.get(field, generator.getrandbits(bits))
        fixed[offset:offset + size] = value.to_bytes(size, "little")
    return b"\0" + name.encode() + b"\0" + fixed[8:] + variable


def test_trace_cmd_prints_every_format_as_we_do(formats, tmp_path):
    generator = random.Random(1)
    entries = [synthetic(name, fields, generator) for name, fields in formats.items()
               for _ in range(8) if name != STATEFUL and not name.endswith("ibhdr")]
    entries += [synthetic(name, fields, generator, opcode=opcode, l4=l4, etype=4 if l4 else 2,
                          hdr_type=int(l4 > 0))
                for name, fields in formats.items() if name.endswith("ibhdr")
                for opcode in range(256) for l4 in (0, generator.choice([8, 9, 10]))]
    ours, theirs = replay(tmp_path, entries)
    assert len(ours) == len(entries)
    for our_line, their_line in zip(ours, theirs, strict=True):
        assert our_line == their_line


def declared():
    return {event["event"] for event in json.loads(softhfi("trace list -j").stdout)}


def format_only():
    section = MANUAL.split("## Format only")[1].split("\n## ")[0]
    return set(re.findall(r"^\| `(\w+)`", section, re.M))


def test_every_event_has_a_call_site_or_is_listed_as_format_only():
    symbols = (BUILD / "tests/e2e/clients/trace/symbols-used.txt").read_text()
    rpcping = "".join(path.read_text() for path in ROOT.glob("tools/rpcping/*.c"))
    used = re.findall(r"(?:trace_event_|trace\(trace_self\(\), )(\w+)", symbols + rpcping)
    assert declared() - set(used) == format_only()


def test_the_manuals_list_is_current(tmp_path):
    run(ROOT / "docs/list-events", "softhfi", tmp_path / "events.md")
    assert (tmp_path / "events.md").read_text() == MANUAL, "run docs/list-events build/softhfi"


def use_everything(fabric):
    fabric.shell(f"{SMP}; opasmaquery -o nodeinfo 1; perfquery -R")
    mpicheck(fabric, 2, "--mca pml cm --mca mtl psm2")
    with serve(fabric, "softhfi-rpcping -s"):
        fabric.exec(f"softhfi-rpcping {SERVER} -c 1 --callbacks 1", host="host2")
    with fabric.start("softhfi capture -w /dev/null host0") as capture:
        capture.wait_for("capturing")
        fabric.softhfi("fault add drop host0 count 1 direction in class smp")
        # smpquery would give up at the same moment, and might never read its request back.
        fabric.exec("smpdump -t 10 -D 0,1 0x10", status=None)
    fabric.softhfi("fault add corrupt host0 count 1 direction in class smp")
    fabric.exec("smpdump -t 10 -D 0,1 0x10", status=None)
    for opcode in ("0x01", "0x02"):  # lost in the middle of a message, and at its end
        fabric.softhfi(f"fault add drop host2 count 1 opcode {opcode}")
        run_pair(fabric, "ibv_rc_pingpong -n 2 -s 4096")
    run_pair(fabric, "ib_send_bw -n 5 -s 8192")


def test_ordinary_use_fires_nearly_every_event(new_fabric):
    fabric = new_fabric("-e all --trace-size 64M", network=True)
    use_everything(fabric)
    managed = new_fabric("--sm opensm")
    managed.exec("saquery NR")
    managed.softhfi("link down host3")
    wait_until(lambda: "mad_notice" in managed.trace())
    fired = set(re.findall(r"\d: (\w+): ", fabric.trace() + managed.trace()))
    assert sorted(event for event in declared() - format_only() - fired
                  if not RARE.fullmatch(event)) == []


def test_values_are_the_drivers(new_fabric):
    fabric = new_fabric("-e hfi1_ibhdrs -e rvt_cq -e rvt_tx", network=True)
    fabric.shell(f"{SMP}; perfquery 3 1")
    run_pair(fabric, "ibv_rc_pingpong -n 2 -s 64")
    trace = fabric.trace()
    sent = set(re.findall(r" (pio|sdma)_output_ibhdr: .*? qpn:0x00000([01]) ", trace))
    assert sent == {("pio", "0"), ("sdma", "1")}
    tails = re.findall(r"ctxt (\d+) SlowPath: \d DmaRtail: (\d)", trace)
    assert {(context == "0", tail) for context, tail in tails} == {(True, "1"), (False, "0")}
    assert set(re.findall(r"user cq (\w+)", trace)) == {"true"}
    assert set(re.findall(r"size (\d) avail \d head (\d)", trace)) == {("3", "0"), ("3", "1")}
    posted = re.findall(r"rvt_post_one_wr: \S+ wqe (\w+)", trace)
    completed = re.findall(r"rvt_qp_send_completion: .* wqe (\w+)", trace)
    assert len(set(posted)) > 1 and sorted(posted) == sorted(completed)


def test_formats_spell_types_as_the_kernel_does(formats):
    types = {field[0] for fields in formats.values() for field in fields}
    assert {"bool", "struct rvt_swqe *", "enum ib_wr_opcode"} <= types and "_Bool" not in types

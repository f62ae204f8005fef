# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""softhfi trace, and its files in trace-cmd and KernelShark's library."""
import ctypes
import json
import re
import time

import pytest

from harness import run, softhfi, wait_until
from tracing import SMP, parse, records, report

DEFAULT_SYSTEMS = {"ib_mad", "ib_umad", "hfi1_rx", "hfi1_tid", "rpcrdma", "softhfi",
                   "softhfi_mad"}


@pytest.fixture
def traced(fabric):
    """The shared fabric, with the default events on and nothing recorded."""
    for command in ("disable all", "enable " + " ".join(DEFAULT_SYSTEMS), "filter all 0", "clear"):
        fabric.softhfi("trace " + command)
    return fabric


def listing(fabric):
    return json.loads(fabric.softhfi("trace list -j").stdout)


def stats(fabric):
    return json.loads(fabric.softhfi("trace stats -j").stdout)[0]


def test_default_events_and_the_e_option(new_fabric):
    events = listing(new_fabric("-e 'rvt_q*' -e '!ib_umad'"))
    on = DEFAULT_SYSTEMS - {"ib_umad"} | {"rvt_qp"}
    assert all(event["enabled"] == (event["system"] in on or event["event"].startswith("rvt_q"))
               for event in events)
    assert not any(event["enabled"] for event in listing(new_fabric("-e none")))


def test_each_hop_is_shown_under_its_node(traced):
    before = time.monotonic()
    traced.exec(SMP)
    hops = [line for line in parse(traced.trace()) if line[4] == "ib_mad_handle_ib_smi"][-6:]
    assert [(task, re.search(r"hop_ptr (\d)", text)[1]) for task, *_, text in hops] == [
        ("sw0", "1"), ("sw1", "2"), ("host2", "3"), ("sw1", "3"), ("sw0", "2"), ("host0", "1")]
    assert before < float(hops[0][3]) <= float(hops[-1][3]) < time.monotonic()


def test_compact_view(traced):
    traced.exec(SMP)
    traced.exec("opasmaquery -o nodeinfo 1")
    traced.exec("smpquery -D nodedesc 0")
    traced.exec(f"perfquery {traced.lid('host3')}")
    text = re.sub(r" tid \w+", "", traced.softhfi("trace show --compact").stdout)
    lines = "\n".join(" ".join(line.split()[1:]) for line in text.splitlines())
    assert """host0 send SubnGet(NodeDescription) path 0,1,47,1
sw0 hop 1/3 SubnGet(NodeDescription) path 0,1,47,1
sw1 hop 2/3 SubnGet(NodeDescription) path 0,1,47,1
host2 hop 3/3 SubnGet(NodeDescription) path 0,1,47,1
sw1 back 1/3 SubnGetResp(NodeDescription) path 0,1,47,1
sw0 back 2/3 SubnGetResp(NodeDescription) path 0,1,47,1
host0 back 3/3 SubnGetResp(NodeDescription) path 0,1,47,1
""" in lines
    assert "sw0 hop 1/1 SubnGet(NodeInfo) path 0,1\nhost0 back 1/1 SubnGetResp(NodeInfo)" in lines
    assert "host0 local SubnGet(NodeDescription) path 0\n" in lines
    assert "host3 receive PerfGet(PortCounters) from lid 1\n" in lines


def test_compact_view_keeps_concurrent_smps_apart(traced):
    traced.exec("ibnetdiscover --outstanding_smps 16")
    journeys = {}
    for line in traced.softhfi("trace show --compact").stdout.splitlines():
        if hop := re.search(r"(hop|back) (\d)/(\d) .*(\(.*)", line):
            journeys.setdefault(hop[4], []).append((hop[1], int(hop[2]), int(hop[3])))
    assert len(journeys) > 50
    for hops in journeys.values():
        count = hops[0][2]
        assert hops == [(way, n + 1, count) for way in ("hop", "back") for n in range(count)]


def test_narrowing_and_json(traced):
    traced.exec(SMP)
    guid = traced.show("nodes", "sw1")[0]["guid"]
    for name in ("host2", "host2 hfi1_0"):
        chosen = records(traced, "-n", name, "-n", guid, "-e", "hfi1_rcvhdr", "-e", "*out_ib_smi")
        assert {(record["task"], record["event"]) for record in chosen} == {
            ("sw1", "ib_mad_handle_out_ib_smi"), ("host2", "ib_mad_handle_out_ib_smi"),
            ("host2", "hfi1_rcvhdr")}
    arrival = records(traced, "-e", "hfi1_rcvhdr")[0]
    assert arrival["fields"]["tlen"] == 8 + 12 + 8 + 256 + 4
    assert "etype 2,IB hlen 28 tlen 288" in arrival["text"]


def test_filters_switches_and_stopping(traced):
    traced.softhfi("trace disable all")
    traced.softhfi("trace enable ib_mad_handle_ib_smi hfi1_rx:hfi1_rcvhdr")
    traced.softhfi("trace", "filter", "ib_mad", 'hop_ptr == 2 && comm ~ "*1"')
    traced.softhfi("trace", "filter", "hfi1_rcvhdr", "tlen > 288")
    assert re.search(r"hfi1_rcvhdr +on  if tlen > 288", traced.softhfi("trace list hfi1_rx").stdout)
    traced.softhfi("trace stop")
    traced.exec(SMP)
    assert not records(traced)
    traced.softhfi("trace start")
    traced.exec(SMP)
    assert {(record["task"], record["fields"]["hop_ptr"]) for record in records(traced)} == {
        ("sw1", 2)}


@pytest.mark.parametrize("command, message", [
    ("enable hfi1_dbg hfi1_rcvhrd", "'hfi1_rcvhrd'; did you mean 'hfi1_rx:hfi1_rcvhdr'?"),
    ("disable ib_mda", "did you mean 'ib_mad'?"),
    ("show -e rcvhdr", "did you mean 'hfi1_rx:hfi1_rcvhdr'?"),
    ("show -n hots1", "did you mean 'host1'?"),
    ("filter hfi1_rcvhdr 'tlen > 1 && etyp == 4'",
     "column 13: Field not found; did you mean 'etype'?\n"
     "  tlen > 1 && etyp == 4\n"
     "              ^"),
    ("size 12Q", "no size"),
    ("mode sideways", "overwrite or stop"),
    ("save /nowhere/a.dat", "/nowhere/a.dat: No such file"),
])
def test_bad_input_changes_nothing(fabric, command, message):
    before = listing(fabric)
    assert message in fabric.softhfi("trace " + command, status=1).stderr
    assert listing(fabric) == before


def test_bad_options_and_no_fabric(tmp_path):
    env = {"SOFTHFI_DIR": str(tmp_path / "none")}
    assert "softhfi up" in softhfi("trace show", env=env, status=2).stderr
    assert "hfi1_rx:hfi1_rcvhdr" in softhfi("trace list", env=env).stdout
    for options, message in (("-e ib_mda", "did you mean 'ib_mad'"), ("--trace-size 0", "no size"),
                             ("-o /nowhere/a.dat", "cannot write /nowhere/a.dat")):
        refused = softhfi(f"run {options} -- echo ran", status=1)
        assert message in refused.stderr and not refused.stdout


def test_pipe_consumes_and_ends_with_the_fabric(new_fabric):
    fabric = new_fabric()
    narrow = fabric.start("softhfi trace pipe -n host2")
    fabric.exec(SMP)
    narrow.wait_for("host2-3 .*ib_mad_handle_ib_smi")
    expected = fabric.trace()
    pipe = fabric.start("softhfi trace pipe")
    wait_until(lambda: not stats(fabric)["entries"])
    assert pipe.stdout.startswith(expected) and stats(fabric)["read"] >= len(parse(expected))
    fabric.exec("smpquery -D nodedesc 0,1,2")
    fabric.down()
    assert "host1-2 " in pipe.wait().stdout and "host0" not in narrow.wait().stdout


def test_losses_modes_and_resizing(new_fabric):
    fabric = new_fabric("--trace-size 16K")
    fabric.exec("ibnetdiscover")
    fabric.softhfi("trace stop")
    lost = stats(fabric)["overrun"]
    assert lost > 0 and stats(fabric)["size_kb"] == 16
    assert fabric.trace().startswith(f"CPU:0 [LOST {lost} EVENTS]\n")
    assert records(fabric)[0]["lost_before"] == lost
    fabric.softhfi("trace save lost.dat")
    assert f"CPU:0 [{lost} EVENTS DROPPED]" in report(fabric.scratch / "lost.dat")

    kept = parse(fabric.trace())
    fabric.softhfi("trace size 32K")
    assert stats(fabric)["size_kb"] == 32 and parse(fabric.trace()) == kept

    for command in ("mode stop", "clear", "start"):
        fabric.softhfi("trace " + command)
    fabric.exec("ibnetdiscover")
    assert stats(fabric)["dropped"] > 0 and stats(fabric)["overrun"] == 0
    assert records(fabric)[0]["event"] == "ib_mad_create_agent"


class Entry(ctypes.Structure):
    _fields_ = [("next", ctypes.c_void_p), ("visible", ctypes.c_uint16), ("stream", ctypes.c_int16),
                ("event", ctypes.c_int16), ("cpu", ctypes.c_int16), ("pid", ctypes.c_int32)]


def kernelshark(path):
    """The names of KernelShark's task lanes, and the lane and text of each of its rows."""
    library = ctypes.CDLL("libkshark.so.2")
    library.kshark_comm_from_pid.restype = library.kshark_get_info.restype = ctypes.c_char_p
    context, pids = ctypes.c_void_p(), ctypes.POINTER(ctypes.c_int)()
    rows = ctypes.POINTER(ctypes.POINTER(Entry))()
    assert library.kshark_instance(ctypes.byref(context))
    stream = library.kshark_open(context, bytes(path))
    assert stream >= 0
    row_count = library.kshark_load_entries(context, stream, ctypes.byref(rows))
    lane_count = library.kshark_get_task_pids(context, stream, ctypes.byref(pids))
    lanes = {pid: library.kshark_comm_from_pid(stream, pid).decode() for pid in pids[:lane_count]}
    return set(lanes.values()), [(lanes[row.contents.pid], library.kshark_get_info(row).decode())
                                 for row in rows[:row_count]]


def test_trace_cmd_and_kernelshark_agree_with_show(tmp_path):
    script = f"({SMP}; opasmaquery -o nodeinfo 1 47 1) >&2; softhfi trace stop; softhfi trace show"
    shown = parse(softhfi("run", "-e", "all", "-o", "a.dat", "--", "sh", "-c", script,
                          cwd=tmp_path).stdout)
    assert len(shown) > 100 and parse(report(tmp_path / "a.dat")) == shown

    filtered = parse(report("-F", "ib_mad_handle_opa_smi: hop_ptr == 3", "-i", tmp_path / "a.dat"))
    assert [line[0] for line in filtered] == ["host2", "sw1"]
    run("trace-cmd convert -i a.dat -o small.dat --file-version 7", cwd=tmp_path)
    assert parse(report(tmp_path / "small.dat")) == shown

    lanes, rows = kernelshark(tmp_path / "a.dat")
    assert {"host0", "host2", "sw0", "sw1"} <= lanes
    assert rows == [(line[0], line[5]) for line in shown]


def test_a_killed_daemons_events_are_saved_and_a_failed_save_harms_nothing(new_fabric):
    fabric = new_fabric()
    fabric.exec(SMP)
    fabric.kill()
    fabric.softhfi("trace save a.dat")
    saved = fabric.scratch / "a.dat"
    assert "host2" in report(saved) and parse(report(saved)) == parse(fabric.trace())

    before = saved.read_bytes()
    failed = fabric.run("prlimit --fsize=8192 softhfi trace save a.dat", status=1)
    assert "a.dat: File too large" in failed.stderr
    assert saved.read_bytes() == before and list(fabric.scratch.glob("a.dat*")) == [saved]


def test_several_fabrics_share_a_timeline(new_fabric):
    first, second = new_fabric("-e none -e ib_umad_write"), new_fabric("-e none -e ib_umad_write")
    for fabric, host in ((first, "host0"), (second, "host1"), (first, "host2")):
        fabric.exec("smpdump -D 0,1 0x10", host=host)
    merged = records(first, "--from", first.dir, "--from", second.dir)
    assert [(record["task"], record["cpu"]) for record in merged] == [
        ("host0", 0), ("host1", 1), ("host2", 0)]

    for fabric in (first, second):
        fabric.softhfi("trace save --date a.dat")
    text = report("-i", first.scratch / "a.dat", "-i", second.scratch / "a.dat")
    lines = re.findall(r"(host\d)-\d +\[000\] +(?:\S{5} +)?(\d+)\.", text)
    assert [host for host, _ in lines] == ["host0", "host1", "host2"]
    assert abs(int(lines[0][1]) - time.time()) < 600


def test_hostile_descriptions_break_nothing(new_fabric, tmp_path):
    (tmp_path / "t.topo").write_bytes(
        b'Switch 4 "S-0000000000000010" # "s\x1b[2J%s%n\\\xff\xc2\x9b w-1 [000]"\n'
        b'[1] "H-0000000000000020"[1]\n\n'
        b'Ca 1 "H-0000000000000020" # "h\x07\x1b]0;x\' hfi1_0"\n'
        b'[1] "S-0000000000000010"[1]\n')
    fabric = new_fabric("-t", tmp_path / "t.topo")
    fabric.exec("smpquery -D nodeinfo 0,1")
    fabric.exec("smpquery -t 10 -D nodeinfo 0,1,3", status=None)
    fabric.softhfi("trace stop")
    fabric.softhfi("trace save a.dat")
    shown = records(fabric)
    assert any(record["event"] == "drop" for record in shown)
    for text in (fabric.trace(), report(fabric.scratch / "a.dat"),
                 fabric.shell("cat /sys/kernel/tracing/trace")):
        assert len(parse(text)) == len(shown) and re.fullmatch(r"[ -~\n]*", text)
    assert re.fullmatch(r"[ -~\n]*", fabric.softhfi("trace show --compact").stdout)

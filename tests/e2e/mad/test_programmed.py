# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What a manager did, in `softhfi show` and the compact trace, against what stock tools read."""
import json
import re
import time
from datetime import datetime, timezone

import pytest

from harness import Fabric, wait_until


@pytest.fixture(scope="module", params=["opensm", "opafm"])
def fabric(request):
    with Fabric("--sm", request.param) as shared:
        shared.manager = request.param
        yield shared


def compact(fabric, options=""):
    return fabric.softhfi(f"trace show --compact {options}").stdout


def numbers(ranges):
    ends = [part.split("-") for part in ranges.split(",") if part]
    return [number for end in ends for number in range(int(end[0]), int(end[-1]) + 1)]


def routes_read(fabric, switch):
    text = fabric.exec("ibroute", fabric.lid(switch)).stdout
    return [(int(lid, 16), int(port), name)
            for lid, port, name in re.findall(r"^0x(\w+) (\d+) : .*'(\w+)", text, re.M)]


def routes_shown(fabric, switch):
    return [(row["lid"], row["port"], row["destination"]) for row in fabric.show("lft", switch)]


def test_lft(fabric):
    assert routes_shown(fabric, "sw1") == routes_read(fabric, "sw1")
    assert len(fabric.show("lft")) == 2 * 6
    assert "host0 is no switch" in fabric.softhfi("show lft host0", status=1).stderr


def test_the_changes_in_the_trace_add_up_to_the_lft(fabric):
    routes = {}
    for line in compact(fabric, "-n sw1 --attribute LinearForwardingTable").splitlines():
        for lids, before, after in re.findall(r"lid\[([\d-]+)\] (\w+) -> (\w+)", line):
            for lid in numbers(lids):
                assert routes.get(lid, "none") == before
                routes[lid] = after
    assert routes == {lid: str(port) for lid, port, _ in routes_read(fabric, "sw1")}


def test_pkeys(fabric):
    for node, port in (("host2", 1), ("sw1", 1)):
        text = fabric.exec("smpquery", "pkeys", fabric.lid(node), port).stdout
        read = {index: key for index, key in enumerate(re.findall(r"0x\w{4}", text))
                if int(key, 16) & 0x7fff}
        assert read and read == {row["index"]: row["pkey"] for row in fabric.show("pkeys", node)
                                 if row["port"] == port}


def test_vls(fabric):
    lid, rows = fabric.lid("host2"), fabric.show("vls", "host2")
    read = re.findall(r"\d+", fabric.exec("smpquery", "sl2vl", lid).stdout.split(":")[-1])
    shown = {sl: row["vl"] for row in rows for sl in numbers(row["sls"])}
    assert [shown[sl] for sl in range(16)] == [int(vl) for vl in read]
    text = fabric.exec("smpquery", "vlarb", lid).stdout.split("# High")[0]
    vls, weights = ([int(cell, 16) for cell in re.findall(r"0x\w+", line)]
                    for line in text.splitlines()[-2:])
    assert rows[0]["low"] == sum(weight for vl, weight in zip(vls, weights) if vl == 0) > 0


def test_a_set_shows_what_it_changed(fabric):
    text = compact(fabric, "-n host2 -e mad_change")
    assert re.search(rf"SubnSet\(PortInfo\).* port 1: .*\blid 0 -> {fabric.lid('host2')},", text)
    assert re.search(r"Init -> Armed(.|\n)*Armed -> Active", text)


def test_segments_and_acknowledgements(fabric):
    query = {"opensm": "saquery PIR", "opafm": "opasaquery -o portinfo"}[fabric.manager]
    fabric.exec(query, host="host3")
    text = compact(fabric, "-n host3 --class subnadm --attribute PortInfoRecord")
    segments = re.findall(r"receive .*: segment (\d+)(, the last)?", text)
    assert len(segments) > 1 and segments[-1][1]
    assert [int(number) for number, _ in segments] == list(range(1, len(segments) + 1))
    assert re.findall(r"send .*: ack (\d+)", text)[-1] == str(len(segments))


def test_only_failed_exchanges_time_out(fabric):
    if fabric.manager == "opafm":
        fabric.exec("opapaquery -o groupList", host="host3")
        assert "PerfAdmGetTable(GroupList" in compact(fabric, "-n host3 --class PerfAdm")
        wait_until(lambda: fabric.softhfi("trace show -e ib_umad_read_send").stdout)
    assert not compact(fabric, "--status timeout")
    assert not re.search(" timeout ", compact(fabric))
    # smpquery waits only as long as the MAD layer does, so it may end first and cancel its MAD.
    wait_until(lambda: fabric.exec("smpquery -t 5 nodedesc 77", status=None)
               and re.search(r"host0 +timeout +SubnGet", compact(fabric, "--status timeout")))


def test_traps_have_names(fabric):
    fabric.softhfi("link down host3")
    trap = rf"SubnTrap\(Notice\).*: trap 128 \(link state change\) of lid {fabric.lid('sw1')}\n"
    wait_until(lambda: re.search(trap, compact(fabric, "--attribute 2")))


def test_narrowing_and_dates(new_fabric):
    fabric = new_fabric()
    before = time.time()
    fabric.exec("smpquery -D portinfo 0,1,47 99", status=None)
    fabric.exec("perfquery", fabric.lid("host3"))
    refusal = compact(fabric, "--status error")
    tid = re.search(r"SubnGetResp\(PortInfo\) tid (\w+) modifier \w+ status 0x1c", refusal)[1]
    assert compact(fabric, "--status 28") == refusal
    assert [line.split()[1:3] for line in compact(fabric, f"--tid {tid}").splitlines()] == [
        ["host0", "send"], ["sw0", "hop"], ["sw1", "hop"], ["sw0", "back"], ["host0", "back"]]
    assert "sw1" in fabric.softhfi(f"trace show --tid {tid}").stdout
    assert "Subn" not in compact(fabric, "--class 4")
    assert not compact(fabric, "--class Perf --attribute PortInfo")
    assert compact(fabric, "--class Perf --class 0x81 --attribute PortInfo")
    for options, complaint in (("--attribute PortInfi", "did you mean 'PortInfo'"),
                               ("--class 256", "from 0 to 0xff"), ("--tid x", "takes a number")):
        assert complaint in fabric.softhfi(f"trace show {options}", status=1).stderr

    for style in ("", "--compact"):
        text = fabric.softhfi(f"trace show --date --tid {tid} {style}", env={"TZ": "UTC"}).stdout
        date = datetime.fromisoformat(re.search(r"\d{4}-\S+ [\d:]+\.\d{6}", text)[0])
        assert before < date.replace(tzinfo=timezone.utc).timestamp() < time.time()
    line = fabric.softhfi(f"trace show --date --tid {tid} -j").stdout.splitlines()[0]
    assert before < json.loads(line)["time_ns"] / 1e9 < time.time()


def test_mft(new_fabric):
    fabric = new_fabric("--sm opafm")
    text = fabric.exec("ibroute", "-M", fabric.lid("sw0")).stdout
    read = {line[:6]: [column // 2 for column, mark in enumerate(line[12:]) if mark == "x"]
            for line in text.splitlines() if line.startswith("0xc")}
    assert read and read == {row["mlid"]: numbers(row["ports"])
                             for row in fabric.show("mft", "sw0")}


def test_long_tables_come_whole_or_are_refused(new_fabric):
    fabric = new_fabric("-t fattree:2000")
    lids = sorted(row["lid"] for row in fabric.show("nodes"))
    assert [row["lid"] for row in fabric.show("lft", "leaf7")] == lids
    assert {row["port"] for row in fabric.show("vls", "leaf7")} == set(range(49))
    assert "name one switch" in fabric.softhfi("show lft", status=2).stderr

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Fabrics that are saved and brought back, as managers and stock tools see them."""
import os
import re
import signal
from pathlib import Path

import pytest

from harness import Fabric, softhfi, wait_until
from ipoib import pings
from management import complaints, dotted, link_states, opafm_xml
from psm_support import crossing, mpicheck

# Every release must open this file as it is. Never write it again: add one for a new version.
VERSION_1 = Path(__file__).with_name("saved") / "version-1.fabric"

FEATURES = {"Common/Sm/AdaptiveRouting/Enable": "1", "Common/Sm/CongestionControl/Enable": "1"}
TROUBLE = ["set sw0/2 width 2x", "set host2 cable_vendor Acme", "set host3 quality 3",
           "set host3 description 'login \"é\" #1'", "node add host late",
           "link add late sw1/9"]


def troubled(new_fabric, *options):
    fabric = new_fabric(*options)
    for command in TROUBLE:
        fabric.softhfi(command)
    fabric.softhfi("wait path late host0 --timeout 100s")
    fabric.softhfi("manager restart")  # so that its own record has all of that
    fabric.softhfi("set host1 rcv_errors 700")
    return fabric


def reload(fabric, *options):
    fabric.softhfi("save twin.fabric")
    fabric.down()
    assert "warning" not in fabric.up("-t", "twin.fabric", *options).stderr


def test_opareport_gives_the_same_snapshot_under_opafm(new_fabric, tmp_path):
    def report():
        snapshot = fabric.exec("opareport -q -o snapshot -r -V").stdout
        return re.sub(r'date=".*?" unixtime="\d+"|<ActCount>.*', "", snapshot)

    def smas():
        return [fabric.exec(f"opasmaquery {query}").stdout for query in (
            f"-l {switch} -o linfdb", f"-l {switch} -o mcfdb", f"-l {switch} -o swinfo",
            f"-l {switch} -o portgroup", f"-l {switch} -o portgroupfdb",
            f"-l {switch} -o portinfo -m 2", f"-l {switch} -o scsc -m 1,2",
            f"-l {switch} -o swcongset", f"-l {switch} -o bfrctrl -m 47",
            *(f"-l {host} -o {kind}" for kind in (
                "portinfo", "pkey", "slsc", "scvlt", "hficongset", "hficongcon")))]

    managed = "--sm", "opafm", "--sm-config", opafm_xml(tmp_path, FEATURES)
    fabric = troubled(new_fabric, *managed)
    switch, host = fabric.lid("sw0"), fabric.lid("host3")
    before, programmed = report(), smas()
    assert "<NodeDesc>late hfi1_0" in before and "<Value LID=" in before

    reload(fabric, "--sm", "none")
    assert link_states(fabric) == {"Active"}
    assert smas() == programmed

    fabric.down()
    fabric.up("-t", "twin.fabric", *managed)
    assert report() == before
    assert not complaints(fabric, "opafm")
    assert not any(row["link_downed"] for row in fabric.show("counters"))


def test_hosts_keep_their_addresses_after_others_were_removed(new_fabric):
    def names():
        return fabric.exec("cat /etc/hosts").stdout

    fabric = new_fabric("--cluster -t star:6")
    for command in "remove host0", "remove host3", "remove host5", "add host removed0":
        fabric.softhfi(f"node {command}")
    fabric.softhfi("link add removed0 sw0/20")
    fabric.softhfi("wait path removed0 host1")
    before = names()
    assert "10.77.0.5 host4-opa" in before

    reload(fabric, "--cluster")
    assert names() == before and fabric.softhfi("save -").stdout.count("\tremoved\n") == 3

    fabric.down()
    fabric.up("-t", "twin.fabric", "--cluster", "--sm", "opensm")
    wait_until(lambda: pings(fabric, "10.77.0.5", "-W 1", host="host1"), "an answer from host4")
    assert "10.77.0.5/" in fabric.exec("ip address show ib0", host="host4").stdout
    assert not any("removed1" in str(row) for row in fabric.show("nodes"))


def test_infiniband_diags_see_the_same_under_opensm(new_fabric):
    def diags():
        return [re.sub("# Topology file: .*", "", fabric.exec(command).stdout) for command in (
            "ibnetdiscover", "iblinkinfo", "dump_fts -n", f"ibroute -M {switch}",
            f"smpquery switchinfo {switch}", f"smpquery portinfo {switch} 2",
            f"smpquery sl2vl {switch} 1", f"smpquery vlarb {switch} 1",
            f"smpquery portinfo {host}", f"smpquery pkeys {host}")]

    def sweep_again():
        """opensm's first sweep leaves the multicast top at 0, and a second may come at any time."""
        os.kill(fabric.status()["manager_pid"], signal.SIGHUP)
        wait_until(lambda: int(dotted(fabric.exec(f"smpquery switchinfo {switch}").stdout)
                               ["MulticastFDBTop"], 0))

    managed = "--sm", "opensm", "--sm-args=-l 1 -Q"
    fabric = troubled(new_fabric, *managed)
    switch, host = fabric.lid("sw0"), fabric.lid("host3")
    sweep_again()
    before, paths = diags(), sorted(fabric.exec("saquery -p").stdout.split("PathRecord dump"))
    assert "lmc 1" in before[0] and len(paths) > 50

    reload(fabric, "--sm", "none")
    assert diags() == before
    assert dotted(fabric.exec("perfquery", fabric.lid("host1")).stdout)["PortRcvErrors"] == "700"

    fabric.down()
    fabric.up("-t", "twin.fabric", *managed)
    sweep_again()
    assert diags() == before
    assert sorted(fabric.exec("saquery -p").stdout.split("PathRecord dump")) == paths
    assert not complaints(fabric, "opensm")
    assert not any(row["link_downed"] for row in fabric.show("counters"))


def test_mpi_runs_on_a_managers_routes_without_it(new_fabric):
    fabric = new_fabric("--sm opafm", network=True)
    reload(fabric)
    assert " smp " not in fabric.trace() and "manager_pid" not in fabric.status()
    with crossing(fabric, packets=10000):
        mpicheck(fabric, 4, "--mca pml cm --mca mtl psm2")


def test_faults_flows_and_settings_come_back(new_fabric):
    def state():
        return [fabric.softhfi(command).stdout for command in (
            "fault show", "traffic show", "show nodes", "show links")]

    fabric = new_fabric("-t star:6")
    for command in ("fault add silent host3", "fault add drop host2 count 1", "fault delete 1",
                    "fault add errno host1 call open device umad error EIO",
                    "traffic add host0 host1 rate 10Gb/s", "traffic add host4 host0 rate 90Gb/s",
                    "traffic start", "set host4 width 1x", "set host4 speed 12.5G",
                    "link down host5", "node off host3", "set host2 name opap1",
                    "set host2 contexts 5"):
        fabric.softhfi(command)
    before = state()
    reload(fabric)
    assert state() == before
    assert fabric.exec("cat /sys/class/infiniband/opap1/nctxts", host="host2").stdout == "5\n"
    assert "Input/output error" in fabric.exec("cat /dev/infiniband/umad0", host="host1",
                                               status=1).stderr
    received = fabric.counters("host1")["rcv_data"]
    wait_until(lambda: fabric.counters("host1")["rcv_data"] > received + 10**6)
    assert fabric.softhfi("fault add silent host0").stdout == "4\n"
    fabric.softhfi("link up host5")
    fabric.softhfi("node on host3")
    fabric.softhfi("wait path host5 host3")


def test_a_dump_is_the_same_dump_afterwards(new_fabric, tmp_path):
    (tmp_path / "dump").write_text("# Initiated from node 0011750101000003\n" +
                                   softhfi("topo convert default").stdout)
    fabric = new_fabric("-t", tmp_path / "dump")
    before = fabric.softhfi("topo convert live").stdout
    reload(fabric)
    assert fabric.softhfi("topo convert live").stdout == before and "Initiated" in before


def test_a_cluster_comes_back_with_ip(new_fabric):
    fabric = new_fabric("--cluster")
    fabric.exec("ping -c1 -w60 host2-opa")
    reload(fabric, "--cluster")
    sent = fabric.counters("host2")["rcv_packets"]
    fabric.exec("ping -c1 -w60 host2-opa")
    assert fabric.counters("host2")["rcv_packets"] > sent


@pytest.fixture(scope="module")
def first():
    with Fabric("-t", VERSION_1, "--sm", "none") as shared:
        yield shared


def test_version_1_keeps_all_it_holds(new_fabric):
    def words(text):
        return re.findall(r"\S+", re.sub(r"(?m)^(check|end|softhfi-fabric) .*", "", text))

    fabric = new_fabric("-t", VERSION_1, "--sm", "none")
    lasting = r"(?m) (due|age)_ns=\d+|^\s*(counters|vl) .*"
    assert (words(re.sub(lasting, "", fabric.softhfi("save -").stdout)) ==
            words(re.sub(lasting, "", VERSION_1.read_text())))


def test_version_1_means_what_it_did(first):
    assert first.started.stdout.startswith("5 hosts, 2 switches, 7 links (5 active)")
    port = dotted(first.exec("smpquery", "portinfo", first.lid("host1")).stdout)
    assert (port["LinkState"], port["LinkWidthActive"], port["SMLid"]) == ("Active", "2X", "1")
    assert dotted(first.exec("perfquery", first.lid("host1")).stdout)["PortRcvErrors"] == "700"
    assert "Acme" in first.exec("opasmaquery -o cableinfo", host="host2").stdout
    assert re.search(r"host0 host2 rate 10Gb/s", first.softhfi("traffic show").stdout)
    first.softhfi("path host0 host2")


def test_a_change_shows_in_few_lines(new_fabric):
    fabric = new_fabric("-t fattree:96")
    before = fabric.softhfi("save -").stdout
    assert fabric.softhfi("save -").stdout == before
    fabric.softhfi("set host7 quality 2")
    changed = set(fabric.softhfi("save -").stdout.splitlines()) - set(before.splitlines())
    assert sorted(line.split()[0] for line in changed) == ["check", "port"]


def test_only_a_whole_save_replaces_only_an_earlier_one(first, tmp_path):
    earlier, notes = tmp_path / "earlier", tmp_path / "notes.txt"
    earlier.write_bytes(VERSION_1.read_bytes())
    notes.write_text("my cabling\n")
    assert "is no saved fabric" in first.softhfi("save", notes, status=1).stderr
    assert "promises xml" in first.softhfi("save", tmp_path / "a.xml", status=1).stderr
    full = first.run("bash", "-c", f"trap '' XFSZ; ulimit -f 1; softhfi save {earlier}", status=1)
    assert "File too large" in full.stderr
    assert (earlier.read_bytes(), notes.read_text()) == (VERSION_1.read_bytes(), "my cabling\n")
    assert sorted(tmp_path.iterdir()) == [earlier, notes]
    first.softhfi("save", earlier)
    assert earlier.read_bytes() != VERSION_1.read_bytes()


@pytest.mark.parametrize("old, new, cause", [
    ("softhfi-fabric 1", "softhfi-fabric 7", ":1: a newer softhfi saved this fabric"),
    ("rcv_errors=700", "rcv_errors=701", r":\d+: lines \d+ to \d+ are damaged"),
    (r"(?s)\nhosts.*", "", r":\d+: the file is cut short"),
    (r'(?s)kind="drop"(.*?)check \w+', r'kind="dorp"\1check', r":\d+: .*dorp"),
    (r'(?s)flow "host0(.*?)check \w+', r'flow "host9\1check', r":\d\d+: no node is called"),
])
def test_a_bad_file_is_refused_with_its_place(tmp_path, old, new, cause):
    (tmp_path / "bad").write_text(re.sub(old, new, VERSION_1.read_text(), count=1))
    assert re.search(f"bad{cause}", softhfi("run -t bad -- true", cwd=tmp_path, status=1).stderr)


def test_a_file_from_windows_loads(tmp_path):
    text = "# Monday\n" + VERSION_1.read_text().replace("\t", "    ").replace("\n", " \r\n")
    (tmp_path / "copy").write_bytes(text.encode("utf-16"))
    assert (softhfi("topo", "convert", tmp_path / "copy").stdout ==
            softhfi("topo", "convert", VERSION_1).stdout)


@pytest.mark.parametrize("option, reason", [("--guest host1,boot=no", "host1 is a guest"),
                                            ("--placement places --part a", "distributed")])
def test_guests_and_parts_are_refused_both_ways(new_fabric, tmp_path, option, reason):
    (tmp_path / "places").write_text("a 127.0.0.1:1025 *\n")
    option = option.replace("places", str(tmp_path / "places"))
    fabric = new_fabric(option, network=True)
    assert reason in fabric.softhfi("save -", status=2).stderr
    fabric.down()
    refused = fabric.softhfi(f"up -t {VERSION_1} {option}", status=1)
    assert f"a saved fabric cannot start with {option.split()[0]}" in refused.stderr

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The files that sites keep, made here by the stock tools, and all that they bring with them."""
import re

import pytest

from cabling import shape
from harness import Fabric, run, softhfi, wait_until

LISTINGS = ["opareport -q -o links", "opareport -q -o links -s -d 5", "opareport -q -o all",
            "opareport -q -x -o all", "opareport -q -x -o all -d 5", "opaextractsellinks -q",
            "iblinkinfo", "iblinkinfo -l", "iblinkinfo -p", "iblinkinfo --switches-only -l"]

# The first adapter is inside the switch, and the last host made the dump.
DUMP = """# Initiated from node 0011750101000b02 port 0011750101000b02
Switch 41 "S-0011750102000001" # "MF0;rack7-leaf:MQM8700/U1" enhanced port 0 lid 70 lmc 0
[1] "H-0011750101000b01"[1]
[2] "H-0011750101000b02"[1]
[41] "H-0011750101000009"[1]
{}
Ca 1 "H-0011750101000009" # "Mellanox Technologies Aggregation Node"
[1] "S-0011750102000001"[41] # lid 12 lmc 0 "" lid 70 4xQDR
Ca 1 "H-0011750101000b01" # "work mlx5_0"
[1] "S-0011750102000001"[1] # lid 41 lmc 0 "" lid 70 4xQDR
Ca 1 "H-0011750101000b02" # "admin mlx5_0"
[1] "S-0011750102000001"[2] # lid 300 lmc 0 "" lid 70 2xHDR
"""
ROUTER = '[40] "R-0011750101000008"[1]\nRt 1 "R-0011750101000008" # "gate"\n' \
         '[1] "S-0011750102000001"[40] # lid 65535 lmc 0\n'


@pytest.fixture(scope="module")
def night():
    """A fabric in trouble, and what the tools said of it."""
    with Fabric("--sm opafm") as fabric:
        said = {command: fabric.exec(command).stdout for command in LISTINGS}
        for setting in ("sw0/48 width 3x", "host1 quality 2", "sw1/2 rcv_errors 700",
                        "host2 link_downed 9"):
            fabric.softhfi(f"set {setting}")
        wait_until(lambda: "3 Errors found" in fabric.exec("opareport -q -o errors").stdout)
        wait_until(lambda: "1 Errors found" in fabric.exec("opareport -q -o slowlinks").stdout)
        for report in "errors", "slowlinks", "snapshot -s -r":
            said[report] = fabric.exec(f"opareport -q -o {report}").stdout
        said["host3"] = fabric.lid("host3")
    return said


def misrouted(night, path, port_for):
    """The snapshot, in which sw0 sends host3's packets out of another port than opafm chose."""
    text, count = re.subn(f'(<Value LID="{night["host3"]:#x}">)(4[78])<',
                          lambda entry: f"{entry[1]}{port_for[entry[2]]}<", night["snapshot -s -r"])
    assert count == 1
    path.write_text(text)
    return path


@pytest.mark.parametrize("command", LISTINGS)
def test_a_listing_gives_the_fabric_back(night, tmp_path, command):
    (tmp_path / "listing").write_text(night[command])
    assert shape(tmp_path / "listing") == shape("default")


def test_opareport_reports_a_snapshots_errors_and_routes_again(night, tmp_path, new_fabric):
    snapshot = misrouted(night, tmp_path / "night.xml", {"47": 48, "48": 47})
    fabric = new_fabric("-t", snapshot, "--sm", "opafm")
    assert not re.search("warning", fabric.started.stderr)
    assert "RcvErrors: 700 " in night["errors"]
    for report in "errors", "slowlinks":
        assert fabric.exec(f"opareport -q -o {report}").stdout == night[report]

    routes = run("opareport", "-q", "-X", snapshot, "-o", "linear").stdout
    assert fabric.exec("opareport -q -m -o linear").stdout != routes
    fabric.softhfi("topo replay")
    assert fabric.exec("opareport -q -m -o linear").stdout == routes
    fabric.softhfi("set host1 lid 99")
    assert "host1 has LID 99 now" in fabric.softhfi("topo replay", status=2).stderr


def test_static_routing_keeps_a_snapshots_routes_until_a_link_changes(night, tmp_path, new_fabric):
    fabric = new_fabric("-t", misrouted(night, tmp_path / "night.xml", {"47": 9, "48": 9}))
    table = fabric.exec("ibroute", "-n", fabric.lid("sw0")).stdout
    assert f"{night['host3']:#06x} 009" in table
    assert "sw0/9" in fabric.softhfi("path host0 host3", status=None).stdout
    assert re.search(r"PortRcvErrors:\.+700\n",
                     fabric.exec("perfquery", fabric.lid("sw1"), 2, host="host2").stdout)
    fabric.softhfi("link down sw0/47")
    wait_until(lambda: fabric.softhfi("path host0 host3", status=None).returncode == 0)


@pytest.mark.parametrize("manager", ["none", "opensm", "opafm"])
def test_a_dump_keeps_its_lids_and_runs_nothing_in_a_switch(new_fabric, tmp_path, manager):
    (tmp_path / "dump").write_text(DUMP.format(ROUTER))
    if manager == "opafm":
        softhfi("topo convert --renumber dump fitted", cwd=tmp_path)
        (tmp_path / "fitted").rename(tmp_path / "dump")
    fabric = new_fabric("-t", tmp_path / "dump", "--sm", manager)
    found = fabric.exec("ibnetdiscover -p").stdout
    assert set(re.findall(r"^(?:CA|SW) +(\d+)", found, re.M)) == {"12", "41", "70", "300"}
    assert fabric.exec("cat /sys/class/infiniband/hfi1_0/node_desc").stdout == "admin mlx5_0\n"
    assert fabric.status()["hosts"] == 2
    if manager == "opafm":
        assert "Degraded Links: 0 " in fabric.exec("opafabricinfo").stdout
        return
    assert re.search("^RT .*'gate'", found, re.M)
    assert fabric.started.stderr.count('warning: ') == 1 and "LID 65535" in fabric.started.stderr
    assert "a router, not a host" in fabric.exec("true", host="gate", status=1).stderr
    for command in "set gate name x", "node off gate", "node remove H-0011750101000009":
        fabric.softhfi(command)


def test_opensms_list_gives_the_fabric_and_its_manager_back(new_fabric, tmp_path):
    (tmp_path / "dump").write_text(DUMP.format(ROUTER))
    fabric = new_fabric("-t", tmp_path / "dump", "--sm", "opensm", "--sm-args=-D 0x43")
    path = wait_until(lambda: [path for path in fabric.dir.rglob("*subnet.lst")
                               if path.read_text().count("\n") == 8])[0]
    assert shape(path) == shape(tmp_path / "dump")
    assert "sm lid 300 " in fabric.exec("sminfo").stdout
    assert "SM lid: 300\n" in softhfi("run", "-t", path, "-n", "work", "--", "ibstat").stdout


def test_xml_says_where_the_manager_runs(new_fabric, tmp_path):
    text = softhfi("topo convert default -f xml").stdout
    (tmp_path / "f.xml").write_text(
        re.sub("<SM>.*</SM>", "<SM><NodeDesc>host2 hfi1_0</NodeDesc></SM>", text, flags=re.S))
    fabric = new_fabric("-t", tmp_path / "f.xml", "--sm", "opensm")
    assert "sm guid 0x11750101000003," in fabric.exec("sminfo").stdout
    wait_until(lambda: "SUBNET UP" in fabric.log("opensm.log"))


def test_ibsims_modules_and_commands(new_fabric, tmp_path):
    (tmp_path / "rack").write_text(
        'Switch 8 "s"\n[1] "h"[1]\n@[8] "up" e=1\n\nHca 1 "h"\n[1] "s"\n')
    (tmp_path / "steps").write_text('Error "b#h"[1] 100\n')
    (tmp_path / "main").write_text(
        'module="a"\ninclude "rack"\nmodule="b"\ninclude "rack"\nmodule=""\n'
        'Switch 8 "top"\n[1] "a@up"\n[2] "b@up"\n\ndo !steps\n'
        'do PerformanceSet "top"[2] PortCounters.SymbolErrorCounter=77\n')
    assert (["a#s/8", "top/1"], "4x", "FDR") in shape(tmp_path / "main")[1]
    fabric = new_fabric("-t", tmp_path / "main")
    assert re.search(r"SymbolErrorCounter:\.+77\n",
                     fabric.exec("perfquery", fabric.lid("top"), 2).stdout)
    assert "b#s" in fabric.exec("smpquery", "nodedesc", fabric.lid("b#s")).stdout
    assert fabric.exec("smpquery", "-t", 50, "nodedesc", fabric.lid("b#h"), status=None).returncode


def test_a_map_names_nodes_and_a_pulled_cable_is_left_out(new_fabric, tmp_path):
    (tmp_path / "map").write_text('# site\n0x0011750102000001 "row3-edge17"\n0x99 "gone"\n'
                                  '0x0011750101000002 login HCA-1 # unquoted\n')
    fabric = new_fabric("--node-name-map", tmp_path / "map")
    assert "host1 hfi1_0" in fabric.exec("smpquery -D nodedesc 0", host="login").stdout
    fabric.softhfi("link down edge17/47")
    listing = fabric.softhfi("topo show live").stdout
    assert "row3-edge17/48" in listing and "/47" not in listing
    assert "[47]" not in fabric.softhfi("topo convert live").stdout
    assert "[47]" in fabric.softhfi("topo convert live --pulled").stdout
    fabric.softhfi("-b -", input="link up row3-edge17/47\n")
    assert "[47]" in fabric.softhfi("topo convert live").stdout
    assert '# "login HCA-1"' in softhfi("topo convert default --node-name-map map",
                                        cwd=tmp_path).stdout
    (tmp_path / "map").write_text('0x1 "a"\nleaf 0x2\n')
    assert "map:2: expected a GUID" in softhfi("run --node-name-map map -- true", cwd=tmp_path,
                                               status=1).stderr


def test_a_placement_still_names_what_is_no_host(tmp_path):
    (tmp_path / "dump").write_text(DUMP.format(ROUTER))
    (tmp_path / "parts").write_text("all 127.0.0.1:4790 host-00* gate work admin MF0*\n")
    with Fabric("-t", tmp_path / "dump", "--placement", tmp_path / "parts", "--part", "all",
                network=True) as fabric:
        assert "Aggregation Node" in fabric.exec("smpquery nodedesc 12").stdout

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Files stored with 0.1.0 (commit 36977a3), which every later release must open whole.

Beside each lies what that release made of it: `topo show -j` in .json, and what it printed in .out.
Never write them again.
"""
import json
import re
from pathlib import Path

import pytest

from harness import softhfi, wait_until
from tracing import SMP, parse, report

STORED = Path(__file__).with_name("saved") / "0.1.0"
TOPOLOGIES = ["written.topo", "written.ports", "written.xml", "by-hand.topo", "by-hand.xml"]


def printed(name):
    """In today's spelling."""
    return (STORED / name).read_text().replace("EDR", "25G")


def assert_holds(rows, old_rows):
    """Rows may have gained columns."""
    assert len(rows) == len(old_rows)
    assert [{key: row[key] for key in old} for row, old in zip(rows, old_rows)] == old_rows


@pytest.mark.parametrize("name", TOPOLOGIES)
def test_topology(new_fabric, name):
    old = json.loads(printed(f"{name}.json"))
    shown = softhfi("topo", "show", "-j", STORED / name)
    new = json.loads(shown.stdout)
    assert not shown.stderr
    assert_holds([new["summary"]], [old["summary"]])
    assert_holds(new["nodes"], old["nodes"])
    assert_holds(new["links"], old["links"])

    found = new_fabric("-t", STORED / name).exec("ibnetdiscover").stdout
    assert set(re.findall(r'^(?:Switch|Ca)\s+(\d+) "[SH]-(\w+)"\s+# "(.*)"', found, re.M)) == {
        (str(node["ports"]), node["guid"][2:], node["description"]) for node in old["nodes"]}
    assert len(re.findall(r"^\[", found, re.M)) == 2 * len(old["links"])


def test_the_lids_of_a_written_topology(new_fabric):
    stored = STORED / "written.topo"
    lids = re.findall(r'^Switch.*# "(.*)" .* lid (\d+)', stored.read_text(), re.M)
    fabric = new_fabric("-t", stored)
    assert len(lids) == 2
    for description, lid in lids:
        assert description in fabric.exec("smpquery", "nodedesc", lid).stdout


def test_scenario():
    def without_trunks(text):
        """Routing may choose either of the two cables."""
        return re.sub(r"/4[78]", "/trunk", text)

    done = softhfi("run", "--seed", 1, "--", "softhfi", "-b", STORED / "night.scenario")
    assert without_trunks(done.stdout) == without_trunks(printed("night.scenario.out"))


def test_placement(network, new_fabric):
    left, right = (new_fabric("--placement", STORED / "two.placement", "--part", part,
                              network=network) for part in ("left", "right"))
    assert [[row["node"] for row in part.show("nodes")] for part in (left, right)] == [
        ["host0", "host1", "sw0"], ["host2", "host3", "sw1"]]
    wait_until(lambda: "host3" in left.exec("smpquery nodedesc 4", status=None).stdout)


def test_trace_alone_and_beside_one_of_today(tmp_path):
    def events(text):
        return [(task, event, words) for task, _, _, _, event, words in parse(text)]

    old = events((STORED / "trace.dat.out").read_text())
    assert len(old) > 190 and events(report(STORED / "trace.dat")) == old

    softhfi("run", "-o", tmp_path / "today.dat", "--", *SMP.split())
    both = report("-i", STORED / "trace.dat", "-i", tmp_path / "today.dat")
    assert len(re.findall(r"trace\.dat: .*\[\d+\]", both)) == len(old)
    assert re.search(r"today\.dat: .* ib_mad_", both)

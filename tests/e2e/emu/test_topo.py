# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Topology files on a running fabric, static routing, and the topo commands."""
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from cabling import read_ibnetdiscover, shape
from harness import ROOT, run, shared_file, softhfi

EXAMPLES = ROOT / "docs" / "topologies"
AWKWARD = '<b>&amp; \\N "é" \x07'


@pytest.mark.parametrize("name", ["mellanox-stderr-line-2016", "mellanox-sx6036-2014",
                                  "nvidia-ndr-dgx-2025", "voltaire-grouped-2007"])
def test_ibnetdiscover_gives_a_real_cluster_back(new_fabric, name):
    path = shared_file(f"topologies/{name}.topo")
    found = new_fabric("-t", path).exec("ibnetdiscover").stdout
    assert read_ibnetdiscover(found) == read_ibnetdiscover(path.read_text())


def test_ibnetdiscover_gives_a_real_ports_report_back(new_fabric):
    def cabled_ports(text):
        return sorted(line.split() for line in text.splitlines() if re.match("(SW|CA).* - ", line))

    path = shared_file("topologies/mixed-plafrim-2016.ports")
    found = new_fabric("-t", path).exec("ibnetdiscover -p").stdout
    assert cabled_ports(found) == cabled_ports(path.read_text())


def test_the_two_xml_forms_agree():
    nodes, links = shape(shared_file("topologies/opareport-snapshot.xml"))
    assert (len(nodes), len(links)) == (6, 6)
    assert shape(shared_file("topologies/opareport-topology.xml")) == (nodes, links)


def test_a_file_for_ibsim_comes_back_in_each_form(new_fabric, tmp_path):
    original = run("/usr/bin/python3", ROOT / "tests/e2e/fattree.py", 30).stdout
    (tmp_path / "tree").write_text(original)
    fabric = new_fabric("-t", tmp_path / "tree")
    assert read_ibnetdiscover(fabric.exec("ibnetdiscover").stdout) == read_ibnetdiscover(original)
    for option in "-g", "--full", "-s", "-p":
        (tmp_path / "again").write_text(fabric.exec("ibnetdiscover", option).stdout)
        nodes, links = shape(tmp_path / "again")
        assert links == shape(tmp_path / "tree")[1]
        assert option == "-p" or nodes == shape(tmp_path / "tree")[0]


def test_hand_written_examples(new_fabric):
    assert shape(EXAMPLES / "rack.xml") == shape(EXAMPLES / "rack.topo")
    fabric = new_fabric("-t", EXAMPLES / "rack.xml")
    assert fabric.exec("ibstat -l", host="head").stdout.split() == ["hfi1_0", "hfi1_1"]
    assert re.search(r"LinkWidth +Act: 2 ", fabric.exec("opainfo", host="node2").stdout)


def test_the_sample_of_opa_fastfabric_loads():
    sample = run("/usr/share/opa/samples/opagentopology").stdout
    assert re.search(r"Switch 1234 Leaf 4/7 +\S+001175010020e004/1 +1x",
                     softhfi("topo show -", input=sample).stdout)


def test_includes(tmp_path):
    (tmp_path / "main").write_text('Switch 4 "s"\n[1] "a"[1]\ninclude "hosts"\n')
    (tmp_path / "hosts").write_text('Hca 1 "a"\n[1] "s"[1]\n')
    assert shape(tmp_path / "main")[1] == [(["a/1", "s/1"], "4x", "25G")]
    for text, error in [('Hca 1 "a"\n[2] "s"[1]\n', "hosts:2: port 2 is out of range"),
                        ('include "hosts"\n', "more than 8 deep")]:
        (tmp_path / "hosts").write_text(text)
        assert error in softhfi("topo", "show", tmp_path / "main", status=1).stderr


def test_a_broken_file_starts_nothing(tmp_path):
    (tmp_path / "f").write_text('Switch 4 "s"\n[1] "a"[1]\n')
    result = softhfi("run -t f -- echo started", cwd=tmp_path, status=1)
    assert "f:2: dangling link" in result.stderr and not result.stdout


def test_planes_are_reported_and_routed(new_fabric):
    fabric = new_fabric("-t star:2,planes=2")
    assert re.search("2 .*planes", fabric.started.stdout + fabric.started.stderr)
    lid = fabric.lid("host1 hfi1_1")
    assert "host1 hfi1_1" in fabric.exec(f"smpquery -C hfi1_1 nodedesc {lid}").stdout
    assert "no forwarding entry" in fabric.softhfi("path host0 'host1 hfi1_1'", status=4).stdout


@pytest.mark.parametrize("topology, last", [("fattree:27648", "host27647"),
                                            ("fattree:44000,leaf=40", "host43999")])
def test_a_full_subnet(new_fabric, topology, last):
    fabric = new_fabric("-t", topology)
    route = fabric.exec("ibtracert", 1, fabric.lid(last)).stdout
    assert re.findall(r'"([a-z]+)', route) == ["host", "leaf", "spine", "core", "spine", "leaf",
                                               "host", "host"]
    assert route.endswith(f'"{last} hfi1_0"\n')
    peak = re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{fabric.pid}/status").read_text())
    assert int(peak[1]) < 1 << 20


def test_lids_run_out_and_extended_ones_do_not(new_fabric):
    assert "add --extended-lids" in softhfi("run -t fattree:49000,leaf=46 -- true", status=1).stderr
    assert "needs --sm static" in softhfi("run --sm none --extended-lids -- true", status=1).stderr
    fabric = new_fabric("--extended-lids")
    assert "host2" in fabric.exec("opasmaquery -o nodedesc -l 0x10003").stdout


def test_static_routing_follows_the_cables(new_fabric):
    fabric = new_fabric()
    for port, other in (47, 48), (48, 47):
        fabric.softhfi(f"link down sw0/{port}")
        for lid in 3, 4:
            assert f"[{other}] -> switch" in fabric.exec("ibtracert", 1, lid).stdout
        fabric.softhfi(f"link up sw0/{port}")


def test_convert_refuses_without_harm(tmp_path):
    (tmp_path / "kept").write_text("precious")
    assert "star:HOSTS" in softhfi("topo convert star kept", cwd=tmp_path, status=1).stderr
    assert "--format takes" in softhfi("topo convert pair -f csv", status=1).stderr
    assert "No space" in softhfi("topo convert pair /dev/full", status=1).stderr
    too_large = run("sh", "-c", "trap '' XFSZ; ulimit -f 1; softhfi topo convert star:99 kept",
                    cwd=tmp_path, status=1)
    assert "cannot write kept: File too large" in too_large.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


LEGEND = ["switch", "adapter", "── a cable"]


def svg_texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_a_description_stays_text_in_a_picture_and_in_json():
    source = f'Switch 4 "s" # "{AWKWARD}"\n'
    picture = softhfi("topo draw - -f svg", input=source).stdout
    assert svg_texts(picture) == [*LEGEND, AWKWARD.replace("\x07", "?")]
    report = json.loads(softhfi("topo show - -j", input=source).stdout)
    assert report["nodes"][0]["description"] == AWKWARD
    table = softhfi("topo show -", input=source.replace("é", "é\N{RIGHT-TO-LEFT OVERRIDE}")).stdout
    assert r'"é\xe2\x80\xae" \x07' in table


@pytest.mark.parametrize("hosts, option, folded", [
    (32, "", False), (33, "", True), (3, "--fold", True), (33, "--no-fold", False)])
def test_folding(hosts, option, folded):
    boxes = ([f"{hosts} adapters: host0 … host{hosts - 1}"] if folded else
             [f"host{number} hfi1_0" for number in range(hosts)])
    texts = svg_texts(softhfi(f"topo draw star:{hosts} -f svg {option}").stdout)
    assert sorted(text for text in texts if "host" in text) == sorted(boxes)


def test_a_live_picture_folds_all_but_the_trouble(new_fabric):
    fabric = new_fabric("-t fattree:1000")
    fabric.softhfi("link down host30")
    fabric.softhfi("set spine3/7 width 1x")
    fabric.exec("smpquery nodedesc 1000")
    fabric.softhfi("topo draw live now.svg")
    picture = (fabric.scratch / "now.svg").read_text()
    texts = svg_texts(picture)
    assert len([text for text in texts if re.search("leaf|spine|host", text)]) == 42 + 42 + 24 + 1
    assert {"23 adapters: host24 … host47", "host30 hfi1_0", " port 7, Down",
            " port 7 to 28, 1x25G, width 1x", "╍╍ Down"} <= set(texts)
    assert re.search(r'title=" 16 links, [\d.]+ k?B, ', picture)


def test_a_picture_is_ordered_and_shows_a_hot_cable_in_a_bundle(new_fabric):
    fabric = new_fabric("-t fattree:144")
    fabric.softhfi("set leaf4/30 xmit_data 900000000")
    for port in range(25, 33):
        fabric.softhfi(f"set leaf1/{port} xmit_data 200000000")
    dot = fabric.softhfi("topo draw live").stdout
    assert re.search(r'tooltip=" 8 links, 900 MB, 900 MB of it on port \d+ to 30", penwidth=5', dot)
    assert re.search(r'tooltip=" 8 links, 1.6 GB, 200 MB of it [^"]*", penwidth=1.9', dot)
    for option in ("--fold", "--no-fold"):
        svg = ElementTree.fromstring(fabric.softhfi(f"topo draw live -f svg {option}").stdout)
        width, height = (float(side) for side in svg.get("viewBox").split()[2:])
        assert 1 < width / height < 3
        texts = sorted(svg.findall(".//{*}text"), key=lambda text: float(text.get("x")))
        for level, count in (("leaf", 6), ("spine", 3)):
            assert [text.text for text in texts if level in text.text] == [
                f"{level}{number}" for number in range(count)]
        assert any("900 MB of it" in text.text for text in texts)


def test_labels_of_facing_adapters_do_not_meet(new_fabric):
    fabric = new_fabric("-t star:10")
    for host in "host0", "host5":
        fabric.softhfi(f"link down {host}")
    svg = ElementTree.fromstring(fabric.softhfi("topo draw live -f svg").stdout)
    left, right = (text for text in svg.findall(".//{*}text") if ", Down" in text.text)
    assert abs(float(left.get("y")) - float(right.get("y"))) > float(left.get("font-size"))


def test_utf16_needs_its_mark(tmp_path):
    text = (EXAMPLES / "rack.topo").read_text()
    path = tmp_path / "rack"
    path.write_text(text, encoding="utf-16")
    show = ["sh", "-c", f"softhfi topo show - <{path}"]
    assert run(*show).stdout == softhfi("topo show -", input=text).stdout
    path.write_text(text, encoding="utf-16-le")
    assert "UTF-16 without a byte-order mark" in run(*show, status=1).stderr

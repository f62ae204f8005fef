# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Output files never replace inputs, are what their names say, and keep a user's text as text."""
import json
from xml.etree import ElementTree

import pytest

from harness import softhfi

HOSTILE = ["a\uffff", "b\x1b]0;title\x07", "c\x9b2J\ufffe", "d&foo; <e> ]]> --"]


@pytest.fixture
def site(tmp_path):
    (tmp_path / "net").write_text(softhfi("topo convert star:2").stdout)
    (tmp_path / "outer").write_text('include "net"\n')
    (tmp_path / "link").symlink_to("net")
    (tmp_path / "settings").write_text("sweep_interval 10\n")
    (tmp_path / "steps").write_text("topo convert pair steps\n")
    (tmp_path / "app").write_text("#!/bin/sh\n")
    (tmp_path / "app").chmod(0o755)
    return tmp_path


def refusal(site, command):
    def contents():
        return {path: path.read_bytes() for path in site.iterdir() if path.is_file()}

    before = contents()
    message = softhfi(command, cwd=site, env={"SOFTHFI_DIR": str(site / "fabric")}, status=1).stderr
    assert contents() == before
    return message


@pytest.mark.parametrize("command", [
    "topo draw net net", "topo draw net -o ./link", "topo convert --renumber net net",
    "topo convert outer net", "up -t net --pcap net", "up -t outer --pcap link",
    "up --sm opensm --sm-config settings --pcap settings", "run -t net -o net -- true",
    "run -t net --pcap net -- true", "run -o app -- ./app", "run --pcap app -- ./app", "-b steps"])
def test_an_output_never_replaces_an_input(site, command):
    assert "is also an input" in refusal(site, command)


def test_two_outputs_do_not_share_a_file(site):
    failed = softhfi("run --pcap both -o ./both -- echo ran", cwd=site, status=1)
    assert "both" in failed.stderr and "ran" not in failed.stdout


def test_a_later_step_may_replace_what_an_earlier_one_read(site):
    (site / "steps").write_text("topo show net\ntopo convert star:3 net\n")
    softhfi("-b steps", cwd=site)
    assert "host2" in (site / "net").read_text()


@pytest.mark.parametrize("command", [
    "topo draw pair a.jpeg", "topo draw pair a.xml", "topo draw -f dot pair a.PNG",
    "topo convert pair a.json", "topo convert pair a.svg", "topo convert -f ports pair a.xml",
    "up --pcap a.pcapng", "run -o a.pcap -- true", "capture -w a.pcap.gz", "trace save a.json"])
def test_a_name_that_promises_another_format_is_refused(site, command):
    assert "promises" in refusal(site, command)


@pytest.mark.parametrize("command, name, start", [
    ("draw", "a.png", b"\x89PNG"), ("draw", "a.PDF", b"%PDF"), ("draw", "a.svg", b"<?xml"),
    ("draw", "a.gv", b"graph"), ("convert", "a.xml", b"<?xml"), ("convert", "a.txt", b"#\n# Top")])
def test_a_name_decides_the_format(tmp_path, command, name, start):
    softhfi("topo", command, "pair", tmp_path / name)
    assert start in (tmp_path / name).read_bytes()[:10]


@pytest.fixture
def odd(tmp_path):
    text = softhfi(f"topo convert star:{len(HOSTILE)}").stdout
    for number, description in enumerate(HOSTILE):
        text = text.replace(f"host{number} hfi1_0", description)
    (tmp_path / "odd.topo").write_text(text)
    return tmp_path / "odd.topo"


def test_no_description_makes_xml_or_svg_malformed(odd):
    xml = ElementTree.fromstring(softhfi("topo", "convert", "-f", "xml", odd).stdout)
    assert {"a\ufffd", HOSTILE[3]} <= {text.text for text in xml.iter("NodeDesc")}
    ElementTree.fromstring(softhfi("topo", "draw", "-f", "svg", "--fold", odd).stdout)
    svg = ElementTree.fromstring(softhfi("topo", "draw", "-f", "svg", odd).stdout)
    assert "a?" in [text.text for text in svg.findall(".//{*}text")]


def test_no_description_steers_the_terminal_from_a_message(odd, new_fabric):
    fabric = new_fabric("-t", odd)
    nodes = json.loads(softhfi("topo", "show", "-j", odd).stdout)["nodes"]
    messages = "".join(fabric.softhfi("link", "down", f"{node['guid']}/99", status=1).stderr
                       for node in nodes)
    assert r"b\x1b]0;title\x07" in messages
    assert all(line.isprintable() for line in messages.split("\n"))

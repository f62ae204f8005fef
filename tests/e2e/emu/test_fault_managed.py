# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Damage under opafm, as opareport finds it."""
import re

import pytest

from cabling import shape
from harness import ROOT, Fabric, softhfi, wait_until
from management import link_states

SW0, SW1 = "0x0011750102000001", "0x0011750102000002"


@pytest.fixture(scope="module")
def fabric():
    with Fabric("--sm opafm") as shared:
        yield shared


def report(fabric, options):
    return fabric.exec(f"opareport -q {options}", status=None).stdout


def ports_named(text):
    return [(guid, int(port))
            for guid, port in re.findall(r"^(?:[\d.]+g|<->) +(0x\w+) +(\d+)", text, re.M)]


def test_reports_load_back_as_the_same_fabric(fabric, new_fabric, tmp_path):
    fabric.softhfi("set host1 cable_serial SN-4711")
    fabric.softhfi("link down host1")
    fabric.softhfi("link up host1")
    wait_until(lambda: "SN-4711" in report(fabric, "-o nodes -d 5"))
    wait_until(lambda: link_states(fabric) == {"Active"})
    for form in "topology", "snapshot":
        (tmp_path / form).write_text(report(fabric, f"-o {form}"))
        assert shape(tmp_path / form) == shape("default")
    copy = new_fabric("-t", tmp_path / "snapshot")
    assert copy.lid("host2") == fabric.lid("host2")
    assert "SN-4711" in copy.exec("opainfo -d 2", host="host1").stdout


def test_errors_name_the_damaged_link_alone(fabric):
    assert "0 Errors found" in report(fabric, "-o errors")
    fabric.softhfi("fault add corrupt sw0/48 direction out attribute NodeDescription count 2")
    wait_until(lambda: "host3" in fabric.exec("smpquery -t 100 -D nodedesc 0,1,48,2",
                                              status=None).stdout)
    for options in "-o errors -M", "-o errors":
        wait_until(lambda: "RcvErrors: 2 Exceeds" in report(fabric, options))
        assert ports_named(report(fabric, options)) == [(SW0, 48), (SW1, 48)]
    errors = fabric.exec("ibqueryerrors", status=1).stdout
    assert re.findall(r"GUID (\w+) port (\d+):.*PortRcvErrors", errors) \
        == [("0x11750102000002", "48")]


def test_link_quality(fabric):
    fabric.softhfi("set sw1/2 quality 1")
    assert re.search(r"2 SW +sw1\n +LinkQualityIndicator: 1 Below", report(fabric, "-o errors -M"))
    fabric.softhfi("set sw1/2 quality 5")


def test_slowlinks_names_the_narrow_link_alone(fabric):
    assert "0 Errors found" in report(fabric, "-o slowlinks")
    fabric.softhfi("set sw0/47 width 3x")
    assert wait_until(lambda: ports_named(report(fabric, "-o slowlinks"))) == [(SW0, 47), (SW1, 47)]
    fabric.softhfi("set sw0/47 width 4x")
    wait_until(lambda: "6 of 6 Links Checked, 0 Errors" in report(fabric, "-o slowlinks"))


def test_verifylinks_finds_a_moved_cable(fabric):
    fabric.softhfi("topo convert default planned.xml")
    assert report(fabric, "-o verifyall -T planned.xml").count("Total of 0 Incorrect") == 4
    fabric.softhfi("link move sw1/2 sw1/9")
    wait_until(lambda: re.search(r"PortNum mismatch: expected: +2 found: +9\n(.*\n)*Total of 1 ",
                                 report(fabric, "-o verifylinks -T planned.xml")))


def test_the_manager_programs_a_rebooted_switch_again(fabric):
    output = fabric.softhfi("-b", ROOT / "docs/scenarios/switch-reboot.scenario").stdout
    assert "because a switch reboots" in output and "host3 hfi1_0" in output


def test_opafm_accepts_a_renumbered_infiniband_dump(new_fabric, tmp_path):
    converted = softhfi("topo", "convert", "--renumber", "-", tmp_path / "renumbered", input="""
        Switch 65 "S-0002c90200000010" # "edge" base port 0 lid 1 lmc 0
        [1] "H-0002c903c0000020"[2](2c903c0000022) # 4xQDR
        [2] "H-0002c903c0000030"[1](2c903c0000031) # 4xNDR
        [65] "H-0002c903c0000030"[2](2c903c0000032) # 4xNDR
        Ca 2 "H-0002c903c0000020" # "a HCA-1"
        [2] "S-0002c90200000010"[1]
        Ca 2 "H-0002c903c0000030" # "b HCA-1"
        [1] "S-0002c90200000010"[2]
        [2] "S-0002c90200000010"[65]
        """)
    assert converted.stderr.count("warning") == 3
    fabric = new_fabric("--sm", "opafm", "-t", tmp_path / "renumbered")
    assert sorted(re.findall(r"FI +(.*HCA.*)", report(fabric, "-o lids"))) \
        == ["a HCA-1", "b HCA-1", "b HCA-1 port 2"]

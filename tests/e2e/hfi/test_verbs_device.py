# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The uverbs device under bad input, odd clients and a changing fabric."""
import os
import re
from pathlib import Path

import pytest

from harness import wait_until


@pytest.mark.parametrize("check", [
    "limits", "registration", "bad-request", "bad-list", "overrun", "resizing",
    "unread-events", "threads", "fork", "exec", "undumpable", "child-polls", "long-writes",
    "raw-commands", "poll-after-yield", "long-polling-loop", "handles"])
def test_check(fabric, check):
    assert fabric.exec("verbscheck", check).stdout == "passed\n"


def test_a_controlled_qkey_needs_privilege_only_under_strict(fabric, new_fabric):
    assert fabric.exec("verbscheck qkeys").stdout == "Success\nSuccess\npassed\n"
    assert new_fabric("--strict").exec("verbscheck qkeys").stdout == (
        "Success\nOperation not permitted\npassed\n")


def test_long_writes_where_a_client_may_not_use_process_vm(fabric):
    assert fabric.exec("refusing process_vm verbscheck long-writes").stdout == "passed\n"


def test_closed_channels_do_not_pile_up(fabric):
    def descriptors():
        return len(os.listdir(f"/proc/{fabric.pid}/fd"))

    before = descriptors()
    with fabric.spawn("verbscheck channel-churn") as client:
        client.wait_for("^ready$")
        assert descriptors() < before + 10
    wait_until(lambda: descriptors() <= before, "the descriptors to go with their client")


@pytest.mark.parametrize("confinement", ["", "refusing process_vm"])
def test_port_events_and_the_end_of_the_daemon(new_fabric, confinement):
    fabric = new_fabric()
    client = fabric.spawn(f"{confinement} verbscheck events")
    client.wait_for("^ready$")
    fabric.softhfi("link down host0")
    client.wait_for("^port error 1$")
    assert "PORT_DOWN (1)" in fabric.exec("ibv_devinfo").stdout
    fabric.softhfi("link up host0")
    client.wait_for("^port active 1$")
    fabric.kill()
    assert client.wait().stdout.endswith("passed\n")


def test_a_manager_is_announced(new_fabric):
    fabric = new_fabric("--sm none")
    client = fabric.spawn("verbscheck events", host="host2")
    client.wait_for("^ready$")
    fabric.start("softhfi manager opensm -n host0")
    for event in "LID change", "SM change", "client reregistration", "port active":
        client.wait_for(f"^{event} 1$")


def test_each_adapter_of_a_host_is_a_device(new_fabric):
    fabric = new_fabric("-t star:2,adapters=2")
    shown = fabric.exec("ibv_devinfo").stdout
    assert sorted(re.findall(r"hca_id:\s+(\w+)", shown)) == ["hfi1_0", "hfi1_1"]
    assert len(set(re.findall(r"port_lid:\s+(\d+)", shown))) == 2


def test_ten_thousand_idle_qps(new_fabric):
    fabric = new_fabric()
    process = Path(f"/proc/{fabric.pid}")

    def number(file, name):
        return int(re.search(rf"^{name}:\s+(\d+)", (process / file).read_text(), re.M)[1])

    def wakeups():
        return sum(number(task / "status", "voluntary_ctxt_switches")
                   for task in (process / "task").iterdir())

    fabric.exec("verbscheck fork")
    before = number("status", "VmRSS")
    fabric.spawn("verbscheck idle").wait_for("^ready$")
    sanitized = "libasan" in (process / "maps").read_text()
    assert sanitized or number("status", "VmRSS") - before < 4 * 10000
    counts = []
    wait_until(lambda: counts.append(wakeups()) or len(counts) > 10 and counts[-1] == counts[-4],
               "the daemon to sleep")
    assert len(fabric.show("qps", "host0")) == 10001

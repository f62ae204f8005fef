# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Either manager follows the fabric as cables, ports and managers come and go."""
import re

import pytest

from harness import Fabric, wait_until
from management import ask, dotted, guid, link_states, manager_log, opafm_xml, routes, words

TRAP_128 = {"opafm": "Port State Change Trap", "opensm": "num:128"}


@pytest.fixture(scope="module", params=TRAP_128)
def fabric(request):
    with Fabric("--sm", request.param) as shared:
        shared.manager = request.param
        yield shared


def state(fabric, node, port):
    return next(link["state"] for link in fabric.show("links", node) if link["port"] == port)


def wait_for_recovery(fabric):
    wait_until(lambda: link_states(fabric) == {"Active"}, "every link to be Active")


def test_routes_move_off_a_pulled_cable_and_it_comes_back(fabric):
    assert {47, 48} < set(routes(fabric, "sw0").values())
    fabric.softhfi("link down sw0/47")
    wait_until(lambda: {0, 1, 2, 48} == set(routes(fabric, "sw0").values())
               == set(routes(fabric, "sw1").values()), "routes to move")
    wait_until(lambda: TRAP_128[fabric.manager] in manager_log(fabric, fabric.manager), "the trap")
    for switch in ["sw0", "sw1"]:
        assert dotted(ask(fabric, "perfquery", fabric.lid(switch), 47))["LinkDownedCounter"] == "1"
    assert "host0" in ask(fabric, "smpquery", "nodedesc", fabric.lid("host0"))
    assert re.search(r"47\[  \] ==\( +Down/ +Polling\)", ask(fabric, "iblinkinfo"))

    fabric.softhfi("link up sw0/47")
    wait_for_recovery(fabric)
    wait_until(lambda: 47 in routes(fabric, "sw0").values(), "routes to return")


@pytest.mark.parametrize("tool", ["ibportstate {lid} 2 {verb}",
                                  "opaportconfig -l {lid} -m 2 {verb}"])
def test_port_is_disabled_and_enabled(fabric, tool):
    sw0 = fabric.lid("sw0")
    ask(fabric, tool.format(lid=sw0, verb="disable"))
    assert state(fabric, "host1", 1) == "Down"
    assert "Reason: SMA disabled" in words(ask(fabric, f"opaportinfo -l {sw0} -m 2"))
    assert dotted(ask(fabric, f"smpquery portinfo {sw0} 2"))["PhysLinkState"] == "Disabled"
    ask(fabric, tool.format(lid=sw0, verb="enable"))
    wait_for_recovery(fabric)
    wait_until(lambda: routes(fabric, "sw1"), "host1 to reach the other switch")


def start_opafm(fabric, folder, host):
    config = opafm_xml(folder, {"Common/Sm/MasterPingInterval": "1",
                                "Common/Sm/MasterPingMaxFail": "2"})
    return fabric.start("softhfi", "manager", "opafm", "-n", host, "--sm-config", config)


def start_opensm(fabric, folder, host):
    config = folder / "opensm.conf"
    config.write_text("sminfo_polling_timeout 500\npolling_retry_number 2\n")
    return fabric.start("softhfi", "manager", "opensm", "-n", host, "--sm-config", config)


@pytest.mark.parametrize("start, query, standby, master", [
    (start_opafm, "opasmaquery -o sminfo -l", "State: Standby", "State: Master"),
    (start_opensm, "sminfo", "SMINFO_STANDBY", "SMINFO_MASTER")], ids=["opafm", "opensm"])
def test_standby_takes_over(new_fabric, tmp_path, start, query, standby, master):
    def reports(host, role):
        return role in fabric.exec(f"{query} {fabric.lid(host)}", host="host1", status=None).stdout

    fabric = new_fabric("--sm none")
    first = start(fabric, tmp_path, "host0")
    wait_for_recovery(fabric)
    start(fabric, tmp_path, "host3")
    wait_until(lambda: reports("host3", standby), "the standby")
    assert reports("host0", master)
    trap_144 = "num:144|Capability"
    wait_until(lambda: re.search(trap_144, fabric.log("opensm.log") + fabric.log("syslog")),
               "the master to hear of the standby")

    first.kill()
    wait_until(lambda: reports("host3", master), "the takeover")
    wait_until(lambda: dotted(ask(fabric, "smpquery -D portinfo 0", host="host1"))["SMLid"]
               == str(fabric.lid("host3")), "ports to learn of the new master")
    fabric.softhfi("link down host1")
    fabric.softhfi("link up host1")
    wait_for_recovery(fabric)
    assert guid(fabric, "host3")[2:].lstrip("0") in ask(fabric, f"{query} {fabric.lid('host3')}")

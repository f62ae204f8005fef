# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Faults on a static fabric, as the stock tools see them; path, top and scenarios."""
import json
import os
import re
import signal
import time

import pytest

from cabling import read_ibnetdiscover
from harness import ROOT, softhfi, steady, wait_until

SCENARIOS = ROOT / "docs" / "scenarios"
QUERY = "smpquery -t 20 nodedesc 3"  # host2


@pytest.fixture
def clean(fabric):
    yield fabric
    fabric.softhfi("fault clear")


def faults(fabric):
    return json.loads(fabric.softhfi("fault show -j").stdout)


def test_a_silent_node_is_reported_and_the_rest_is_found(clean):
    number = clean.softhfi("fault add silent host2").stdout.strip()
    found = clean.exec("ibnetdiscover -t 100")
    assert re.search(r"0,1,4[78],1 Attr 0x11:0\) bad status 110", found.stderr)
    assert sorted(node[2].split()[0] for node in read_ibnetdiscover(found.stdout).nodes.values()) \
        == ["host0", "host1", "host3", "sw0", "sw1"]
    assert clean.show("links", "host2")[0]["state"] == "Active"
    assert "node=host2 port=1 reason=agent_silent" in clean.trace()
    clean.softhfi("fault", "delete", number)
    assert "host2" in clean.exec("smpquery nodedesc 3").stdout


def test_a_slow_agent_and_a_busy_one(clean):
    clean.softhfi("fault add slow host2 time 300ms")
    clean.exec(QUERY, status=255)
    start = time.monotonic()
    assert "host2" in clean.exec("smpquery -t 60000 nodedesc 3").stdout
    assert time.monotonic() - start >= 0.3
    clean.softhfi("fault add busy sw0")
    assert "status 0x1;" in clean.exec("smpquery -e nodedesc 5", status=255).stderr


def test_one_attribute_is_dropped(clean):
    clean.softhfi("fault add drop sw1/1 direction out attribute NodeDescription")
    clean.exec(QUERY, status=255)
    assert "0x0011750101000003" in clean.exec("smpquery nodeinfo 3").stdout
    [fault] = faults(clean)
    assert fault["target"] == "sw1/1" and fault["hits"] > 0


def test_corruption_shows_in_the_rhf_and_at_one_port(new_fabric):
    fabric = new_fabric("-e hfi1_fault_packet -e hfi1_fault_opcode")
    fabric.softhfi("fault add corrupt sw0/1 direction in count 1")
    fabric.softhfi("fault add corrupt host0 direction out skip 1 count 1 rhf ecc")
    wait_until(lambda: "host2" in fabric.exec(QUERY, status=None).stdout)
    trace = fabric.trace()
    assert re.findall(r"host2.* hfi1_rcvhdr: .* eflags (\w+)", trace)[:3] \
        == ["0x8000000000000000", "0x2000000000000000", "0x0"]
    assert "hfi1_fault_packet: [sw0] ctxt 0 eflags 0x8000000000000000" in trace
    assert "hfi1_fault_opcode: [0000:18:00.0] qpn 0x0 opcode 0x64" in trace
    errors = fabric.exec("ibqueryerrors --skip-sl", status=1).stdout
    assert re.findall(r"GUID (\w+) port (\d+): \[(\w+ == \d+)", errors) \
        == [("0x11750102000001", "1", "PortRcvErrors == 2")]


def test_a_seed_repeats_what_is_lost(new_fabric):
    def lost(seed):
        fabric = new_fabric("--seed", seed)
        fabric.softhfi("fault add corrupt sw0/1 direction in probability 0.5")
        fabric.exec("bash", "-c", "for i in {1..40}; do smpquery -t 1 nodedesc 3; done; true")
        return re.findall(r"host2.* hfi1_rcvhdr: .* eflags (\w+)", fabric.trace())[:40]

    assert lost(1) == lost(1) != lost(2)


@pytest.mark.parametrize("command, message", [
    ("fault add drop sw0/99", "sw0 has no port 99"),
    ("fault add drop sw0/1 probability 1.5", "not a number from 0 to 1"),
    ("fault add errno host0 call opne error EIO", "no call 'opne'"),
    ("fault add errno host0 call open device tape error EIO", "no device 'tape'"),
    ("fault delete 999", "no fault 999"),
    ("set sw0/1 width 5x", "width takes 1x to 4x"),
    ("set sw0/1 speed warp", "speed takes"),
    ("set sw0/1 cable_part 12345678901234567", "up to 16 characters"),
    ("set sw0/1 cable_info 00", "256 hexadecimal digits"),
    ("link move sw0/1 host0", "cannot go into host0/1"),
    ("path host0 nobody", "no node is called"),
])
def test_bad_input_changes_nothing(fabric, command, message):
    before = fabric.show("links")
    assert message in fabric.softhfi(command, status=1).stderr
    assert fabric.show("links") == before and not faults(fabric)


@pytest.mark.parametrize("fault, command, message", [
    ("call open device umad error EACCES", "smpquery -ddd nodedesc 1", "Permission denied"),
    ("call write device umad error ENOBUFS", "smpquery -e nodedesc 1", "No buffer space"),
    ("call register_agent error ENOMEM", "smpquery -ddd nodedesc 1", "Cannot allocate memory"),
    ("call alloc_pd error ENOMEM", "ibv_rc_pingpong", "Couldn't allocate PD"),
])
def test_a_chosen_errno(new_fabric, fault, command, message):
    fabric = new_fabric(network=True)
    fabric.softhfi(f"fault add errno host1 {fault}")
    result = fabric.exec(command, host="host1", status=None)
    assert result.returncode and message in result.stderr, result
    assert "host0" in fabric.exec("smpquery nodedesc 1").stdout
    fabric.softhfi("fault clear")
    assert "host0" in fabric.exec("smpquery nodedesc 1", host="host1").stdout


def test_flaps_and_ramps_reach_the_counters(new_fabric):
    fabric = new_fabric()
    fabric.softhfi("fault add flap sw1/2 period 20ms count 3")
    fabric.softhfi("fault add ramp sw1/2 counter symbol_errors rate 1000 count 77")
    wait_until(lambda: all(fault["state"] == "spent" for fault in faults(fabric)))
    counters = fabric.exec("perfquery 6 2").stdout
    assert re.search(r"LinkDownedCounter:\.+3\n", counters)
    assert re.search(r"SymbolErrorCounter:\.+77\n", counters)


def test_a_damaged_cable_keeps_its_damage_in_another_port(new_fabric):
    fabric = new_fabric()
    for setting in "width 2x", "speed QDR", "cable_vendor ACME", "cable_length 30":
        fabric.softhfi(f"set sw0/2 {setting}")
    assert "--swap" in fabric.softhfi("link move sw0/2 sw1/1", status=2).stderr
    fabric.softhfi("link move --swap sw0/2 sw1/1")
    links = read_ibnetdiscover(fabric.exec("ibnetdiscover").stdout).links
    assert links[frozenset([("0011750101000002", 1), ("0011750102000002", 1)])] == (2, "QDR")
    assert links[frozenset([("0011750101000003", 1), ("0011750102000001", 2)])] == (4, "EDR")
    assert re.search("30m +ACME", fabric.exec("opasmaquery -o cableinfo -l 6 -m 1").stdout)
    assert re.search(r"host1/1 +sw1/1 +2x +QDR", fabric.softhfi("topo show").stdout)


def test_a_whole_cable_page_is_read_at_both_ends(new_fabric):
    page = bytearray(128)  # SFF-8636's upper page 0
    qsfp_with_fixed_cable, meters_of_copper = b"\x0d\x00\x23", b"\x07\xa0"
    for address, field in [(128, qsfp_with_fixed_cable), (146, meters_of_copper),
                           (148, b"ACME".ljust(16)), (168, b"X-1".ljust(16))]:
        page[address - 128:address - 128 + len(field)] = field
    fabric = new_fabric()
    fabric.softhfi(f"set sw0/47 cable_info {page.hex()}")
    for lid in 5, 6:
        assert re.search("7m +ACME +P/N X-1",
                         fabric.exec(f"opasmaquery -o cableinfo -l {lid} -m 47").stdout)


def test_path_says_where_and_why(new_fabric):
    fabric = new_fabric()
    hops = json.loads(fabric.softhfi("path host0 host3 -j").stdout)["hops"]
    ports = re.findall(r"^\[(\d+)\] ->", fabric.exec("ibtracert 1 4").stdout, re.M)
    assert [hop["from"].split("/")[1] for hop in hops] == ports
    assert fabric.softhfi("path host0 sw1").stdout.endswith("arrives\n")

    def last_line(options, status):
        return fabric.softhfi(f"path host0 host3 {options}", status=status).stdout.splitlines()[-1]

    assert "host0/1: the port's P_Key table does not allow 0x8002" in last_line("--pkey 0x8002", 6)
    assert "host0/1: 10241 bytes exceed the MTU" in last_line("--size 10241", 7)
    fabric.softhfi("link down host3")
    assert "sw1/2: the port is not Active: it is Down, because its cable" in last_line("", 3)
    fabric.softhfi("fault add drop sw0/1")
    assert "sw0/1: fault 1 will drop the packet" in last_line("", 8)
    fabric.softhfi("fault add reboot sw0 time 1h")
    assert "because a switch reboots" in last_line("", 3)


def test_top_in_a_terminal(new_fabric):
    fabric = new_fabric()
    tmux = ["tmux", "-S", fabric.scratch / "tmux", "-f", "/dev/null"]

    def screen_shows(pattern):
        try:
            wait_until(lambda: re.search(pattern, fabric.run(*tmux, "capture-pane", "-p").stdout),
                       pattern)
        except AssertionError as timeout:
            raise AssertionError(fabric.run(*tmux, "capture-pane", "-p").stdout) from timeout

    fabric.run(*tmux, "new-session", "-d", "-x", 80, "-y", 24,
               "softhfi top -i 100ms; echo ended $?; read line", env={"SHELL": "/bin/sh"})
    try:
        screen_shows("4 hosts, 2 switches, 6 of 6 links Active")
        fabric.softhfi("fault add drop sw1/2 direction out")
        fabric.softhfi("link down sw0/48")
        fabric.spawn("sh", "-c", "while :; do smpquery nodedesc 2; smpquery -t 1 nodedesc 4; done")
        screen_shows(r"BUSIEST.*\nhost0/1 +sw0/1 +[1-9][\d.]* k?B/s")
        screen_shows(r"SICKEST.*\nsw0/48 +sw1/48 +Down.*\nsw1/2 +host3/1 +Active.*xmit_disc")
        fabric.run(*tmux, "send-keys", "s", "/", "sw0/4q", "BSpace", "Enter")
        screen_shows(r"sorted by out, filter: sw0/4 .*\nBUSIEST.*\n(sw0/4.*\n)+\n"
                     r"SICKEST.*\nsw0/48 .*\n\nLATEST.*\n\n")
        fabric.run(*tmux, "send-keys", "h")
        screen_shows("PortXmitWait")
        fabric.run(*tmux, "send-keys", "Space", "Escape")
        screen_shows("sorted by out  ")
        # The resize comes while top waits for the daemon.
        os.kill(fabric.pid, signal.SIGSTOP)
        try:
            steady(lambda: fabric.run(*tmux, "capture-pane", "-p").stdout, 0.3)
            fabric.run(*tmux, "resize-window", "-x", 120, "-y", 12)
            steady(lambda: fabric.run(*tmux, "capture-pane", "-p").stdout, 0.3)
        finally:
            os.kill(fabric.pid, signal.SIGCONT)
        screen_shows(r"LATEST DROPS.*\nsw1/2 +fault_out .* 0x1 > 0x4")
        fabric.run(*tmux, "send-keys", "q")
        screen_shows("ended 0")
    finally:
        fabric.run(*tmux, "kill-server")
    assert re.search(r"sw1/2 +fault_out", fabric.softhfi("top -i 50ms").stdout)


def test_top_lists_a_link_once_and_shows_who_waits(new_fabric):
    fabric = new_fabric()
    fabric.exec("ibnetdiscover")
    for flow in ("host0 host1", "host2 host1 rate 60G"):
        fabric.softhfi(f"traffic add {flow}")
    fabric.softhfi("traffic start")

    def busiest(options):
        pane = fabric.softhfi(f"top -i 200ms {options}").stdout.split("\n\n")[0]
        return [line.split() for line in pane.splitlines()[3:]]

    assert [row[:2] for row in busiest("--sort name")] == [
        [f"{link['node']}/{link['port']}", f"{link['peer']}/{link['peer_port']}"]
        for link in fabric.show("links")]
    wait_until(lambda: busiest("--sort in")[0][0] == "host1/1")
    wait_until(lambda: ">" in busiest("--filter HOST0")[0])
    assert {row[0] for row in busiest("--filter host")} == {f"host{n}/1" for n in range(4)}
    assert "--sort takes traffic" in fabric.softhfi("top --sort size", status=1).stderr


@pytest.mark.parametrize("name, outcome", [("cable-pull", "sw0/48   sw1/48"),
                                           ("lossy-link", "port 47: [PortRcvErrors == 5"),
                                           ("silent-node", '"host3 hfi1_0"'),
                                           ("late-device", "CA 'opap129s0'")])
def test_shipped_scenarios(name, outcome):
    assert outcome in softhfi("run", "--", "softhfi", "-b", SCENARIOS / f"{name}.scenario").stdout


def test_a_scenario_waits_for_conditions_and_jobs(new_fabric):
    fabric = new_fabric()
    output = fabric.softhfi("-b -", input="""
        link down host1
        wait link sw0/2 active --timeout 1min &
        ! wait path host0 host1 --timeout 10ms
        exec -n host2 -- sh -c 'until [ -e go ]; do sleep 0.01; done; touch done' &
        wait 10ms
        echo "still  down"
        softhfi link up host1
        exec -- touch go
        wait until exec -- test -e done
        wait counter sw0/2 link_downed 1
        wait jobs
        exec -- sh -c 'exit 7'
        echo unreachable
        """, status=7)
    assert output.stdout == "still  down\n"
    assert "-:13: the scenario stops here, with status 7" in output.stderr


@pytest.mark.parametrize("line, message", [
    ("lnik up sw0/1", "unknown command 'lnik'"),
    ("wait soon", "'soon' is not a time"),
    ("echo 'unclosed", "a quote is not closed"),
    ("fault add drop sw0/1 probability 2", "not a number from 0 to 1"),
    ("fault add drop sw7/1", 'no node is called "sw7"'),
    ("link down sw0/9", "has no cable"),
    ("set host0 colour red", "no key 'colour'"),
    ("wait counter host0 bananas 1", "no counter 'bananas'"),
    ("exec -n host9 -- true", 'no node is called "host9"'),
    ("up -t star:0", "1 to 200000 nodes"),
])
def test_a_scenario_is_checked_whole_before_it_runs(fabric, line, message):
    result = fabric.softhfi("-b -", input=f"echo ran\nlink down sw0/47\n{line}\n", status=None)
    assert result.returncode and not result.stdout
    assert message in result.stderr and "-:3: " in result.stderr
    assert fabric.counters("sw0", 47)["link_downed"] == 0


def test_a_check_finds_mistakes_and_runs_nothing(fabric):
    good = "echo ran\nlink down sw0/47\n"
    checked = fabric.softhfi("-b - --check", input=good)
    assert not checked.stdout and not checked.stderr
    refused = fabric.softhfi("-b - --check", input=f"{good}link down sw0/49\n", status=1)
    assert "-:3: sw0 has no port 49" in refused.stderr
    assert fabric.counters("sw0", 47)["link_downed"] == 0


def test_a_scenario_starts_its_own_fabrics(new_fabric):
    fabric = new_fabric()
    scenario = """down
        up --topo star:7
        link down host6
        exec -- ibhosts
        down
        up -t pair
        exec -n {} -- smpquery -D nodedesc 0,1
        """
    refused = fabric.softhfi("-b -", input=scenario.format("host6"), status=1)
    assert '-:7: no node is called "host6"' in refused.stderr and not refused.stdout
    assert len(fabric.show("nodes")) == 6
    output = fabric.softhfi("-b -", input=scenario.format("host1")).stdout
    assert sorted(re.findall(r'"host(\d) hfi1_0"', output)) == list("012345")
    assert output.endswith(".host0 hfi1_0\n")

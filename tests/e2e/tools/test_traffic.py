# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The traffic commands. emu/test_timing.py has the rates that real managers' tables give."""
import json
import os
import pty
import re
import signal
import subprocess
import time

import pytest

from harness import ROOT, Fabric, steady, wait_until
from management import ask, opafm_xml, words

ALONE = 100 * 8192 / 8216  # Gb/s: a packet has 24 bytes of headers
FLITS_PER_SECOND = 100e9 / 64
# host0 to host3 are on sw0. With one cable between the switches, the last flow is a victim.
VICTIM = "host0 host7\nhost1 host7\nhost4 host7\nhost5 host7\nhost2 host6\n"


@pytest.fixture(scope="module")
def shared():
    with Fabric("-t torus:2,hosts=4") as fabric:
        fabric.softhfi("link down sw0/48")
        yield fabric


@pytest.fixture
def fabric(shared):
    yield shared
    shared.softhfi("traffic stop")
    shared.softhfi("traffic clear")


def add(fabric, lines, *keys, **options):
    return fabric.softhfi("traffic", "add", "-", *keys, input=lines, **options)


def listed(fabric):
    return [row["flow"] for row in json.loads(fabric.softhfi("traffic show -j").stdout)]


def simulate(fabric, arguments="2ms"):
    return json.loads(fabric.softhfi(f"traffic run {arguments} -j").stdout)


def test_the_report_names_the_hot_port_and_its_victim(fabric):
    assert add(fabric, VICTIM).stdout.strip().count("-") == 1
    before = fabric.counters("host7")["rcv_packets"]
    report = simulate(fabric)
    assert report["simulated_ns"] == 2_000_000 and report["deadlock"] == []
    assert [flow["gbps"] for flow in report["flows"]] == pytest.approx(
        [ALONE / n for n in (6, 6, 3, 3, 6)], rel=0.02)
    assert {(flow["held_by"], flow["limit"]) for flow in report["flows"]} == {("sw1/4", "link")}
    ports = {(port["node"], port["port"]): port for port in report["ports"]}
    assert ports["sw1", 4]["flows"] == [0, 1, 2, 3]
    assert ports["sw0", 47]["utilization"] == pytest.approx(0.5, abs=0.02)
    assert ports["sw0", 47]["xmit_wait"] == pytest.approx(FLITS_PER_SECOND * 1e-3, rel=0.03)
    assert fabric.counters("host7")["rcv_packets"] - before == sum(
        flow["packets"] for flow in report["flows"][:4])

    text = words(fabric.softhfi("traffic run 2ms").stdout)
    assert " sw1/4 host7/1 100% 0% 0 " in text
    assert ("sw1/4 is full, and holds back 5 flows used by: host0 > host7, host1 > host7, "
            "host4 > host7, host5 > host7 victims, which never reach it: host2 > host6") in text


def test_a_seed_repeats_a_run(fabric):
    fabric.softhfi("traffic add permutation")
    first = simulate(fabric, "200us")
    assert simulate(fabric, "200us") == first
    targets = [[flow["to"] for flow in report["flows"]]
               for report in (first, simulate(fabric, "200us --seed 2"))]
    assert targets[0] != targets[1] and sorted(targets[0]) == [f"host{i}" for i in range(8)]


def test_a_dropped_flow_says_why(fabric):
    fabric.softhfi("traffic add host0 host1 pkey 0x8005 rate 1G")
    assert re.search(r"host0/1 drops packets.*pkey_outbound",
                     fabric.softhfi("traffic run 1ms").stdout)


def test_a_deadlock_is_named_and_a_long_report_is_cut(new_fabric):
    fabric = new_fabric("-t torus:5,hosts=5")
    fabric.softhfi("traffic add shift:10")
    cycle = [f"{step['node']}/{step['port']} VL0" for step in simulate(fabric)["deadlock"]]
    assert sorted(cycle) == [f"sw{i}/47 VL0" for i in range(5)]
    text = fabric.softhfi("traffic run 2ms").stdout
    assert " > ".join(cycle) in text and "and 15 more flows" in text
    assert "more" not in fabric.softhfi("traffic run 2ms --all").stdout


def test_the_list_is_kept_by_number(new_fabric):
    fabric = new_fabric()
    assert fabric.softhfi("traffic add host0 host1 rate 2.5g sl 1").stdout == "1\n"
    assert fabric.softhfi("traffic", "add", ROOT / "docs/topologies/job.flows", "size",
                          "2k").stdout == "2-5\n"
    assert listed(fabric) == [
        "host0 host1 rate 2.5Gb/s sl 1", "host0 host2 rate 25Gb/s size 2048",
        "host2 host0 rate 25Gb/s size 4096", "shift:1 rate 500Mb/s size 256",
        "incast:host3 size 2048 pkey 0xffff"]
    fabric.softhfi("traffic delete 2-3")
    assert "no flow 2" in fabric.softhfi("traffic delete 2", status=1).stderr
    fabric.softhfi("traffic start")
    fabric.softhfi("node remove host3")
    assert words(fabric.softhfi("traffic show").stdout) == words(
        "ID STATE SENDERS FLOW 1 on 1 host0 host1 rate 2.5Gb/s sl 1 "
        "4 on 3 shift:1 rate 500Mb/s size 256")
    fabric.softhfi("traffic clear")
    for command in "traffic run 1ms", "traffic start":
        assert "no flows" in fabric.softhfi(command, status=2).stderr


def test_listed_flows_read_back_whatever_hosts_are_called(new_fabric):
    fabric = new_fabric()
    fabric.softhfi("node add host rate")
    fabric.softhfi("link add rate/1 sw0/9")
    guid = fabric.show("nodes", "rate")[0]["guid"]
    fabric.softhfi("traffic add host0 rate/1 rate 1kb/s")
    assert listed(fabric) == [line := f"host0 {guid}/1 rate 0.001Mb/s"]
    add(fabric, line)
    assert listed(fabric) == [line, line]


PLAIN = "host0 host1 rate 2.5Gb/s size 8192\nincast:host2\n"


@pytest.mark.parametrize("data", [
    PLAIN.replace("\n", "\r\n").encode("utf-8-sig"), PLAIN.encode("utf-16"),
    PLAIN.replace(" ", "\u00a0").encode(),
    b"# a job\n\n\thost0\thost1  RATE=2500 Mbit/s  Size 8 KiB # why\nINCAST:host2",
    b"softhfi traffic add 'host0 hfi1_0' host1/1 rate 2.5 size 8k\ntraffic add incast:host2\n"],
    ids=["windows", "utf-16", "web", "typed", "pasted"])
def test_a_flow_file_as_people_save_it(fabric, tmp_path, data):
    (tmp_path / "job").write_bytes(data)
    fabric.softhfi("traffic", "add", tmp_path / "job")
    assert listed(fabric) == PLAIN.splitlines()


@pytest.mark.parametrize("line, message", [
    ("host0 host9", 'no node is called "host9"'), ("incast:sw0", "sw0 is a switch"),
    ("host0 host0", "to itself"), ("shift:8", "to itself"), ("shift", "such as shift:4"),
    ("host0 host1 rate 101G", "above the rate of host0's link"),
    ("host0 host1 rate 2 GB/s", "'2 GB/s' is not a rate in bits"),
    ("host0 host1 rate 2,5G", "'2,5G' is not a rate"), ("alltoall size 10241", "to 10240"),
    ("alltoall sl 1 sl 2", "twice"), ("alltoall pkey 0x8000", "not a P_Key"),
    ("host0 host1 host2", "no 'host2'"), ("host0,host1", "neither two hosts nor a pattern")])
def test_a_bad_line_adds_nothing(fabric, line, message):
    error = add(fabric, f"host0 host1\n\n# note\n{line}\n", status=1).stderr
    assert "-:4: " in error and message in error
    assert listed(fabric) == []


def test_limits(fabric):
    for text in "11s", "0", "soon":
        assert "limit of 10s" in fabric.softhfi("traffic", "run", text, status=1).stderr
    assert "is no file" in fabric.softhfi("traffic add host0", status=1).stderr
    assert "no flows" in add(fabric, "# none\n", status=1).stderr
    add(fabric, "host0 host1 rate 1Mb/s\n" * 99_995)
    assert "limit of 100000" in fabric.softhfi("traffic add alltoall", status=1).stderr


def test_a_long_run_shows_progress_serves_others_and_can_be_interrupted(fabric):
    fabric.softhfi("traffic add alltoall size 64")
    ours, theirs = pty.openpty()
    with subprocess.Popen(["softhfi", "traffic", "run", "10s", "-j"], stderr=theirs,
                          stdout=subprocess.PIPE, env=os.environ | fabric.env) as run:
        try:
            shown = b""
            while b"to go" not in shown:
                shown += os.read(ours, 1000)
            assert re.search(rb"simulated [\d.]+ .s of 10 s \(\d+%\)", shown)
            assert "host1" in fabric.exec("smpquery -D nodedesc 0,1,2").stdout
            run.send_signal(signal.SIGINT)
            report = json.loads(run.communicate(timeout=60)[0])
        finally:
            run.kill()
            os.close(ours)
            os.close(theirs)
    assert run.returncode == 130 and report["interrupted"]
    assert 0 < report["simulated_ns"] < 10e9 and report["packets"] > 0


def cpu_ticks(pid):
    with open(f"/proc/{pid}/stat") as stat:
        return sum(map(int, stat.read().rpartition(") ")[2].split()[11:13]))


def test_a_run_ends_with_its_client(fabric):
    fabric.softhfi("traffic add alltoall size 64")
    before = cpu_ticks(fabric.pid)
    run = fabric.start("softhfi traffic run 10s")
    wait_until(lambda: cpu_ticks(fabric.pid) > before + 10)
    run.kill()
    steady(lambda: cpu_ticks(fabric.pid), 0.3)


def rises(fabric, counter="xmit_data"):
    """What each port adds to a counter in the same stretch of time."""
    def read():
        fabric.softhfi("pause")
        rows = fabric.show("counters")
        fabric.softhfi("resume")
        return {f"{row['node']}/{row['port']}": row[counter] for row in rows}

    first = read()
    last = wait_until(lambda: (now := read()) != first and now)
    return {port: last[port] - first.get(port, 0) for port in last}


def shares(fabric):
    """Of what host0 to host5 send, measured against the busiest port."""
    rise = rises(fabric)
    return [rise.get(f"host{i}/1", 0) / max(rise.values()) for i in range(6)]


def test_start_extrapolates_and_follows_flows_links_and_faults(new_fabric):
    fabric = new_fabric("-t torus:2,hosts=4")
    fabric.softhfi("link down sw0/48")
    add(fabric, VICTIM)
    fabric.softhfi("traffic start")
    assert shares(fabric) == pytest.approx([1 / 6, 1 / 6, 1 / 6, 0, 1 / 3, 1 / 3], abs=0.01)
    assert "85% and more" in (picture := fabric.softhfi("topo draw live --format dot").stdout)
    assert re.findall(r'tooltip=" ([^"]*)", penwidth=5.0, color="#d7191c"', picture) == [
        "port 4, 100%"]

    fabric.softhfi("traffic delete 3-4")
    assert shares(fabric) == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0, 0, 0], abs=0.01)
    fabric.softhfi("link down host0")
    wait_until(lambda: shares(fabric) == pytest.approx([0, 1 / 2, 1 / 2, 0, 0, 0], abs=0.01))
    fabric.softhfi("set host1 width 1x")
    wait_until(lambda: shares(fabric) == pytest.approx([0, 1 / 4, 3 / 4, 0, 0, 0], abs=0.01))
    fabric.softhfi("fault add drop sw0/3 direction in")
    wait_until(lambda: shares(fabric) == pytest.approx([0, 1 / 4, 1, 0, 0, 0], abs=0.01))
    fabric.softhfi("traffic stop")
    stopped = fabric.show("counters")
    assert steady(lambda: fabric.show("counters")) == stopped


def test_counters_rise_at_the_flows_rate(fabric):
    """The flows were on for longer than from start to stop, and less than around them."""
    fabric.softhfi("traffic add host3 host2 rate 8Mb/s size 1000")
    before = fabric.counters("host3")["xmit_packets"]
    times = [time.monotonic()]
    fabric.softhfi("traffic start")
    times.append(time.monotonic())
    wait_until(lambda: fabric.counters("host3")["xmit_packets"] > before + 500)
    times.append(time.monotonic())
    fabric.softhfi("traffic stop")
    times.append(time.monotonic())
    seconds = (fabric.counters("host3")["xmit_packets"] - before) / 1000
    assert 0.99 * (times[2] - times[1]) < seconds < 1.01 * (times[3] - times[0])


def test_a_picture_shows_the_last_run_until_something_changes(fabric):
    fabric.softhfi("traffic add host0 host1 rate 40G")
    simulate(fabric)
    assert "port 2, 40%" in fabric.softhfi("topo draw live --format dot").stdout
    fabric.softhfi("traffic add host2 host1")
    assert "%" not in fabric.softhfi("topo draw live --format dot").stdout


def test_flows_compete_with_real_packets_under_slowdown(new_fabric):
    fabric = new_fabric("-t star:3 --slowdown 2000", network=True)
    fabric.softhfi("traffic add host2 host0 size 4096")
    fabric.softhfi("traffic start")
    server = fabric.spawn("ib_write_bw -F -s 65536 -t 16 -m 4096 -n 100", host="host0")
    fabric.wait_for_tcp(server, 18515)
    client = fabric.exec("ib_write_bw -F -s 65536 -t 16 -m 4096 -n 100 127.0.0.1", host="host1")
    mib = float(re.search(r"^ 65536 +\d+ +\S+ +(\S+)", client.stdout, re.MULTILINE)[1])
    assert 30 < mib * 2**20 * 8 / 1e9 * 2000 < 52
    fabric.softhfi("traffic stop")
    assert steady(lambda: fabric.counters("host2")["xmit_packets"]) > 1500


def test_a_scenario_checks_its_flows_first(fabric, tmp_path):
    lines = (f"exec -- sh -c 'echo incast:host7 >{tmp_path}/flows'\n"
             f"traffic add {tmp_path}/flows\ntraffic run 100us\n")
    assert "sw1/4 is full" in fabric.softhfi("-b -", input=lines).stdout
    fabric.softhfi("traffic clear")
    for bad in "traffic add host0 host9", "traffic run 1h":
        assert "-:4: " in fabric.softhfi("-b -", input=lines + bad, status=1).stderr
        assert listed(fabric) == []


def test_stock_monitors_name_the_hot_spot(new_fabric, tmp_path):
    """The shipped opafm.xml gives XmitWait no weight in its score for congestion."""
    fabric = new_fabric("-t", "torus:2,hosts=4", "--sm", "opafm", "--sm-config", opafm_xml(
        tmp_path, {"Common/Pm/CongestionWeights/XmitWaitPct": "1"}))
    fabric.softhfi("traffic add incast:host7")
    fabric.softhfi("traffic start")

    def worst(focus):
        text = ask(fabric, f"opapaquery -o focusPorts -g All -f {focus} -S 0 -r 1")
        return (max(map(float, re.findall(r"Value: +([\d.]+)", text))),
                set(re.findall(r"Status: \w+ (?:Neighbor )?Name: (\w+)", text)))

    assert wait_until(lambda: (top := worst("utilhigh"))[0] > 90 and top)[1] == {"sw1", "host7"}
    assert "host7" not in wait_until(lambda: (top := worst("congestion"))[0] > 100 and top)[1]

    top = fabric.spawn("script", "-qfc", "opatop", "/dev/null", host="host3",
                       stdin=subprocess.PIPE, env={"TERM": "vt100"})
    for prompt, key in ("Name: host0", "1"), ("Group Performance", "P"), ("Detail:", "D"):
        top.wait_for(prompt)
        top.write(f"{key}\n")
    top.wait_for(r" 0 +0\.0\S* \w+ +1 +\w+ host7 hfi1_0\s+\S+ +<->"
                 r" +(9\d|10\d)\.\d\S* \w+ +4 .* sw1")
    top.kill()

    # Those that lead to the hot spot wait. It does not, and nor does its host.
    errors = fabric.exec("ibqueryerrors", host="host3", status=None).stdout
    waiting = set(re.findall(r'Errors for (?:0x\w+ )?"(\w+)', errors))
    assert waiting == {"sw0", *(f"host{i}" for i in range(7))}, errors
    assert "PortXmitWait" in errors and "Discards" not in errors


def test_start_follows_a_new_routing_engine(new_fabric):
    fabric = new_fabric("-t fattree:16,radix=4,levels=3 --sm opensm")
    fabric.softhfi("traffic add shift:4 rate 80G")
    fabric.softhfi("traffic start")

    def host_load():
        rise = rises(fabric)
        return rise["host0/1"] / max(rise.values())

    assert host_load() == pytest.approx(0.5, abs=0.02)
    fabric.softhfi("manager", "restart", "--sm-args", "-R ftree")
    wait_until(lambda: host_load() == pytest.approx(1, abs=0.02))


def test_a_fabric_of_several_parts_refuses(new_fabric, tmp_path):
    (tmp_path / "placement").write_text("a 127.0.0.1:7001 host[01] sw0\n"
                                        "b 127.0.0.1:7002 host[23] sw1\n")
    fabric = new_fabric("--placement", tmp_path / "placement", "--part", "a", network=True)
    for command in "add host0 host1", "run 1ms", "start":
        assert "several parts" in fabric.softhfi(f"traffic {command}", status=2).stderr

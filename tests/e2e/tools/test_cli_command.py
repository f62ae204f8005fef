# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The command line: help, errors, show, link, set, pause, doctor, and the control protocol."""
import json
import re
import socket

import pytest

from harness import BUILD, ROOT, run, softhfi, wait_until

ODD_TOPOLOGY = b'''Ca 1 "H-0000000000000010" # "a\x07 \xc3\xa9\xff hfi1_0"
[1](10) "H-0000000000000020"[1](20)

Ca 1 "H-0000000000000020" # "$(touch${IFS}oops) hfi1_0"
[1](20) "H-0000000000000010"[1](10)
'''


def command_names():
    return re.findall(r"^  (\S+(?: [a-z]+)?)  +[A-Z]", softhfi("--help").stdout, re.MULTILINE)


def test_every_command_has_help_with_an_example_and_is_in_the_man_page():
    manual = run("man", "--warnings", "-l", BUILD / "docs/softhfi.1")
    assert not manual.stderr
    assert {"up", "exec", "link down", "trace show", "fault add"} <= set(command_names())
    for name in command_names():
        text = softhfi(f"{name} --help").stdout
        assert text.startswith(f"Usage: softhfi {name}")
        assert f"softhfi {name}" in text.partition("\nExample:\n")[2]
        assert f"\n   {name}\n" in manual.stdout


def test_the_reference_page_is_current():
    page = ROOT / "docs/commands.md"
    assert softhfi("reference", page).stdout == page.read_text(), \
        "refresh it with: ninja -C build update-reference"


def test_the_rpcping_man_page_has_every_option():
    manual = run("man", "--warnings", "-l", ROOT / "docs/man/softhfi-rpcping.1")
    assert not manual.stderr
    options = set(re.findall("--[a-z]+", run("softhfi-rpcping --help").stdout))
    assert options and options == set(re.findall("--[a-z]+", manual.stdout))


def test_version():
    version = re.search(r"version: '(.*)'", (ROOT / "meson.build").read_text())[1]
    assert softhfi("--version").stdout == f"softhfi {version}\n"
    assert (ROOT / "debian/changelog").read_text().startswith(f"softhfi ({version})")


@pytest.mark.parametrize("command, message", [
    ("frob", "unknown command 'frob'"),
    ("link", "'link' needs a subcommand"),
    ("link sideways", "unknown command 'link sideways'"),
    ("link down", "too few arguments; usage: softhfi link down NODE/PORT"),
    ("down now", "too many arguments"),
    ("up --frob", "unknown option '--frob'"),
    ("show -x nodes", "unknown option '-x'"),
    ("up -t", "--topology needs a value"),
    ("up --topology=", "--topology needs a value"),
    ("up -t pair --topo pair", "--topology is given twice"),
    ("up --ready-fd 1", "unknown option '--ready-fd'; see 'softhfi up --help'"),
    ("up --strict=yes", "--strict takes no value"),
    ("up --sm ibsim", "static|opafm|opensm|none"),
    ("run --seed x -- true", "--seed"),
    ("exec --by-rank --ranks-per-host 0 -- true", "at least 1"),
])
def test_usage_errors(command, message):
    failed = softhfi(command, status=1)
    assert message in failed.stderr and not failed.stdout


def test_a_failed_write_is_an_error():
    assert "No space left" in run("sh", "-c", "softhfi --help >/dev/full", status=1).stderr


def test_show_agrees_with_ibnetdiscover(fabric):
    nodes = {node["node"]: node for node in fabric.show("nodes")}
    shown = {frozenset((nodes[name]["lid"], port, nodes[name]["guid"]) for name, port in
                       [(link["node"], link["port"]), (link["peer"], link["peer_port"])])
             for link in fabric.show("links")}
    lines = [re.findall(r"(?:CA|SW) +(\d+) +(\d+) (0x\w+)", line)
             for line in fabric.exec("ibnetdiscover -p").stdout.splitlines()]
    assert shown == {frozenset((int(lid), int(port), guid) for lid, port, guid in ends)
                     for ends in lines if len(ends) == 2}
    assert len(shown) == len(fabric.show("links")) == 6


def test_show_as_a_table(fabric):
    assert fabric.softhfi("show links host2").stdout == (
        "NODE   PORT  PEER  PEER_PORT  STATE   CABLE  WIDTH  SPEED\n"
        "host2  1     sw1   1          Active  up     4x     25G\n")


def test_show_counters_as_a_table_names_only_errors_that_occurred(new_fabric):
    fabric = new_fabric()
    fabric.softhfi("set host0 link_downed 5")
    heading, row = fabric.softhfi("show counters host0").stdout.splitlines()
    assert dict(zip(heading.split(), row.split())) == {
        "NODE": "host0", "PORT": "1", "XMIT_DATA": "0", "RCV_DATA": "0", "XMIT_PACKETS": "0",
        "RCV_PACKETS": "0", "LINK_DOWNED": "5"}
    assert re.search(r"LinkDownedCounter:\.+5\n", fabric.exec("perfquery").stdout)


def test_the_help_of_show_lists_every_table(fabric):
    listed = re.findall(r"^  (?!softhfi)([a-z]+) ", softhfi("show --help").stdout, re.MULTILINE)
    assert sorted(listed) == sorted(row["table"] for row in fabric.show("tables"))


def test_show_agents_follows_a_client(fabric):
    server = fabric.spawn("ibping -S", host="host1")
    agent = wait_until(lambda: [row for row in fabric.show("agents") if row["class"] == "0x32"])[0]
    assert (agent["node"], agent["pid"], agent["qp"]) == ("host1", server.pid, 1)
    server.kill()
    wait_until(lambda: server.pid not in [row["pid"] for row in fabric.show("agents")])


def test_descriptions_stay_text(new_fabric, tmp_path):
    (tmp_path / "odd.topo").write_bytes(ODD_TOPOLOGY)
    fabric = new_fabric("-t", tmp_path / "odd.topo")
    assert "a\\x07 é\\xff hfi1_0" in fabric.softhfi("show nodes").stdout
    assert fabric.show("nodes")[0]["description"] == "a\x07 é\\xff hfi1_0"
    assert len(complete(fabric, "exec", "-n", "")) == 2
    assert not (fabric.scratch / "oops").exists()


@pytest.mark.parametrize("command, status, message", [
    ("show frobs", 1, "show one of:"),
    ("show nodes sw9", 1, "sw9"),
    ("show keys sw0", 1, "takes no node"),
    ("link down sw0/99", 1, "99"),
    ("link down sw0/9", 2, "sw0/9 has no cable"),
    ("set sw0/1 colour red", 1, "softhfi show keys"),
    ("set sw0/1 link_downed many", 1, "takes a number"),
    ("set host0 present maybe", 1, "yes or no"),
])
def test_refused_requests(fabric, command, status, message):
    assert message in fabric.softhfi(command, status=status).stderr


def test_a_pulled_cable_stops_packets_until_it_is_back(new_fabric):
    fabric = new_fabric()
    query = "smpquery -t 50 -D nodedesc 0,1,47"
    for _ in range(2):
        fabric.softhfi("link down sw0/47")
    assert "failed" in fabric.exec(query, status=255).stdout
    assert [fabric.counters(name, 47)["link_downed"] for name in ("sw0", "sw1")] == [1, 1]
    assert [link["cable"] for link in fabric.show("links")].count("unplugged") == 1
    fabric.softhfi("link up sw1/47")
    assert "sw1" in fabric.exec("smpquery -D nodedesc 0,1,47").stdout


def test_pause_holds_clients_until_resume(new_fabric):
    fabric = new_fabric()
    fabric.softhfi("pause")
    client = fabric.spawn("sh", "-c", "ibstat -l; exec smpquery -D nodedesc 0,1")
    client.wait_for("hfi1_0")
    for _ in range(10):
        assert fabric.status()["paused"]
    assert client.returncode is None and fabric.counters("host0")["xmit_packets"] == 0
    fabric.softhfi("resume")
    assert "sw0" in client.wait().stdout


def ask(fabric, request):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(fabric.dir / "control"))
        connection.sendall(request)
        return json.loads(connection.makefile("rb").read())


def test_the_control_protocol_answers_bad_requests_and_outlasts_a_stalled_one(fabric):
    with socket.socket(socket.AF_UNIX) as stalled:
        stalled.connect(str(fabric.dir / "control"))
        stalled.sendall(b'{"command":')
        assert "JSON object" in ask(fabric, b"hello\n")["error"]
        assert "lacks 'command'" in ask(fabric, b"{}\n")["error"]
        assert "restart the fabric" in ask(fabric, b'{"command":"status","version":0}\n')["error"]
        assert ask(fabric, b'{"command":"status"}\n')["result"]["hosts"] == 4


def complete(fabric, *words):
    script = f"""source /usr/share/bash-completion/bash_completion
        source {ROOT}/tools/core/completion.bash
        COMP_WORDS=(softhfi "$@") COMP_CWORD=$#
        _softhfi softhfi
        printf '%s\\n' "${{COMPREPLY[@]}}" """
    return fabric.run("bash", "-c", script, "bash", *words).stdout.split()


@pytest.mark.parametrize("words, offered", [
    (["li"], ["link"]),
    (["link", ""], ["add", "down", "move", "remove", "up"]),
    (["link", "down", "sw1/4"], ["sw1/47", "sw1/48"]),
    (["up", "--sm", "op"], ["opafm", "opensm"]),
    (["up", "--str"], ["--strict"]),
    (["exec", "-n", "h"], ["host0", "host1", "host2", "host3"]),
    (["show", "-j", "no"], ["nodes"]),
    (["set", "host0", "pres"], ["present"]),
])
def test_completion(fabric, words, offered):
    assert complete(fabric, *words) == offered


def test_doctor_says_what_a_missing_thing_costs():
    rows = {row["need"]: row for row in
            json.loads(run(BUILD / "softhfi", "doctor", "-j", env={"PATH": "/usr/sbin"}).stdout)}
    assert rows["opensm"] == {"need": "opensm", "state": "ok"}
    assert rows["graphviz"]["state"] == "not installed" and "SVG" in rows["graphviz"]["cost"]


def test_doctor_notices_refused_system_calls(tmp_path):
    calls = "io_uring_setup,process_vm_readv"
    text = run("strace", "-fo", tmp_path / "calls", f"--inject={calls}:error=EPERM", "softhfi",
               "doctor").stdout
    for need in ("io_uring", "process_vm_readv"):
        assert re.search(f"^{need} +Operation not permitted +[a-zA-Z]", text, re.MULTILINE)

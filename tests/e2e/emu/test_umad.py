# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""/dev/infiniband/umadN and issmN."""
import json
import re
import sys
from os.path import dirname

import pytest

from clients.daemon import umadcheck
from harness import Fabric, wait_until


@pytest.fixture(scope="module")
def fabric(loop):
    with Fabric(loop=loop) as shared:
        yield shared


def user_agents(fabric):
    return [row for row in fabric.show("agents") if row.get("pid")]


@pytest.mark.parametrize("name", umadcheck.CHECKS)
def test_kernel_abi(fabric, name):
    assert fabric.exec(sys.executable, umadcheck.__file__, name).stdout == "passed\n"


@pytest.mark.parametrize("window", [1, 64, 4096])
def test_every_reply_arrives(fabric, window):
    result = json.loads(fabric.exec(f"madload -n 5000 -w {window} 0,1,47,1").stdout)
    assert result["count"] == 5000
    assert result["guid"] == fabric.show("nodes", "host2")[0]["guid"]


def test_a_killed_client_frees_its_agents(fabric):
    client = fabric.spawn("ibping -S", host="host1")
    agents = wait_until(lambda: user_agents(fabric))
    assert {agent["pid"] for agent in agents} == {client.pid}
    client.kill()
    wait_until(lambda: not user_agents(fabric))


def test_events_follow_reads_and_writes(fabric):
    fabric.softhfi("trace clear")
    fabric.exec("smpquery -D nodedesc 0,1")
    fabric.exec(sys.executable, umadcheck.__file__, "a_timeout_returns_the_request")
    wait_until(lambda: not user_agents(fabric))
    events = re.findall(r"(ib_umad_\w+): 0:1 .* status (\w+) ms .* len (\d+) .* method (\w+) .* "
                        r"attr_id 0x0010", fabric.trace())
    assert [(name, int(status, 16), method) for name, status, _, method in events[:4]] == [
        ("ib_umad_write", 0, "0x1"), ("ib_umad_read_recv", 0, "0x81"),
        ("ib_umad_write", 0, "0x1"), ("ib_umad_read_send", 110, "0x1")]
    assert events[1][2] == "320"


def test_a_client_that_never_reads_loses_what_exceeds_the_limit(new_fabric):
    fabric = new_fabric("-e none -e softhfi")
    script = ("from umadcheck import *; fd = open_agent()\n"
              "for tid in range(1, 200000 + 128 + 4): ask(fd, tid)")
    fabric.exec(sys.executable, "-c", script, env={"PYTHONPATH": dirname(umadcheck.__file__)})
    wait_until(lambda: not user_agents(fabric))
    assert fabric.trace().count("reason=umad_queue_full") == 3


def test_no_timeout_is_lost_however_many_are_unread(new_fabric):
    fabric = new_fabric("-e none")
    script = """from umadcheck import *
fd, sent = open_agent(), 0
while sent < 1 << 20:
    try:
        ask(fd, sent + 1, NOWHERE, timeout=1)
        sent += 1
    except OSError as error:
        assert error.errno == errno.ENOMEM
        if sent > 1 << 19:
            break
timeouts = {tid_of(os.read(fd, 320)) for _ in range(sent) if readable(fd) or sys.exit("lost")}
ask(fd, sent + 1)
print(len(timeouts), answer(fd) - 1, sent)"""
    counts = fabric.exec(sys.executable, "-c", script, timeout=120,
                         env={"PYTHONPATH": dirname(umadcheck.__file__)}).stdout.split()
    assert len(set(counts)) == 1 and 1 << 19 < int(counts[0]) < 1 << 20


def test_ports_are_numbered_across_adapters(new_fabric):
    fabric = new_fabric("-t star:2,adapters=2")
    assert "host0 hfi1_1" in fabric.exec("smpquery -C hfi1_1 -D nodedesc 0").stdout

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Clients learn promptly that the daemon was killed. No test measures how long it takes."""
import re
import sys
from pathlib import Path

import pytest

from clients.daemon import umadcheck
from harness import steady


def umad(script):
    return [sys.executable, "-uc", "from umadcheck import *\n"
            f"fd = open_agent(); print('waiting')\n{script}"]


SLEEPERS = {
    "umad-read": umad("with fails(errno.EIO): os.read(fd, 320)"),
    "umad-poll": umad("p = select.poll(); p.register(fd, select.POLLIN)\n"
                      "assert p.poll()[0][1] & select.POLLERR"),
    "umad-select": umad("select.select([fd], [], [])\nwith fails(errno.EIO): os.read(fd, 320)"),
    "completion-channel": ["verbscheck", "orphan-sleeps"],
    "cm-event": ["cmcheck", "orphan"],
    "hfi1-poll": ["hfi1raw", "orphan-sleeps"],
}


@pytest.mark.parametrize("sleeper", SLEEPERS)
def test_a_sleeper_is_woken_without_a_timer(new_fabric, sleeper):
    fabric = new_fabric()
    calls = fabric.scratch / "calls"
    client = fabric.spawn("strace", "-o", calls, *SLEEPERS[sleeper],
                          env={"PYTHONPATH": str(Path(umadcheck.__file__).parent)})
    client.wait_for("^waiting$")
    steady(calls.read_text)
    fabric.kill()
    client.wait()
    waiting = calls.read_text().partition('write(1, "waiting')[2]
    timer = r"(?<!, 0)\) += 0 \(Timeout|ETIMEDOUT|sleep|SIGALRM"
    assert waiting and not re.search(timer, waiting), waiting


@pytest.mark.parametrize("program", ["verbscheck", "hfi1raw"])
def test_a_poller_is_told_by_its_first_poll_after_a_fifth_of_a_second(new_fabric, program):
    fabric = new_fabric()
    client = fabric.spawn(program, "orphan-polls")
    client.wait_for("^waiting$")
    fabric.kill()
    client.wait()

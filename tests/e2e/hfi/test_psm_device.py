# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""/dev/hfi1_N by raw system calls, on a host whose two adapters meet at a switch."""
import signal

import pytest

from harness import BUILD, Fabric, state_of, wait_until

TOPOLOGY = "-t star:2,adapters=2"
SYSFS = "/sys/class/infiniband/hfi1_0"


@pytest.fixture(scope="module")
def fabric():
    with Fabric(TOPOLOGY) as shared:
        yield shared


@pytest.mark.parametrize("scenario", ["device", "poll", "sdma"])
def test_system_calls(fabric, scenario):
    assert fabric.exec("hfi1raw", scenario).stdout == "ok\n"


def test_every_unmapping_is_noticed(fabric):
    assert fabric.exec("refusing userfaultfd hfi1raw unmap").stdout.split() == [
        "syscall", "munmap", "madvise", "mremap", "free", "file", "punch", "truncate", "ok"]


def test_tids_are_reached_whatever_their_protection(fabric):
    assert fabric.exec("hfi1raw protect").stdout == "ok\n"


def test_only_strict_limits_tids_by_memlock(fabric, new_fabric):
    assert fabric.exec("hfi1raw memlock").stdout == "registered\nok\n"
    strict = new_fabric(f"{TOPOLOGY} --strict")
    assert strict.exec("hfi1raw memlock").stdout == "refused\nok\n"


def test_a_context_is_followed_through_any_number_of_descriptors(fabric):
    assert fabric.exec("hfi1raw wander").stdout.split() == ["munmap", "ok"]


@pytest.mark.parametrize("program, output", [
    ("verbscheck resizing", "passed"),
    ("hfi1raw unmap", "syscall munmap madvise mremap free file punch truncate ok"),
])
def test_memory_hooks_that_displace_the_shim(fabric, program, output):
    hooks = BUILD / "tests/e2e/clients/psm/libmemory-hooks.so"
    assert fabric.shell(f"LD_PRELOAD={hooks}:$LD_PRELOAD {program}").split() == output.split()


@pytest.mark.parametrize("scenario", ["watch-first", "watch-later"])
def test_a_program_keeps_its_own_userfaultfd(fabric, scenario):
    assert fabric.exec("hfi1raw", scenario).stdout.split() == ["munmap", "ok"]


def test_tids_do_not_reach_the_program_that_follows_an_exec(fabric):
    assert fabric.exec("hfi1raw exec").stdout.split() == ["syscall", "ok"]


def test_a_writer_stopped_inside_a_packet_delays_nobody(fabric):
    stopped = fabric.spawn("hfi1raw stop-in-packet")
    wait_until(lambda: state_of(stopped.pid) == "T")
    assert fabric.exec("hfi1raw sdma").stdout == "ok\n"
    stopped.kill(signal.SIGCONT)
    assert stopped.wait().stdout == "ok\n"


def test_contexts_are_counted_shown_and_freed(new_fabric):
    fabric = new_fabric()
    counts = f"cat {SYSFS}/nctxts {SYSFS}/nfreectxts"
    assert fabric.exec(counts).stdout.split() == ["16", "16"]
    fabric.softhfi("set host0 contexts 2")
    holder = fabric.spawn("hfi1raw hold-all")
    holder.wait_for("^2 contexts, then EBUSY$")
    assert fabric.exec(counts).stdout.split() == ["2", "0"]
    assert [(row["node"], row["context"], row["pid"], row["pkey"], row["tids"])
            for row in fabric.show("contexts")] == [
        ("host0", 3, holder.pid, "0x8001", 2), ("host0", 4, holder.pid, "0x8001", 0)]
    assert [(row["entry"], row["tid"], row["pages"], row["valid"]) for row in fabric.show("tids")
            ] == [(0, "0x00100002", 2, True), (1, "0x00200001", 1, True)]
    assert "2 contexts in use" in fabric.softhfi("set host0 contexts 1", status=2).stderr

    fabric.softhfi("link down host0")
    holder.wait_for("^events 0x3 port 0x21$")
    assert fabric.show("contexts")[0]["state"] == "frozen"

    holder.kill()
    wait_until(lambda: not fabric.show("contexts"))
    assert fabric.exec(counts).stdout.split() == ["2", "2"]


@pytest.mark.parametrize("command, complaint", [
    ("set sw0 contexts 2", "sw0 is a switch"),
    ("set host0 contexts 158", "157"),
    ("set host0 queue_full wait", "hold or drop"),
])
def test_bad_settings(fabric, command, complaint):
    assert complaint in fabric.softhfi(command, status=1).stderr

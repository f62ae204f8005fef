# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Plain libpsm2 programs, in good times and bad."""
import json
import os
import signal
import tempfile
from pathlib import Path

import pytest

from harness import Fabric, wait_until
from psm_support import crossing, switch_packets

INVALIDATION = ("hfi1_exp_tid_inval", "hfi1_mmu_invalidate")
QUICK_RETRIES = {"PSM2_ERRCHK_TIMEOUT": "2:8:2"}


def start_pair(fabric, rounds, *options, prefix=(), hosts=("host0", "host2"), env=None):
    folder = Path(tempfile.mkdtemp(dir=fabric.scratch))
    pair = [fabric.spawn(*prefix, "psmcheck", folder, side, rounds, *options, host=host, env=env)
            for side, host in enumerate(hosts)]
    return pair, folder / "stop"


def finish(pair):
    for process in pair:
        assert "done" in process.wait().stdout


def run_pair(fabric, *arguments, **options):
    pair, _ = start_pair(fabric, *arguments, **options)
    finish(pair)
    return pair


def rounds_of(process):
    return process.stdout.count("round")


def await_progress(process):
    seen = rounds_of(process)
    process.wait_for(f"^round {seen + 2}$")


def files_of(pid):
    return len(os.listdir(f"/proc/{pid}/fd")), Path(f"/proc/{pid}/maps").read_text().count("memfd")


def test_unmapping_between_transfers_exercises_the_cache(fabric):
    with crossing(fabric, *INVALIDATION):
        run_pair(fabric, 10, prefix=("refusing", "userfaultfd"))
    assert "softhfi: drop" not in fabric.trace()


def test_expected_packets_by_pio(fabric):
    with crossing(fabric):
        run_pair(fabric, 5, env={"PSM2_SDMA": "0"})


def test_signals_break_nothing(fabric):
    with crossing(fabric, *INVALIDATION):
        pair = run_pair(fabric, 10, "signals")
    assert "after 0 signals" not in pair[0].stdout


def test_undumpable_clients_are_reached_through_their_own_descriptor(fabric):
    assert "/proc/self/mem" not in fabric.log()
    with crossing(fabric):
        run_pair(fabric, 5, "undumpable")
    assert fabric.log().count("using /proc/self/mem") == 2


def test_a_container_that_refuses_our_system_calls(new_fabric):
    refusing = ("refusing", "userfaultfd,process_vm,io_uring")
    fabric = new_fabric(env={"SOFTHFI_LOOP": None})
    fabric.down()
    fabric.run(*refusing, "softhfi", "up")
    fabric.pid = int((fabric.dir / "lock").read_text())
    with crossing(fabric, *INVALIDATION):
        run_pair(fabric, 5, prefix=refusing)
    assert "using /proc/self/mem" in fabric.log()


def test_loss_is_repaired_through_flow_errors(new_fabric):
    fabric = new_fabric()
    fabric.softhfi("fault add drop host0/1 probability 0.03")
    fabric.softhfi("fault add corrupt host2/1 probability 0.01")
    fabric.softhfi("trace filter hfi1_rcvhdr 'eflags != 0'")
    run_pair(fabric, 10, env=QUICK_RETRIES)
    trace = fabric.trace()
    assert "eflags 0x200000000000000 etype 0,EXPECTED" in trace  # out of sequence
    assert "eflags 0x8000000000000000" in trace  # wrong ICRC


def test_a_stopped_rank_resumes_and_delays_nobody(fabric):
    pair, stop = start_pair(fabric, 0)
    await_progress(pair[1])
    pair[1].kill(signal.SIGSTOP)
    run_pair(fabric, 3)
    pair[1].kill(signal.SIGCONT)
    await_progress(pair[1])
    stop.touch()
    finish(pair)


def test_pause_freezes_traffic(fabric):
    pair, stop = start_pair(fabric, 0)
    await_progress(pair[0])
    fabric.softhfi("pause")
    try:
        frozen = switch_packets(fabric)
        assert len(fabric.show("contexts")) == 2
        assert switch_packets(fabric) == frozen
    finally:
        fabric.softhfi("resume")
    await_progress(pair[0])
    stop.touch()
    finish(pair)


def test_the_library_recovers_from_a_pulled_cable(new_fabric):
    fabric = new_fabric()
    pair, stop = start_pair(fabric, 0, env=QUICK_RETRIES)
    await_progress(pair[0])
    fabric.softhfi("link down host0")
    assert fabric.show("contexts", "host0")[0]["state"] == "frozen"
    fabric.softhfi("link up host0")
    await_progress(pair[0])
    assert fabric.show("contexts", "host0")[0]["state"] == "running"
    stop.touch()
    finish(pair)


def test_killed_ranks_free_everything(new_fabric):
    fabric = new_fabric()
    run_pair(fabric, 1)
    wait_until(lambda: not fabric.show("contexts"))
    before = files_of(fabric.pid)
    for victim in 0, 1:
        pair, _ = start_pair(fabric, 0)
        await_progress(pair[0])
        pair[victim].kill()
        wait_until(lambda: len(fabric.show("contexts")) == 1)
        pair[1 - victim].kill()
        wait_until(lambda: not fabric.show("contexts") and not fabric.show("tids"))
    wait_until(lambda: all(now <= then for now, then in zip(files_of(fabric.pid), before)))
    run_pair(fabric, 1)


@pytest.mark.parametrize("env", [{}, {"PSM2_RCVTHREAD": "0"}], ids=["thread", "no-thread"])
def test_ranks_fail_when_the_daemon_is_killed(new_fabric, env):
    fabric = new_fabric()
    pair, _ = start_pair(fabric, 0, env=env)
    await_progress(pair[0])
    fabric.kill()
    for process in pair:
        assert "(err=23)" in process.wait(status=1).stderr  # PSM2_EP_DEVICE_FAILURE
    fabric.up()  # which removes what the ranks left in /dev/shm


def test_parallel_fabrics_do_not_collide_in_shared_memory(fabric):
    with Fabric() as other:
        pairs = [start_pair(each, 0) for each in (fabric, other)]
        for pair, _ in pairs:
            await_progress(pair[0])
        names = [{line.split()[5] for process in pair
                  for line in Path(f"/proc/{process.pid}/maps").read_text().splitlines()
                  if "psm2_shm" in line} for pair, _ in pairs]
        assert len(names[0] | names[1]) == 4
        for pair, stop in pairs:
            stop.touch()
            finish(pair)


def test_both_adapters_of_a_host_carry_traffic(new_fabric):
    fabric = new_fabric("-t star:2,adapters=2")
    with crossing(fabric):
        run_pair(fabric, 5, hosts=("host0", "host1"), env={"PSM2_MULTIRAIL": "1"})
    assert all(fabric.counters("sw0", port)["rcv_packets"] > 50 for port in range(1, 5))


def test_a_refused_registration_is_tried_again(new_fabric):
    fabric = new_fabric()
    fabric.softhfi("fault add errno host2 call tid_update error ENOMEM count 3")
    with crossing(fabric):
        run_pair(fabric, 5)
    assert json.loads(fabric.softhfi("fault show -j").stdout)[0]["hits"] == 3


def test_under_opensm(new_fabric):
    fabric = new_fabric("--sm opensm")
    with crossing(fabric):
        run_pair(fabric, 5)

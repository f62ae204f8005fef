# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The suite's own guards."""
import re
import signal
import sys
from pathlib import Path

from harness import ROOT, is_running, run, start, wait_until

GUARD = [sys.executable, "-c", "import strays, sys; sys.exit(strays.call(sys.argv[1:], grace=0))"]
HERE = ROOT / "tests/e2e"


def catches(pid, number):
    mask = re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{pid}/status").read_text())[1]
    return int(mask, 16) & 1 << number - 1


def test_a_process_left_behind_fails_the_run_and_is_killed():
    guard = run(*GUARD, "sh", "-c", "setsid sleep 300 & echo $!", cwd=HERE, status=1)
    pid = int(guard.stdout)
    assert f"left running, and now killed: {pid} " in guard.stderr
    assert not is_running(pid)


def test_a_clean_run_keeps_its_status():
    for status in 0, 5:
        assert not run(*GUARD, "sh", "-c", f"exit {status}", cwd=HERE, status=status).stderr


def test_a_run_that_is_ended_leaves_nothing():
    with start(*GUARD, "sh", "-c", "setsid sleep 300 & echo $!; wait", cwd=HERE) as guard:
        pid = int(guard.wait_for(r"^(\d+)\n")[1])
        wait_until(lambda: catches(guard.pid, signal.SIGTERM))
        guard.popen.terminate()
        guard.wait(128 + signal.SIGTERM)
    assert not is_running(pid)


def test_programs_feel_a_hangup_even_if_the_suite_runs_under_nohup():
    with start("sleep 300") as program:
        program.kill(signal.SIGHUP)
        program.wait(-signal.SIGHUP)

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Runs a command, and fails it if it leaves a process behind."""
from __future__ import annotations

import contextlib
import ctypes
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

PR_SET_CHILD_SUBREAPER = 36


def children() -> list[int]:
    """Ours, after reaping those that have ended."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            parent = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].split()[1]
            if int(parent) == os.getpid():
                found.append(int(pid))
    return found


def describe(pid: int) -> str:
    def read(name: str) -> str:
        try:
            return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
        except OSError:
            return ""

    test = re.search("PYTEST_CURRENT_TEST=([^\0]*)", read("environ"))
    words = read("cmdline").replace("\0", " ").strip()
    return f"{pid} {words}" + (f", from {test[1]}" if test else "")


def end_strays(grace: float) -> list[str]:
    """Kills what has not ended by itself within `grace` seconds, and describes it."""
    deadline = time.monotonic() + grace
    strays: dict[int, str] = {}
    while left := children():
        if time.monotonic() >= deadline:
            for pid in left:
                strays.setdefault(pid, describe(pid))
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.05)
    return list(strays.values())


def call(words: list[str], grace: float = 10, **options: Any) -> int:
    """As subprocess.call(). Orphans become our children, whatever session they have moved to."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1)):
        raise OSError(ctypes.get_errno(), "cannot adopt orphans")
    command = subprocess.Popen(words, **options)

    def pass_on(number: int) -> None:
        if command.returncode is None:
            os.kill(command.pid, number)

    # We outlast the command, to clear up after it. A terminal sends it SIGINT without our help.
    signal.signal(signal.SIGINT, lambda *_: None)
    for ending in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda number, _: pass_on(number))
    while (ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)) and \
            ended.si_pid != command.pid:
        os.waitpid(ended.si_pid, 0)

    status = command.wait()
    strays = end_strays(grace if status >= 0 else 0)
    for stray in strays:
        print(f"FAILED: left running, and now killed: {stray}", file=sys.stderr)
    return 128 - status if status < 0 else status or int(bool(strays))

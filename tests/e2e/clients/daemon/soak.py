# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Run as a host: `soak.py kill COUNT SEED COMMAND...` or `soak.py scribble SECONDS SEED`."""
import contextlib
import ctypes
import os
import random
import shlex
import signal
import sys
import time

import umadcheck


def kill_clients(count, commands):
    """Keeps a few running, and kills each from 0.2 to 50 ms after it started."""
    running = []
    silence = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
    killed = 0
    while killed < count or running:
        if len(running) < 4 and killed < count:
            words = shlex.split(random.choice(commands))
            pid = os.posix_spawnp(words[0], words, os.environ, file_actions=silence)
            running.append((time.monotonic() + 0.05 * 250 ** -random.random(), pid))
            continue
        running.sort()
        deadline, pid = running.pop(0)
        time.sleep(max(deadline - time.monotonic(), 0))
        os.kill(pid, signal.SIGKILL)
        killed += os.WIFSIGNALED(os.waitpid(pid, 0)[1])


def shared_regions():
    with open("/proc/self/maps") as maps:
        rows = [line.split() for line in maps if "memfd:" in line]
    return [[int(edge, 16) for edge in row[0].split("-")] for row in rows if row[1][1] == "w"]


def scribble(seconds):
    """Over all that the daemon shares with this process."""
    fd = umadcheck.open_agent(os.O_NONBLOCK)
    libc, verbs = ctypes.CDLL(None), ctypes.CDLL("libibverbs.so.1")
    verbs.ibv_get_device_list.restype = ctypes.POINTER(ctypes.c_void_p)
    verbs.ibv_open_device.restype = ctypes.c_void_p
    context = ctypes.c_void_p(verbs.ibv_open_device(
        ctypes.c_void_p(verbs.ibv_get_device_list(None)[0])))
    assert verbs.ibv_create_cq(context, 100, None, None, 0)
    regions = shared_regions()
    assert len(regions) >= 6, regions
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        start, stop = random.choice(regions)
        size = min(random.choice([4, 64, 4096, 1 << 19]), stop - start)
        offset = random.choice([0, random.randrange(min(stop - start - size, 1024) // 4 + 1) * 4])
        bytes_ = random.choice([bytes(size), b"\xff" * size, random.randbytes(size),
                                bytes([random.randrange(130), 0, 0, 0]) * (size // 4)])
        libc.memcpy(ctypes.c_void_p(start + offset), bytes_, size)
        with contextlib.suppress(OSError):
            umadcheck.register(fd, qpn=2)  # any call makes the daemon serve the queues


if __name__ == "__main__":
    random.seed(sys.argv[3])
    if sys.argv[1] == "kill":
        kill_clients(int(sys.argv[2]), sys.argv[4:])
    else:
        scribble(float(sys.argv[2]))
    print("done", flush=True)
    os._exit(0)

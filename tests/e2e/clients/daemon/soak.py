# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Run as a host:

    soak.py kill COUNT SEED COMMAND...
    soak.py scribble SECONDS SEED
    soak.py spoil COUNT SEED COMMAND...
"""
import contextlib
import ctypes
import os
import random
import re
import shlex
import signal
import struct
import subprocess
import sys
import time

import umadcheck

PAGE = os.sysconf("SC_PAGESIZE")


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


def shared_regions(pid="self", name="memfd:"):
    with open(f"/proc/{pid}/maps") as maps:
        rows = [line.split() for line in maps if re.search(name, line)]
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


def used_pages(pid):
    """Contexts are large and nearly empty. Gives, for each mapping, the pages that were touched."""
    with open(f"/proc/{pid}/pagemap", "rb", buffering=0) as pagemap:
        for start, stop in shared_regions(pid, "memfd:(verbs|hfi1-context)"):
            entries = os.pread(pagemap.fileno(), (stop - start) // PAGE * 8, start // PAGE * 8)
            yield [start + i * PAGE for i, (entry,) in enumerate(struct.iter_unpack("Q", entries))
                   if entry >> 63]


def spoil_word(memory, page):
    """One that is in use, or its neighbour."""
    words = struct.unpack(f"{PAGE // 4}I", os.pread(memory, PAGE, page))
    used = random.choice([i for i, word in enumerate(words) if word] or [0])
    at = (used + random.randrange(-1, 2)) % len(words)
    value = random.choice([0, -1, words[at] + 1, words[at] - 1, random.getrandbits(32),
                           words[at] ^ 1 << random.randrange(32)])
    os.pwrite(memory, struct.pack("I", value % 2 ** 32), page + 4 * at)


def spoil_client(command):
    """Scribbles over the context of a client at work, which may well crash of it."""
    with subprocess.Popen(shlex.split(command), stdout=subprocess.PIPE) as client:
        try:
            assert client.stdout.readline() == b"busy\n"
            mappings = [pages for pages in used_pages(client.pid) if pages]
            assert mappings
            with open(f"/proc/{client.pid}/mem", "r+b", buffering=0) as memory:
                with contextlib.suppress(OSError, struct.error):
                    for _ in range(200):
                        spoil_word(memory.fileno(), random.choice(random.choice(mappings)))
        finally:
            client.kill()


if __name__ == "__main__":
    random.seed(sys.argv[3])
    if sys.argv[1] == "kill":
        kill_clients(int(sys.argv[2]), sys.argv[4:])
    elif sys.argv[1] == "spoil":
        for _ in range(int(sys.argv[2])):
            spoil_client(random.choice(sys.argv[4:]))
    else:
        scribble(float(sys.argv[2]))
    print("done", flush=True)
    os._exit(0)

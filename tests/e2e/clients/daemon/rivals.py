# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Run as a host: `rivals.py port|context` claims what a process held that has just died."""
import concurrent.futures
import ctypes
import errno
import fcntl
import os
import signal
import socket
import struct
import subprocess
import sys

from umadcheck import fails

CREATE_ID, BIND_IP, PS_TCP = 0, 2, 0x106
ASSIGN_CTXT, USER_VERSION = 0xc01c1be1, 6 << 16


def bind_port(fd):
    number = ctypes.c_uint32()
    os.write(fd, struct.pack("=IHHQQHB5x", CREATE_ID, 24, 4, 0, ctypes.addressof(number), PS_TCP,
                             0))
    address = struct.pack("=HH4s", socket.AF_INET, socket.htons(7000), bytes([127, 77, 0, 1]))
    return lambda: os.write(fd, struct.pack("=IHHQ28sI", BIND_IP, 40, 0, 0, address, number.value))


def assign_context(fd):
    return lambda: fcntl.ioctl(fd, ASSIGN_CTXT, struct.pack("=I24x", USER_VERSION))


def start_holder(path, prepare):
    reader, writer = os.pipe()
    if not (holder := os.fork()):
        prepare(os.open(path, os.O_RDWR))()
        os.write(writer, b"x")
        signal.pause()
    os.close(writer)
    assert os.read(reader, 1)
    return holder


def main(path, prepare, refusal):
    """After a pause the daemon looks at older files first, so the claim overtakes the death."""
    claim = prepare(os.open(path, os.O_RDWR))
    holder = start_holder(path, prepare)
    with fails(refusal):
        claim()
    subprocess.run(["softhfi", "pause"], check=True)
    os.kill(holder, signal.SIGKILL)
    os.waitpid(holder, 0)
    claiming = concurrent.futures.ThreadPoolExecutor().submit(claim)
    subprocess.run(["softhfi", "resume"], check=True)
    claiming.result()
    print("claimed")


if __name__ == "__main__":
    main(*{"port": ("/dev/infiniband/rdma_cm", bind_port, errno.EADDRINUSE),
           "context": ("/dev/hfi1_0", assign_context, errno.EBUSY)}[sys.argv[1]])

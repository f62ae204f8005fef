# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""IP sockets towards the fabric's addresses, without --cluster."""
from harness import Fabric

HOST0, HOST2 = "127.77.0.1", "127.77.0.3"
ARRIVES, LOST = ["connected", "abc"], ["EHOSTUNREACH", ""]
PRELUDE = f"""
import ctypes, errno, fcntl, os, struct, subprocess
from socket import *
HOST0, HOST2 = "{HOST0}", "{HOST2}"
libc = ctypes.CDLL(None)
libc.fdopen.restype = ctypes.c_void_p
SYS_write, SYS_ioctl, SYS_sendfile, SYS_connect, SYS_sendto = 1, 16, 40, 42, 44
"""


def python(fabric: Fabric, script: str, host: str = "host2") -> list[str]:
    return fabric.exec("/usr/bin/python3", "-c", PRELUDE + script, host=host).stdout.splitlines()


def what_arrives(fabric: Fabric, peer: str) -> list[str]:
    """How a connection from host2 ends, and the datagrams that arrive."""
    return python(fabric, f"""
listener = create_server(("", 0))
print(errno.errorcode.get(socket().connect_ex(("{peer}", listener.getsockname()[1])), "connected"))
receiver, sender = socket(type=SOCK_DGRAM), socket(type=SOCK_DGRAM)
receiver.bind(("", 0))
port = receiver.getsockname()[1]
sender.sendto(b"a", ("{peer}", port))
sender.connect(("{peer}", port))
assert sender.send(b"b") == os.write(sender.fileno(), b"c") == 1
sender.sendto(b".", ("127.0.0.1", port))
print(b"".join(iter(lambda: receiver.recv(1), b".")).decode())
""")

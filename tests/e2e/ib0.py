# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""IP sockets towards the fabric's addresses, without --cluster."""
import subprocess

from harness import Fabric, Process

HOST0, HOST2 = "127.77.0.1", "127.77.0.3"
ARRIVES, LOST = ["connected", "abc"], ["EHOSTUNREACH", ""]
PRELUDE = f"""
import errno, fcntl, os, struct, subprocess
from socket import *
HOST0, HOST2 = "{HOST0}", "{HOST2}"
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


def connect_on_cue(fabric: Fabric) -> Process:
    """A program on host2 that connects to host0 once it has read a line."""
    program = fabric.spawn("/usr/bin/python3", "-uc", PRELUDE + """
listener = create_server(("", 0))
input("ready")
print("connecting")
print(errno.errorcode.get(socket().connect_ex((HOST0, listener.getsockname()[1])), "connected"))
""", host="host2", stdin=subprocess.PIPE)
    program.wait_for("ready")
    return program

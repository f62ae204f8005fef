# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What the tests of the RDMA CM, and of programs above it, share."""
from __future__ import annotations

import itertools
from pathlib import Path

from harness import Fabric, Process, run, wait_until

SERVER = "127.77.0.1"  # host0
CLIENT = "127.77.0.3"  # host2, across both switches

_ports = itertools.count(7000)


def new_port() -> int:
    return next(_ports)


def serve(fabric: Fabric, command: str) -> Process:
    """Starts a server on host0, and waits until it listens or has joined a group."""
    server = fabric.spawn(command)

    def ready() -> bool:
        assert server.returncode is None, server
        return any(row["pid"] == server.pid and (row["state"] == "LISTEN" or row["groups"])
                   for row in fabric.show("cm", "host0"))

    wait_until(ready, f"{command} to listen")
    return server


def converse(fabric: Fabric, server: str, client: str, host: str = "host2") -> tuple[str, str]:
    """The output of a server and of its client, both of which must succeed."""
    serving = serve(fabric, server)
    output = fabric.exec(client, host=host).stdout
    return serving.wait().stdout, output


def decode(capture: Path, wanted: str, *fields: str) -> list[list[str]]:
    """Fields of the packets that pass a filter, as tshark reads them."""
    output = run("tshark", "-r", capture, "-Y", wanted, "-T", "fields",
                 *(f"-e{field}" for field in fields)).stdout
    return [line.split("\t") for line in output.splitlines()]

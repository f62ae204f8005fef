# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Verbs programs that come in pairs and find each other over TCP, in a private network."""
from __future__ import annotations

from harness import Fabric, Process
from rdmacm import SERVER, new_port, serve


def start_pair(fabric: Fabric, command: str, hosts: tuple[str, str] = ("host0", "host2"),
               options: tuple[str, str] = ("", "")) -> tuple[Process, Process]:
    """Starts a pingpong or perftest program as server and as client. With -R it uses the CM."""
    port = new_port()
    server_command, client_command = (f"{command} -p {port} {own}" for own in options)
    if "-R" in command.split():
        return serve(fabric, server_command), fabric.spawn(f"{client_command} {SERVER}",
                                                           host=hosts[1])
    server = fabric.spawn(server_command, host=hosts[0])
    fabric.wait_for_tcp(server, port)
    return server, fabric.spawn(f"{client_command} 127.0.0.1", host=hosts[1])


def run_pair(fabric: Fabric, command: str, hosts: tuple[str, str] = ("host0", "host2"),
             options: tuple[str, str] = ("", "")) -> str:
    """The output of both, which must succeed."""
    server, client = start_pair(fabric, command, hosts, options)
    return client.wait().stdout + server.wait().stdout

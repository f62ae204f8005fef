# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Reads listings without softhfi's help, so that two accounts of a fabric can be compared."""
from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from harness import Word, softhfi

NODE = re.compile(r'(Switch|Ca)\s+(\d+) "[SH]-(\w+)"\s+# "(.*)"')
PORT = re.compile(r'\[(\d+)\](?:\((\w+)\))?\s+"[SH]-(\w+)"\[(\d+)\].* (\d+)x(\w+)$')


class Cabling(NamedTuple):
    nodes: dict[str, tuple[str, int, str]]  # by GUID: type, ports, description
    port_guids: dict[tuple[str, int], str]
    links: dict[frozenset[tuple[str, int]], tuple[int, str]]  # to width and speed


def read_ibnetdiscover(text: str) -> Cabling:
    cabling = Cabling({}, {}, {})
    guid = ""
    for line in text.splitlines():
        if node := NODE.match(line):
            guid = node[3]
            cabling.nodes[guid] = (node[1], int(node[2]), node[4])
        elif port := PORT.match(line):
            near = (guid, int(port[1]))
            link = frozenset([near, (port[3], int(port[4]))])
            rate = (int(port[5]), port[6])
            cabling.links[link] = min(cabling.links.get(link, rate), rate)
            if port[2]:
                cabling.port_guids[near] = port[2]
    assert cabling.links, text
    return cabling


def shape(source: Word) -> tuple[list[Any], list[Any]]:
    """Nodes and links as `topo show` has them, in no particular order."""
    report = json.loads(softhfi("topo", "show", "-j", source).stdout)
    return (sorted(sorted(node.items()) for node in report["nodes"]),
            sorted((sorted([link["port"], link["peer"]]), link["width"], link["speed"])
                   for link in report["links"]))

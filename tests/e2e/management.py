# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Readers for the output of the stock management tools, and configurations for their managers."""
from __future__ import annotations

import re
from pathlib import Path
from typing import Mapping
from xml.etree import ElementTree

from harness import Fabric, Word

SHIPPED_OPAFM_XML = Path("/usr/share/opa-fm/opafm.xml")


def ask(fabric: Fabric, *command: Word, host: str = "host3") -> str:
    """The output of a tool on a host that is not the manager's."""
    return fabric.exec(*command, host=host).stdout


def words(text: str) -> str:
    """With every run of white space as one blank, and a blank at each end."""
    return f" {' '.join(text.split())} "


def dotted(text: str) -> dict[str, str]:
    """infiniband-diags' `Name:.....value` lines. The first of a name wins."""
    return dict(reversed(re.findall(r"^\s*(\w+):?\.{2,}(.*)$", text, re.MULTILINE)))


def number_after(label: str, text: str) -> int:
    match = re.search(rf"{re.escape(label)}:?\s+(?:\d+ MB \()?(0x[0-9a-f]+|\d+)", text)
    assert match, f"no {label!r} in:\n{text}"
    return int(match[1], 16 if match[1].startswith("0x") else 10)


def guid(fabric: Fabric, node: str) -> str:
    return str(fabric.show("nodes", node)[0]["guid"])


def link_states(fabric: Fabric) -> set[str]:
    return {link["state"] for link in fabric.show("links")}


def routes(fabric: Fabric, switch: str) -> dict[int, int]:
    """The egress port by LID, as ibroute reads it from a host next to the manager."""
    text = fabric.exec("ibroute", "-n", fabric.lid(switch), host="host1", status=None).stdout
    return {int(lid, 16): int(port) for lid, port in re.findall(r"^0x(\w+) (\d+)", text, re.M)}


def manager_log(fabric: Fabric, manager: str) -> str:
    return fabric.log(f"{manager}.log") + fabric.log("syslog")


def complaints(fabric: Fabric, manager: str) -> list[str]:
    return re.findall(r"^.*(?:\bERR\b|ERROR|FATAL|[Qq]uarantin).*$", manager_log(fabric, manager),
                      re.MULTILINE)


def opafm_xml(folder: Path, changes: Mapping[str, str]) -> Path:
    """The shipped file for a small subnet, with the text of some elements changed by XPath."""
    tree = ElementTree.parse(SHIPPED_OPAFM_XML)
    for path, text in {"Common/Shared/SubnetSize": "64", "Common/Shared/CoreDumpLimit": "0",
                       "Common/Pm/SweepInterval": "2", **changes}.items():
        elements = tree.findall(path)
        assert elements, path
        for element in elements:
            element.text = text
    tree.write(folder / "opafm.xml")
    return folder / "opafm.xml"

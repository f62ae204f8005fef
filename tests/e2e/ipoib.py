# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What the tests of IPoIB share."""
from __future__ import annotations

from harness import ROOT, Fabric

IPCHECK = f"/usr/bin/python3 {ROOT}/tests/e2e/clients/cm/ipcheck.py"


def link_local(fabric: Fabric, host: str) -> str:
    return f"{fabric.show('ipoib', host)[0]['ipv6']}%ib0"


def pings(fabric: Fabric, target: str, options: str = "-W 20", host: str = "host0") -> bool:
    return " 1 received" in fabric.exec(f"ping -c 1 {options} {target}", host=host,
                                        status=None).stdout

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A host's view of /sys and /dev, as stock programs see it."""


def test_ibstat_describes_the_hosts_own_adapter(fabric):
    node = fabric.show("nodes", "host2")[0]
    text = fabric.exec("ibstat", host="host2").stdout
    for line in ("CA 'hfi1_0'", "State: Active", "Physical state: LinkUp", "Rate: 100",
                 f"Base lid: {node['lid']}", f"Port GUID: {node['guid']}"):
        assert line in text

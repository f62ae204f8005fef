# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The MAD layer, as stock tools see it."""


def test_a_port_without_a_lid_reads_its_own_counters(new_fabric):
    out = new_fabric("--sm none").exec("opainfo")
    assert not out.stderr and "Link Quality: 5" in out.stdout

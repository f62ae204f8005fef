# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The MAD layer, as programs see it."""
import sys

import pytest

from harness import ROOT


def test_a_port_without_a_lid_reads_its_own_counters(new_fabric):
    out = new_fabric("--sm none").exec("opainfo")
    assert not out.stderr and "Link Quality: 5" in out.stdout


@pytest.mark.parametrize("name", ["close_frees_methods_at_once",
                                  "a_high_lid_without_a_grh_is_unicast",
                                  "the_own_sma_answers_without_a_timeout",
                                  "the_answer_to_a_new_lid_is_heard"])
def test_as_linux_does(new_fabric, name):
    out = new_fabric().exec(sys.executable, "-m", "clients.mad.madcheck", name,
                            env={"PYTHONPATH": str(ROOT / "tests/e2e")})
    assert out.stdout == "passed\n"

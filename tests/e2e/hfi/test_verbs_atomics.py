# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Atomics against the CPU, and the manners of the thread that carries them out."""
import pytest


@pytest.mark.parametrize("check", [
    "contend", "holes", "child", "protect", "stopped", "signal", "close", "last-thread"])
def test_check(fabric, check):
    assert fabric.exec("atomicheck", check).stdout == "passed\n"

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A receiver copies bulk payload out of its sender's stage, and one that only polls sleeps."""
import pytest


@pytest.mark.parametrize("check", ["stage", "stopped", "protect", "truncate", "sleep"])
def test_check(fabric, check):
    assert fabric.exec("copycheck", check).stdout == "passed\n"


def test_the_daemon_copies_where_a_copy_could_not_be_revoked(fabric):
    assert fabric.exec("env GLIBC_TUNABLES=glibc.pthread.rseq=0 verbscheck long-writes"
                       ).stdout == "passed\n"

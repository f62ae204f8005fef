# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A container with no io_uring, userfaultfd, namespaces or TUN."""
import json

import pytest

from harness import run
from psm_support import assert_on_the_wire

CONFINE = """ip link set lo up
[ ! -d /dev/net ] || mount -t tmpfs mask /dev/net
exec setpriv --inh-caps=-all --ambient-caps=-all refusing io_uring,userfaultfd,namespaces "$@"
"""


@pytest.fixture
def contained(tmp_path):
    def run_script(script, status=0):
        return run("unshare", "--map-current-user", "--mount", "--net", "--keep-caps", "sh", "-ec",
                   CONFINE, "-", "sh", "-ec", script, status=status, cwd=tmp_path,
                   env={"SOFTHFI_DIR": f"{tmp_path}/fabric", "SOFTHFI_LOOP": None})
    return run_script


def test_doctor_names_what_is_lost_and_up_agrees(contained):
    lost = {row["need"]: row for row in json.loads(contained("softhfi doctor -j").stdout)
            if row["state"] != "ok"}
    assert {need: row["cost"] for need, row in lost.items()} == {
        "io_uring": "nothing is lost: the daemon uses epoll",
        "user namespaces": "no 'exec --mount'", "cluster hosts": "no '--cluster'"}
    assert lost["cluster hosts"]["state"] in contained("softhfi up --cluster", 2).stderr


@pytest.mark.parametrize("manager", ["opafm", "opensm"])
def test_a_manager_verbs_and_tracing(contained, manager):
    # trace-cmd saves nothing if its command ends before its recorder has begun.
    query = "until smpquery -D nodedesc 0,1,47,1 && test -s trace.dat.cpu0; do :; done"
    output = contained(f"""softhfi run --sm {manager} -- sh -ec '
        ibstat; verbscheck long-writes; pincheck free; ip -br address show ib0
        trace-cmd record -e ib_mad sh -c "{query}"; trace-cmd report'""").stdout
    assert "State: Active" in output and output.count("passed\n") == 2
    assert "ib0 " in output and "host2 hfi1_0" in output and "ib_mad_handle_ib_smi" in output


def test_mpi(contained):
    assert_on_the_wire(contained("softhfi run -- softhfi mpirun -np 2 mpireach").stdout, "1")

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Open MPI over PSM2."""
import pytest

from harness import Fabric
from psm_support import assert_on_the_wire, crossing, mpicheck, need_several_programs

PSM2 = "--mca pml cm --mca mtl psm2"
OFI = "--mca pml cm --mca mtl ofi"


@pytest.fixture(scope="module", params=["static", "opafm"])
def fabric(request):
    with Fabric(f"-t fattree:8,leaf=4 --sm {request.param}", network=True) as shared:
        yield shared


@pytest.mark.parametrize("ranks, options", [(2, PSM2), (4, PSM2), (8, PSM2), (2, OFI)],
                         ids=["psm2-2", "psm2-4", "psm2-8", "ofi-2"])
def test_mpicheck(fabric, ranks, options):
    with crossing(fabric, packets=10000):
        mpicheck(fabric, ranks, options)


def test_the_adapter_is_chosen_unasked_and_ranks_share_its_one_context(new_fabric):
    fabric = new_fabric("-t star:2 -e hfi1_ctxts", network=True)
    for host in "host0", "host1":
        fabric.softhfi("set", host, "contexts", 1)
        fabric.softhfi("set", host, "queue_full", "drop")
    with crossing(fabric, packets=10000):
        mpicheck(fabric, 4, options="")
    assert fabric.trace().count("ctxt 3:1 egrtids") == 2


def test_by_rank_leaves_the_users_settings_alone(new_fabric):
    script = "echo $PSM2_DEVICES $MPI_LOCALRANKID/$MPI_LOCALNRANKS"
    fabric = new_fabric()
    env = {"OMPI_COMM_WORLD_RANK": "4", "OMPI_COMM_WORLD_SIZE": "6"}
    command = ("exec", "--by-rank", "--ranks-per-host", 3, "--", "sh", "-c", script)
    assert fabric.softhfi(*command, env=env).stdout == "self,shm,hfi 1/3\n"
    env.update(PSM2_DEVICES="self,hfi", MPI_LOCALRANKID="2")
    assert fabric.softhfi(*command, env=env).stdout == "self,hfi 2/3\n"


def test_ranks_are_told_to_connect_all_at_once(fabric):
    said = fabric.softhfi("exec", "-n", "host0", "--", "ompi_info", "--param", "mpi", "all",
                          "--level", 9, "--parsable").stdout
    assert "mpi_add_procs_cutoff:value:1024\n" in said


def test_ranks_can_name_their_hosts(new_fabric):
    fabric = new_fabric(network=True)
    need_several_programs(fabric)
    ranks = " : ".join(f"-np 1 softhfi exec -n {host} -- mpicheck 0" for host in ("host0", "host3"))
    with crossing(fabric, packets=10000):
        assert '"errors":0' in fabric.run(f"mpirun --oversubscribe --bind-to none {ranks}").stdout


def by_rank(ranks, options="", placing=""):
    return f"-np {ranks} {options} softhfi exec --by-rank {placing} -- mpireach"


def by_name(*hosts):
    return " : ".join(f"-np 1 softhfi exec -n host{host} -- mpireach" for host in hosts)


@pytest.mark.parametrize("job, last_node", [
    (by_rank(2, PSM2), "1"), (by_rank(2, OFI), "1"), (by_rank(2), "1"),
    (by_rank(4, PSM2, "--ranks-per-host 2"), "2,3"), (by_name(0, 3, 3), "1,2"),
    (by_name(1, 1), "0,1")], ids=["psm2", "ofi", "unasked", "blocks", "named", "one-host"])
def test_data_crosses_the_fabric_exactly_when_hosts_differ(new_fabric, job, last_node):
    fabric = new_fabric(network=True)
    if " : " in job:
        need_several_programs(fabric)
    done = fabric.run(f"mpirun --oversubscribe --bind-to none {job}")
    assert_on_the_wire(done.stdout, last_node, crossed=not last_node.startswith("0"))
    assert "abort" not in done.stderr

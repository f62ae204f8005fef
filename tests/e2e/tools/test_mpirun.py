# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""softhfi mpirun, with Open MPI and MPICH, with and without --cluster; and MPICH's own launcher."""
import re
import subprocess

import pytest

from harness import ROOT, Fabric, run
from psm_support import assert_on_the_wire, need_several_programs

MPICH = {"SOFTHFI_MPIRUN": "mpirun.mpich"}
WHERE = "echo $OMPI_COMM_WORLD_RANK$PMI_RANK $(hostname) $(cat /sys/class/infiniband/*/node_desc)"
launchers = pytest.mark.parametrize("env", [{}, MPICH], ids=["openmpi", "mpich"])


@pytest.fixture(scope="module", params=["", "--cluster"], ids=["plain", "cluster"])
def fabric(request):
    with Fabric(request.param, network=True) as shared:
        yield shared


@pytest.fixture(scope="module")
def mpich_reach(tmp_path_factory):
    program = tmp_path_factory.mktemp("mpich") / "mpireach"
    run("mpicc.mpich", ROOT / "tests/e2e/clients/psm/mpireach.c", "-o", program)
    return program


def launch(fabric, *words, env, status=0):
    """Its input stays open: passing its end on to a rank that is gone, Hydra dies of SIGPIPE."""
    return fabric.start("softhfi", "mpirun", *words, env=env, stdin=subprocess.PIPE).wait(status)


def hosts_of(output):
    """By rank. A rank's name and its adapter must be of one host."""
    rows = sorted(map(str.split, output.splitlines()))
    assert all(name == described for _, name, described, _ in rows), output
    return [int(name.removeprefix("host")) for _, name, _, _ in rows]


@launchers
@pytest.mark.parametrize("words, hosts", [
    ([], [0, 1, 2, 3]), (["-np", "2"], [0, 1]), (["-n", "6"], [0, 0, 1, 1, 2, 3]),
    (["-np", "2", "-host", "host1,host3"], [1, 3]),
    (["-np", "1", "sh", "-c", WHERE, ":", "-np", "2"], [0, 1, 2])],
    ids=["all", "two", "blocks", "named", "two-programs"])
def test_ranks_are_placed(fabric, env, words, hosts):
    if ":" in words and not env:
        need_several_programs(fabric)
    job = launch(fabric, *words, "sh", "-c", WHERE, "-H", "-n", "9", env=env)
    # Open MPI 5 warns whenever its child starts the login before the parent has run again.
    complaints = re.sub(r".* plm:ssh: Warning: setpgid.*\n", "", job.stderr)
    assert (hosts_of(job.stdout), complaints) == (hosts, "")


def test_guests_and_hosts_that_are_off_get_no_ranks(new_fabric):
    fabric = new_fabric("--guest host0,boot=no", network=True)
    fabric.softhfi("node off host2")
    assert hosts_of(fabric.softhfi("mpirun", "-np", 3, "sh", "-c", WHERE).stdout) == [1, 1, 3]


def test_hydra_cannot_carry_a_hosts_name_to_another(fabric):
    job = launch(fabric, "-genvall", "-np", 2, "sh", "-c", WHERE, env=MPICH)
    assert hosts_of(job.stdout) == [0, 1]


@launchers
def test_ranks_get_the_environment_and_folder_and_give_the_status(fabric, env):
    script = 'echo "$WORD" "$PWD"'
    job = launch(fabric, "-np", 2, "sh", "-c", script, env={**env, "WORD": "a b"})
    assert job.stdout == f"a b {fabric.scratch}\n" * 2
    launch(fabric, "-np", 2, "sh", "-c", "test $(hostname) = host0 || exit 7", env=env, status=7)


@pytest.mark.parametrize("options", ["", "--mca pml cm --mca mtl ofi"], ids=["psm2", "ofi"])
def test_open_mpi_crosses_the_fabric(fabric, options):
    job = fabric.softhfi(f"mpirun -H host0:2,host3:2 {options} mpireach")
    assert_on_the_wire(job.stdout, "2,3")
    assert "abort" not in job.stderr


def test_mpich_crosses_the_fabric(fabric, mpich_reach):
    assert_on_the_wire(launch(fabric, "-np", 2, mpich_reach, env=MPICH).stdout, "1")


def hydra(fabric, job, env=None):
    return fabric.start(f"mpirun.mpich {job}", env=env, stdin=subprocess.PIPE).wait().stdout


@pytest.mark.parametrize("job, last_node", [
    ("-np 2 {exec} --by-rank {app}", "1"),
    ("-np 6 {exec} --by-rank {app}", "1,5"),
    ("-np 4 {exec} --by-rank --ranks-per-host 2 {app}", "2,3"),
    ("-np 1 {exec} {app} : -np 2 {exec} -n host3 {app}", "1,2"),
    ("-pmi-port -np 1 {exec} -n host1 {app} : -np 1 {exec} -n host3 {app}", "1"),
    ("-np 2 {exec} -n host1 {app}", "0,1")],
    ids=["by-rank", "starting-over", "blocks", "named", "pmi-port", "one-host"])
def test_mpichs_own_launcher_crosses_exactly_when_hosts_differ(new_fabric, mpich_reach, job,
                                                               last_node):
    job = job.format(exec="softhfi exec", app=f"-- {mpich_reach}")
    output = hydra(new_fabric(network=True), job)
    assert_on_the_wire(output, last_node, crossed=not last_node.startswith("0"))


def test_mpichs_transports_are_the_users_to_choose(new_fabric, mpich_reach):
    fabric, names = new_fabric(network=True), "printenv UCX_TLS FI_PROVIDER FI_MR_CACHE_MONITOR"
    assert (hydra(fabric, f"-np 1 softhfi exec --by-rank -- {names}") ==
            launch(fabric, "-np", 1, *names.split(), env=MPICH).stdout ==
            "rc_v,self\npsm2,opx,verbs\ndisabled\n")
    job = f"-np 2 softhfi exec --by-rank -- {mpich_reach}"
    assert_on_the_wire(hydra(fabric, job, {"UCX_TLS": "posix,self"}), "1", crossed=False)


def test_only_a_pmi_launchers_view_of_the_machine_is_hidden(fabric):
    rank = """if True:
        import os, sys
        for fd in 40, 41:
            for value in sys.argv[1:]:
                reading, writing = os.pipe()
                os.write(writing, f"cmd=get_result rc=0 value={value}".encode())
                print(os.read(os.dup2(reading, fd), 100).split()[1].decode(), end=" ")"""
    values = "(vector,(0,1,1))", "/tmp/hydra_hwloc_xmlfile_x", "other"
    done = fabric.softhfi("exec", "--", "/usr/bin/python3", "-c", rank, *values,
                          env={"PMI_FD": "40"})
    assert done.stdout == "rc=1 rc=1 rc=0 rc=0 rc=0 rc=0 "


def test_a_job_gets_a_private_fabric_if_none_runs(network, tmp_path):
    env = {"SOFTHFI_DIR": f"{tmp_path}/none", "TMPDIR": str(tmp_path), "XDG_RUNTIME_DIR": None}
    job = run(*network.prefix, "softhfi", "mpirun", "-np", 2, "mpireach", env=env)
    assert_on_the_wire(job.stdout, "1")
    assert not list(tmp_path.glob("softhfi*"))


@launchers
def test_an_unknown_host_is_named(fabric, env):
    job = fabric.softhfi("mpirun -np 1 -host host9 true", env=env, status=1)
    assert 'no node is called "host9"' in job.stderr


@pytest.mark.parametrize("host, cause", [("host9", "no node is called"), ("host2", "is off")])
def test_hydra_ends_if_a_host_in_a_file_takes_no_login(fabric, host, cause):
    (fabric.scratch / "hosts").write_text(f"host0\n{host}\n")
    fabric.softhfi("node off host2")
    job = launch(fabric, "-f", "hosts", "-np", 2, "true", env=MPICH, status=None)
    fabric.softhfi("node on host2")
    assert job.returncode and cause in job.stderr


def test_a_failed_login_ends_its_parent_only_when_the_reason_is_read(fabric):
    parent = """if True:
        import select, signal, subprocess
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        login = subprocess.Popen("softhfi ssh -o EndParentOnFailure=yes host9 true".split(),
                                 stderr=subprocess.PIPE)
        select.select([login.stderr], [], [])
        assert not signal.sigtimedwait([signal.SIGTERM], 0.3)
        print(login.stderr.read())
        signal.sigwait([signal.SIGTERM])
        login.wait()"""
    assert "no node is called" in fabric.run("/usr/bin/python3", "-c", parent).stdout


@pytest.mark.parametrize("version, printed", [("4.1.4", "^ucx//rc_v,self"),
                                              ("5.0.11", "/99/ud_v,self")])
def test_only_open_mpi_5_gets_its_windows_from_ucx(fabric, tmp_path, version, printed):
    launcher = tmp_path / "mpirun"
    launcher.write_text(f"#!/bin/sh\necho '(Open MPI) {version} open-mpi.org'\n"
                        'echo "$OMPI_MCA_osc/$OMPI_MCA_osc_ucx_priority/$UCX_TLS"\n')
    launcher.chmod(0o755)
    job = fabric.softhfi("mpirun true", env={"SOFTHFI_MPIRUN": str(launcher)})
    assert job.stdout.splitlines()[1] == printed


def test_so_does_its_rank_under_a_launcher_outside(fabric):
    names = "OMPI_MCA_osc OMPI_MCA_osc_ucx_priority UCX_TLS"
    rank = fabric.exec(f"printenv {names}", host="host1", env={"PRTE_LAUNCHED": "1"})
    assert rank.stdout == "\n99\nud_v,self\n"


def test_another_launcher_is_refused(fabric):
    for name, cause in ("nothing", "not installed"), ("true", "neither Open MPI nor MPICH"):
        assert cause in fabric.softhfi("mpirun true", env={"SOFTHFI_MPIRUN": name}, status=1).stderr


def test_ranks_of_a_launcher_outside_get_their_jobs_transport_key(fabric):
    def key(job, host):
        return fabric.exec("printenv OMPI_MCA_orte_precondition_transports", host=host,
                           env={"PMIX_NAMESPACE": job}).stdout

    assert key("job@1", "host0") == key("job@1", "host1") != key("job@2", "host0")
    assert [len(half) for half in key("job@1", "host0").strip().split("-")] == [16, 16]

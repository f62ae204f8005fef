# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""--cluster: hosts with names, networks and logins, and the tools that span them."""
import getpass
import json
import os
import resource
import signal

import pytest

from harness import Fabric, run, wait_until
from psm_support import assert_on_the_wire

DESCRIPTION = "/sys/class/infiniband/hfi1_0/node_desc"


@pytest.fixture(scope="module", params=["static", "opafm", "opensm"])
def managed(request):
    with Fabric(f"--cluster --sm {request.param}") as shared:
        yield shared


@pytest.fixture(scope="module")
def fabric():
    with Fabric("--cluster") as shared:
        yield shared


def test_a_host_has_its_own_name_network_and_shared_memory(fabric):
    script = "hostname; cat /etc/hostname; hostname -i; cat /sys/class/net/eth0/mtu; pwd; id -u"
    assert fabric.shell(script, host="host2").split() == [
        "host2", "host2", "10.76.0.3", "1500", str(fabric.scratch), str(os.getuid())]
    fabric.exec("touch /dev/shm/of-host2", host="host2")
    assert "of-host2" in fabric.exec("ls /dev/shm", host="host2").stdout
    assert "of-host2" not in fabric.exec("ls /dev/shm").stdout + run("ls /dev/shm").stdout
    assert fabric.exec("getent hosts host3-opa").stdout.split() == ["10.77.0.4", "host3-opa"]


def test_nothing_is_written_to_an_etc_that_would_be_lost(fabric):
    assert "Read-only" in fabric.exec("touch /etc/new", status=1).stderr


def test_identity_comes_from_the_namespace(fabric):
    for change in "-i", "SOFTHFI_HOST=0 SOFTHFI_HOSTNAME=host0":
        script = f"env {change} /bin/sh -c 'hostname; cat {DESCRIPTION}; /usr/sbin/ibstat -l'"
        assert fabric.shell(script, host="host3") == "host3\nhost3 hfi1_0\nhfi1_0\n"
    assert fabric.shell("env -i /usr/bin/ssh host1 hostname") == "host1\n"


def test_a_fabric_started_on_a_host_is_its_own(fabric):
    for option in "", "--cluster":
        command = f"softhfi run {option} -t star:8 -n host7 -- cat {DESCRIPTION}"
        assert fabric.exec(command, host="host1").stdout == "host7 hfi1_0\n"


def test_management_makes_a_host_and_ignores_the_fabric(new_fabric):
    fabric = new_fabric("--cluster")
    fabric.softhfi("link down host3")
    fabric.softhfi("pause")
    assert fabric.show("cluster") == []
    assert "from host3 (10.76.0.4)" in fabric.exec("ping -c1 -W60 host3").stdout
    assert fabric.exec("ssh host3 hostname").stdout == "host3\n"
    fabric.exec("ping -c1 -W0.1 10.76.9.9", status=1)
    assert [(row["node"], row["relayed"], row["dropped"]) for row in fabric.show("cluster")] == [
        ("host0", 1, 1), ("host3", 1, 0)]


def test_management_carries_tcp(fabric):
    (fabric.scratch / "sent").write_bytes(sent := os.urandom(8 << 20))
    server = fabric.spawn("python3 -um http.server 80", host="host1")
    server.wait_for("Serving")
    fetch = "import urllib.request as r; r.install_opener(r.build_opener(r.ProxyHandler({}))); " \
            "r.urlretrieve('http://host1/sent', 'received')"
    fabric.exec("python3", "-c", fetch, host="host2")
    server.kill()
    assert (fabric.scratch / "received").read_bytes() == sent


def test_a_host_that_deletes_its_interface_harms_no_other(new_fabric):
    fabric = new_fabric("--cluster")
    fabric.exec("ip link delete eth0", host="host1")
    fabric.exec("ping -c1 -W0.1 host1", status=1)
    fabric.exec("ping -c1 -W60 host2")


@pytest.mark.parametrize("name", ["host3", "host3-opa"])
def test_a_host_that_cannot_be_made_is_not_tried_for_each_packet(new_fabric, name):
    fabric = new_fabric("--cluster")
    sender = fabric.spawn("sh", "-c", "echo here; until [ -e go ]; do sleep 0.05; done; "
                          f"ping -c50 -i0.002 -W0.5 {name}")
    sender.wait_for("here")
    limits = resource.prlimit(fabric.pid, resource.RLIMIT_NOFILE)
    in_use = len(os.listdir(f"/proc/{fabric.pid}/fd"))
    resource.prlimit(fabric.pid, resource.RLIMIT_NOFILE, (in_use + 16, limits[1]))
    (fabric.scratch / "go").touch()
    assert "50 packets transmitted, 0 received" in sender.wait(1).stdout
    assert 1 <= wait_until(lambda: fabric.log().count("host3: cannot")) <= 3
    resource.prlimit(fabric.pid, resource.RLIMIT_NOFILE, limits)
    assert fabric.exec("hostname", host="host3").stdout == "host3\n"
    fabric.exec(f"ping -c1 -W60 {name}")


def test_hosts_come_and_go(new_fabric):
    fabric = new_fabric("--cluster")
    fabric.softhfi("node off host1")
    fabric.exec("ping -c1 -W0.1 host1", status=1)
    assert "is off" in fabric.exec("ssh host1 true", status=255).stderr
    fabric.softhfi("node on host1")
    fabric.exec("ping -c1 -W60 host1")
    fabric.softhfi("node remove host1")
    fabric.exec("getent hosts host1", status=2)
    fabric.exec("ssh 10.76.0.2 true", status=255)
    fabric.softhfi("node add host host1")
    assert "(10.76.0.5)" in fabric.exec("ping -c1 -W60 host1").stdout
    assert fabric.softhfi("ssh host1-opa hostname -i").stdout == "10.76.0.5\n"


def test_unusual_names_resolve(new_fabric, tmp_path):
    saved = run("softhfi topo convert pair").stdout.replace("host1", "r#1:n/2")
    (tmp_path / "odd").write_text(saved)
    fabric = new_fabric(f"--cluster -t {tmp_path}/odd")
    assert fabric.exec("ssh r-1-n-2 hostname -i").stdout == "10.76.0.2\n"


@pytest.mark.parametrize("command, printed", [
    ("softhfi ssh host3 hostname", "host3"),
    ("ssh -xP -o BatchMode=yes host1 -q ssh 10.76.0.3 hostname", "host2"),
    (f"ssh {getpass.getuser()}@host2 -- cat {DESCRIPTION}", "host2 hfi1_0"),
    ("ssh -l$(id -un) localhost hostname", "host0"),
    ("echo hostname | ssh host1", "host1"),
    ("echo in | ssh -n host1 cat; echo in | ssh host1 cat", "in"),
    ("ssh host1 exit 9 || echo $?", "9"),
    ("A=1 B=2 ssh -o SendEnv=B host1 'echo $A-$B'", "-2"),
    ("HOME=/usr ssh host1 pwd", "/usr"),
    ("echo text >a; scp a host1:/dev/shm/a; ssh host1 cat /dev/shm/a; ! test -e /dev/shm/a",
     "text")])
def test_ssh(fabric, command, printed):
    assert fabric.shell(command) == printed + "\n"


@pytest.mark.parametrize("words, cause", [
    ("host9 true", "host9"), ("root@host1 true", "Permission denied"), ("-x", "needs a host"),
    ("-L 1:a:2 host1", "has no -L"), ("host1 -o", "needs a value"), ("-s host1 x", "only subsys")])
def test_ssh_says_why_there_is_no_login(fabric, words, cause):
    assert cause in fabric.exec(f"ssh {words}", status=255).stderr


def test_another_ssh_on_the_path_is_passed_over(fabric, tmp_path):
    (tmp_path / "ssh").symlink_to("/bin/false")
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert fabric.exec("ssh host1 hostname", env=env).stdout == "host1\n"


def test_ssh_works_without_a_cluster(new_fabric):
    assert new_fabric().softhfi("ssh", "host2", f"hostname; cat {DESCRIPTION}").stdout == (
        "host2\nhost2 hfi1_0\n")


def test_tools_that_span_hosts(managed):
    env = {"FF_RESULT_DIR": str(managed.scratch)}
    pinged = managed.exec("opapingall -h 'host1 host3'", env=env).stdout
    assert pinged.splitlines() == ["host1: is alive", "host3: is alive"]
    states = managed.exec("opacmdall -h 'host1 host3' 'hostname; opainfo'", env=env).stdout
    assert "\nhost1\n" in states and "\nhost3\n" in states and states.count(" Active") == 2
    described = managed.exec(f"pdsh -R ssh -w host[1-2] cat {DESCRIPTION}").stdout
    assert sorted(described.splitlines()) == ["host1: host1 hfi1_0", "host2: host2 hfi1_0"]


def test_only_the_ipoib_name_needs_the_fabric(new_fabric):
    fabric = new_fabric("--cluster")
    assert fabric.exec("ssh host3-opa hostname").stdout == "host3\n"
    assert fabric.exec("opapingall -h host3-opa").stdout == "host3-opa: is alive\n"
    fabric.softhfi("link down host3")
    refused = fabric.exec("ssh -o ConnectTimeout=1 host3-opa hostname", status=255)
    assert "connect to host host3-opa port 22" in refused.stderr
    assert fabric.exec("opapingall -h 'host3 host3-opa'", status=None).stdout.splitlines() == [
        "host3: is alive", "host3-opa: doesn't ping"]


def test_mpirun_needs_only_the_hosts_names(managed):
    assert_on_the_wire(managed.exec("mpirun -H host0,host3 mpireach").stdout, "1")


PSM2 = {"OMPI_MCA_pml": "cm", "OMPI_MCA_mtl": "psm2"}
SLURM_CONF = """\
ClusterName=softhfi
SlurmctldHost=host0
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
TmpFS={folder}/tmp-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/pgid
MailProg=/bin/true
NodeName=host[1-2]
PartitionName=all Nodes=ALL Default=YES
"""


def test_a_slurm_job_runs_over_psm2(managed):
    folder = managed.scratch
    (folder / "slurm.conf").write_text(SLURM_CONF.format(user=getpass.getuser(), folder=folder))
    env = {"SLURM_CONF": f"{folder}/slurm.conf"}
    managed.shell("mkdir {spool,tmp}-host{1,2}; mungekey -k key")
    daemons = [managed.spawn(f"munged -Ff --key-file key -S {folder}/munge --pid-file pid "
                             "--seed-file seed")]
    wait_until((folder / "munge").exists)
    daemons.append(managed.spawn("slurmctld -D", env=env))
    daemons[-1].wait_for("Running as primary")
    daemons += [managed.spawn("slurmd -D", host=host, env=env) for host in ("host1", "host2")]
    wait_until(lambda: managed.exec("sinfo -ho %T", env=env).stdout == "idle\n", "idle nodes")

    job = managed.exec("srun -N2 --mpi=pmix mpireach", env=env | PSM2)
    assert_on_the_wire(job.stdout, "1")
    wait_until(lambda: not managed.exec("squeue -h", env=env).stdout, "the job's end")
    for daemon in reversed(daemons):
        daemon.kill()


def test_two_hundred_hosts_work_at_once(new_fabric):
    fabric = new_fabric("--cluster -t fattree:200")
    script = "for n in {1..199}; do ping -qc1 -W60 host$n >/dev/null; done; ssh host199 ibstat -l"
    assert fabric.shell(script) == "hfi1_0\n"
    assert len(fabric.show("cluster")) == 200


def test_programs_outlive_the_fabric_and_are_told(new_fabric):
    fabric = new_fabric("--cluster")
    stayer = fabric.spawn("sh", "-c", "trap 'exec softhfi exec true' USR1; echo here; "
                          "while sleep 0.1; do :; done")
    stayer.wait_for("here")
    fabric.down()
    fabric.up()
    os.kill(stayer.pid, signal.SIGUSR1)
    assert "a cluster that has stopped" in stayer.wait(2).stderr


@pytest.mark.parametrize("obstacle, what, cure", [
    ("echo 0 >/proc/sys/user/max_net_namespaces", "namespaces", "user.max_"),
    ("echo 0 >/proc/sys/user/max_user_namespaces", "namespaces", "user.max_"),
    ("mount -t tmpfs mask /sys/kernel", "/sys", "systempaths=unconfined"),
    ("mount -t tmpfs mask /dev/net", "TUN", "--device /dev/net/tun")])
def test_up_and_doctor_say_what_is_refused(obstacle, what, cure, tmp_path):
    def confined(command, status):
        return run("unshare", "--map-current-user", "--mount", "--keep-caps", "sh", "-ec",
                   f"{obstacle}; exec setpriv --inh-caps=-all --ambient-caps=-all {command}",
                   env={"SOFTHFI_DIR": f"{tmp_path}/fabric"}, status=status)

    refusal = confined("softhfi up --cluster", 2).stderr
    rows = json.loads(confined("softhfi doctor -j", 0).stdout)
    state, = (row["state"] for row in rows if row["need"] == "cluster hosts")
    assert what in state and cure in state and state in refusal
    assert confined("softhfi run -- ibstat -l", 0).stdout == "hfi1_0\n"

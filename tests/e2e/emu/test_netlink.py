# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""RDMA netlink as iproute2 and rdma-core read it, and the description that rdma-ndd writes."""
import json
import re
import socket

import pytest

from harness import Fabric, wait_until
from rdmacm import CLIENT, SERVER, new_port, serve

DEVICE = "/sys/class/infiniband/hfi1_0"


@pytest.fixture(scope="module", params=["", "--cluster"], ids=["plain", "cluster"])
def fabric(request):
    with Fabric(request.param) as shared:
        yield shared


def addresses(fabric):
    """Those of ib0, on host0 and host2."""
    return ("10.77.0.1", "10.77.0.3") if "--cluster" in fabric.started.words else (SERVER, CLIENT)


def rdma(fabric, words, host="host0"):
    return json.loads(fabric.exec(f"rdma -j {words}", host=host).stdout)


def test_devices_and_links_are_the_hosts_own(new_fabric):
    fabric = new_fabric()
    device, = rdma(fabric, "dev", "host2")
    assert device["node_guid"] == fabric.shell(f"cat {DEVICE}/node_guid", host="host2").strip()
    link, = rdma(fabric, "link", "host2")
    assert (link["lid"], link["state"]) == (fabric.lid("host2"), "ACTIVE")
    assert fabric.exec("rdma system").stdout.startswith("netns shared")
    fabric.softhfi("link down host2")
    assert rdma(fabric, "link", "host2")[0]["state"] == "DOWN"
    fabric.softhfi("set host2 present no")
    assert rdma(fabric, "dev", "host2") == []


def test_changes_are_refused_as_for_an_ordinary_user(fabric):
    assert "not permitted" in fabric.exec("rdma dev set hfi1_0 name x", status=None).stderr


def test_statistics_are_the_ports_hw_counters(fabric):
    before, = rdma(fabric, "statistic")
    fabric.exec("smpquery -D nodedesc 0,1")
    after, = rdma(fabric, "statistic")
    assert before["TxPktVL15"] < after["TxPktVL15"] == int(
        fabric.shell(f"cat {DEVICE}/ports/1/hw_counters/TxPktVL15"))
    files = set(fabric.shell(f"ls {DEVICE}/ports/1/hw_counters").split())
    assert set(after) - {"ifindex", "ifname", "port"} == files - {"lifespan"}


def test_libibverbs_and_librdmacm_need_no_class_folders(fabric):
    """They fall back on these where netlink fails them."""
    calls = fabric.exec(f"strace -e trace=%file rping -c -a {addresses(fabric)[1]} -p 1",
                        status=None).stderr
    assert "RDMA_CM_EVENT_REJECTED" in calls
    assert not re.search("infiniband_verbs/uverbs|misc/rdma_cm", calls)


def test_resources_of_a_connection(fabric):
    port, (near, far) = new_port(), addresses(fabric)
    server = serve(fabric, f"rping -s -a {near} -p {port} -S 1234")
    client = fabric.spawn(f"rping -c -a {near} -p {port} -S 1234", host="host2")

    def connected(host):
        return [qp for qp in rdma(fabric, "resource show qp", host)
                if qp["type"] == "RC" and qp["state"] == "RTS"]

    (ours,), (theirs,) = (wait_until(lambda: connected(host)) for host in ("host0", "host2"))
    assert (ours["pid"], theirs["pid"]) == (server.pid, client.pid)
    assert (ours["lqpn"], ours["rqpn"]) == (theirs["rqpn"], theirs["lqpn"])
    ids = {row["state"]: row for row in rdma(fabric, "resource show cm_id")}
    assert ids["LISTEN"]["src-addr"] == f"{near}:{port}"
    assert ids["CONNECT"]["lqpn"] == ours["lqpn"] and ids["CONNECT"]["dst-addr"].startswith(far)
    assert 1234 in [mr["mrlen"] for mr in rdma(fabric, "resource show mr")
                    if mr["pdn"] == ours["pdn"]]
    assert rdma(fabric, f"resource show pd dev hfi1_0 pdn {ours['pdn']}")[0]["comm"] == "rping"
    summary, = rdma(fabric, "resource")
    for kind in "pd", "cq", "qp", "cm_id", "mr", "ctx":
        assert summary[kind] == len(rdma(fabric, f"resource show {kind}")) > 0
    assert rdma(fabric, "resource show ctx", "host1") == []
    client.kill()
    server.kill()
    wait_until(lambda: rdma(fabric, "resource")[0]["qp"] == 2)


def test_a_dump_larger_than_a_sockets_buffer_is_whole(fabric):
    script = ("from pyverbs import device, pd; import subprocess\n"
              "context = device.Context(name='hfi1_0')\n"
              "domains = [pd.PD(context) for _ in range(9000)]\n"
              "subprocess.run('rdma -j resource show pd'.split(), check=True)")
    domains = json.loads(fabric.exec("/usr/bin/python3", "-c", script, host="host3").stdout)
    assert len({row["pdn"] for row in domains}) == 9000


def test_a_program_that_never_reads_its_answers_holds_up_no_other(fabric):
    script = ("import socket, struct, time\n"
              "rdma, get, dump = 20, 5 << 10 | 1, 0x301\n"
              "netlink = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, rdma)\n"
              "netlink.settimeout(0.5)\n"
              "try:\n"
              "    for n in range(20000): netlink.send(struct.pack('IHHII', 16, get, dump, n, 0))\n"
              "except TimeoutError: pass\n"
              "print('asked', n, flush=True); time.sleep(600)")
    deaf = fabric.spawn("/usr/bin/python3", "-c", script, host="host1")
    assert int(deaf.wait_for(r"asked (\d+)")[1]) > 100
    for host in "host0", "host1":
        assert rdma(fabric, "link", host)[0]["lid"] == fabric.lid(host)
    deaf.kill()


def test_a_shared_receive_queue_names_its_qps(new_fabric):
    fabric = new_fabric(network=True)
    fabric.spawn("ibv_srq_pingpong -q 3", host="host1")
    wait_until(lambda: rdma(fabric, "resource", "host1")[0]["qp"] == 2 + 3)
    numbers = [str(qp["lqpn"]) for qp in rdma(fabric, "resource show qp", "host1") if "pid" in qp]
    assert rdma(fabric, "resource show srq", "host1")[0]["lqpn"] == numbers


@pytest.mark.parametrize("write", ["printf %s new >{}", "printf new | tee {} >/dev/null",
                                   "/usr/bin/python3 -c \"open('{}', 'w').write('new')\""])
def test_a_written_description_shows_at_once(fabric, write):
    file = f"{DEVICE}/node_desc"
    script = f"printf {'x' * 70} >{file}; cat {file}; {write.format(file)}; cat {file}"
    assert fabric.shell(script, host="host3") == "x" * 64 + "\nnew\n"
    assert fabric.exec("smpquery -D nodedesc 0", host="host3").stdout.endswith("...new\n")


def test_the_manager_learns_what_rdma_ndd_wrote(new_fabric):
    fabric = new_fabric("--sm opensm")
    fabric.spawn("rdma-ndd -f", host="host1")
    wanted = f"{socket.gethostname().split('.')[0]} hfi1_0"
    wait_until(lambda: wanted in fabric.exec(f"saquery {fabric.lid('host1')}").stdout)


def test_the_diagnostics_cache_is_the_hosts_own(fabric):
    cache = "/var/cache/infiniband-diags"
    assert fabric.shell(f"touch {cache}/topology; ls {cache}") == "topology\n"
    assert fabric.shell(f"ls {cache}", host="host1") == ""

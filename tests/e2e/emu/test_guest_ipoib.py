# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Our IPoIB and RDMA CM against Linux's own, in a guest."""
import re
import shutil

import pytest

from guests import BOOT_TIMEOUT, GUEST, IMITATED, address_of, environment
from harness import ROOT, Fabric, wait_until
from ipoib import pings


@pytest.fixture(scope="module")
def fabric():
    with Fabric(f"--cluster -t star:4 --ipoib-mtu 10236 --guest {GUEST}", env=environment(),
                timeout=BOOT_TIMEOUT) as shared:
        wait_until(lambda: pings(shared, f"{GUEST}-opa", "-W 1"), "the guest to join the group")
        yield shared


def rping(fabric, server, client):
    serving = fabric.spawn("rping -s -p 7300 -C 3", host=server)
    command = f"rping -c -a {address_of(server)} -p 7300 -C 3 -vV"
    wait_until(lambda: "rdma-ping-2" in fabric.exec(command, host=client, status=None).stdout)
    serving.wait(None)


def test_ping_both_ways(fabric):
    before = fabric.counters(GUEST)["rcv_data"]
    assert pings(fabric, f"{GUEST}-opa", "-W 60 -M do -s 10208")
    assert 8 * (fabric.counters(GUEST)["rcv_data"] - before) > 10236
    assert pings(fabric, address_of("host2"), "-W 60", host=GUEST)
    assert pings(fabric, "fe80::211:7501:100:2%ib0", "-W 60")
    address = fabric.exec("cat /sys/class/net/ib0/address", host="host2").stdout.strip()
    assert address in fabric.exec("ip neighbour", host=GUEST).stdout


def test_ssh_gives_the_status_of_a_command_on_a_guest(fabric):
    assert "hfi1" in fabric.exec(f"ssh {GUEST} cat /proc/modules").stdout
    fabric.exec(f"ssh {GUEST}-opa exit 9", status=9)


def test_nothing_answers_at_a_guests_management_address(fabric):
    assert pings(fabric, "host2", "-W 60")
    assert not pings(fabric, GUEST, "-W 1")
    assert not fabric.show("cluster", GUEST)


def test_linux_takes_our_tcp_segments_and_we_take_its(fabric):
    script = shutil.copy(ROOT / "tests/e2e/clients/cm/ipcheck.py", fabric.scratch)
    fabric.spawn(f"/usr/bin/python3 {script} echo 7301", host=GUEST).wait_for("ready")
    transfer = fabric.exec(f"/usr/bin/python3 {script} transfer {GUEST}-opa 7301 2")
    assert transfer.stdout == "intact\n"
    for host in GUEST, "host0":
        assert re.search(r"TcpInCsumErrors\s+0 ", fabric.exec("nstat -asz", host=host).stdout)


def test_rping_both_ways(fabric):
    rping(fabric, GUEST, IMITATED)
    rping(fabric, IMITATED, GUEST)


def test_linuxs_nfs_server_answers_rpcping(fabric):
    fabric.exec("sh", "-ec", """modprobe -a nfsd rpcrdma; mount -t nfsd nfsd /proc/fs/nfsd
        cd /proc/fs/nfsd; echo -3 +4 >versions; echo rdma 20049 >portlist; echo 1 >threads""",
                host=GUEST)
    assert "3 calls, 3 replies, 0 callbacks, 0 errors" in fabric.exec(
        f"softhfi-rpcping {GUEST}-opa -c 3 -W 60").stdout


def test_rping_needs_no_cluster(guests):
    rping(guests, GUEST, IMITATED)
    rping(guests, IMITATED, GUEST)

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Two of opafm's virtual fabrics, and its SA's notices."""
import re

import pytest

from harness import ROOT, Fabric, wait_until
from pairs import run_pair, start_pair
from rdmacm import new_port

RED, BLUE = 0x8002, 0x8003
MEMBERS = {RED: ["host0", "host1", "host2"], BLUE: ["host0", "host2", "host3"]}
WRITE = "ib_write_bw -F -n 5 -u 10"


def configuration(log):
    groups = "".join(
        f"<DeviceGroup><Name>G{pkey}</Name>"
        + "".join(f"<NodeDesc>{host} hfi1_0</NodeDesc>" for host in hosts) + "</DeviceGroup>"
        for pkey, hosts in MEMBERS.items())
    fabrics = "".join(
        f"<VirtualFabric><Name>V{pkey}</Name><Enable>1</Enable><PKey>{pkey & 0x7fff:#06x}</PKey>"
        f"<Security>1</Security><Member>G{pkey}</Member><Application>Rest</Application>"
        "</VirtualFabric>" for pkey in MEMBERS)
    return f"""<?xml version="1.0" encoding="utf-8"?>
<Config><Common>
 <Applications>
  <Application><Name>Mgmt</Name><Select>SA</Select><Select>PM</Select>
   <ServiceID>0x1100d03c34845555</ServiceID></Application>
  <Application><Name>Rest</Name><Select>UnmatchedServiceID</Select></Application>
 </Applications>
 <DeviceGroups><DeviceGroup><Name>All</Name><Select>All</Select></DeviceGroup>{groups}
 </DeviceGroups>
 <VirtualFabrics>{fabrics}
  <VirtualFabric><Name>Admin</Name><Enable>1</Enable><PKey>0x7fff</PKey><Member>All</Member>
   <Application>Mgmt</Application></VirtualFabric>
 </VirtualFabrics>
 <Shared><CoreDumpLimit>0</CoreDumpLimit><SubnetSize>64</SubnetSize>
  <SyslogFacility>local6</SyslogFacility><LogLevel>2</LogLevel><LogFile>{log}</LogFile></Shared>
 <Sm><Start>1</Start></Sm><Fe><Start>0</Start></Fe><Pm><Start>0</Start></Pm>
</Common>
<Fm><Shared><Start>1</Start><Name>fm0</Name><Hfi>1</Hfi><Port>1</Port>
 <SubnetPrefix>0xfe80000000000000</SubnetPrefix></Shared><Sm/><Fe/><Pm/></Fm>
</Config>
"""


@pytest.fixture(scope="module")
def fabric(tmp_path_factory):
    folder = tmp_path_factory.mktemp("opafm")
    (folder / "opafm.xml").write_text(configuration(folder / "log"))
    with Fabric(f"--sm opafm --sm-config {folder}/opafm.xml", network=True) as shared:
        yield shared


def pkeys(fabric, host):
    table = fabric.shell("cat /sys/class/infiniband/hfi1_0/ports/1/pkeys/{0..15}", host=host)
    return [int(word, 16) for word in table.split()]


def using(fabric, *ends):
    """The arguments for a pair of programs, from a host and a P_Key for each."""
    return {"hosts": tuple(host for host, _ in ends),
            "options": tuple(f"--pkey_index {pkeys(fabric, host).index(pkey)}"
                             for host, pkey in ends)}


def assert_no_traffic(fabric, *ends):
    server, client = start_pair(fabric, WRITE, **using(fabric, *ends))
    client.wait_for("Failed status 12:")
    client.kill()
    server.kill()


def subscribe(fabric, trap):
    def subscriptions():
        return fabric.exec("opasaquery -o inform").stdout.count("SubLID")

    before = subscriptions()
    listener = fabric.spawn("/usr/bin/python3", ROOT / "tests/e2e/clients/verbs/notices.py", trap,
                            host="host1")
    wait_until(lambda: subscriptions() > before, "the SA to list the subscription")
    return listener


@pytest.mark.parametrize("host, pkey", [("host1", RED), ("host3", BLUE)])
def test_members_talk(fabric, host, pkey):
    assert set(pkeys(fabric, host)) & set(MEMBERS) == {pkey}
    output = run_pair(fabric, WRITE, **using(fabric, ("host0", pkey), (host, pkey)))
    assert re.search(r"^ 65536 +5 ", output, re.M)


def test_the_switch_keeps_strangers_apart(fabric):
    assert_no_traffic(fabric, ("host1", RED), ("host3", BLUE))
    assert fabric.counters("sw0", 2)["xmit_constraint_errors"] >= 8


def test_the_sa_gives_strangers_no_path(fabric):
    client = fabric.exec(f"rping -c -a 127.77.0.2 -p {new_port()} -C 1", host="host3", status=None)
    assert "RDMA_CM_EVENT_ROUTE_ERROR" in client.stderr


def test_a_qp_refuses_the_other_partition_and_traps(fabric):
    listener = subscribe(fabric, 257)
    assert_no_traffic(fabric, ("host2", RED), ("host0", BLUE))
    assert int(re.search(r"bad_pkey_cntr:\s+(\w+)",
                         fabric.exec("ibv_devinfo -v", host="host2").stdout)[1], 16) >= 8
    source, target = fabric.lid("host0"), fabric.lid("host2")
    listener.wait_for(f"^trap 257 from lid {target} data {source:08x}{target:08x}{BLUE:08x}")


def test_a_subscriber_hears_of_a_lost_host(fabric):
    guid = fabric.shell("cat /sys/class/infiniband/hfi1_0/node_guid", host="host3")
    listener = subscribe(fabric, 65)
    fabric.softhfi("link down host3")
    listener.wait_for(f"^trap 65 .* data fe80000000000000{guid.strip().replace(':', '')}")
    fabric.softhfi("link up host3")
    wait_until(lambda: "PORT_ACTIVE" in fabric.exec("ibv_devinfo", host="host3").stdout)

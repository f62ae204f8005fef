# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A host's view of /sys and /dev, as stock programs see it."""
import os
import re
from pathlib import Path

import pytest

from harness import BUILD, run, wait_until

ADAPTER = "/sys/class/infiniband/hfi1_0"
PORT = f"{ADAPTER}/ports/1"


def test_ibstat_describes_the_hosts_own_adapter(fabric):
    node = fabric.show("nodes", "host2")[0]
    text = fabric.exec("ibstat", host="host2").stdout
    for line in ("CA 'hfi1_0'", "State: Active", "Physical state: LinkUp", "Rate: 100",
                 f"Base lid: {node['lid']}", f"Port GUID: {node['guid']}"):
        assert line in text


def test_ibstatus_the_shell_script(fabric):
    text = re.sub(r"\s+", " ", fabric.exec("ibstatus", host="host1").stdout)
    assert "default gid: fe80:0000:0000:0000:0011:7501:0100:0002 base lid: 0x2" in text
    assert "state: 4: ACTIVE phys state: 5: LinkUp rate: 100 Gb/sec (4X EDR)" in text


@pytest.mark.parametrize("client", ["pathcalls", "pathcalls-fortified", "pathcalls-fortified-64"])
def test_every_way_of_naming_a_path(fabric, client):
    device = "/sys/devices/platform/softhfi/pci0000:18/0000:18:00.0/infiniband/hfi1_0"
    found = dict(line.split(": ") for line in fabric.exec(client, host="host3").stdout.splitlines())
    assert found == {
        **dict.fromkeys(["open", "open with detours", "openat from the root", "openat within",
                         "fopen", "freopen", "open from there"], "host3 hfi1_0"),
        **dict.fromkeys(["stat", "lstat", "fstatat", "fstatat of a stream", "statx"], "char 231:0"),
        "open to write": "EACCES", "open a missing device": "ENOENT", "unlink": "EPERM",
        "access": "granted", "errno after success": "EDOM", "scandir": "hfi1_0",
        "glob": f"{PORT}/state", "glob in /dev": "/dev/hfi1_0", "readlink": "../../../0000:18:00.0",
        "realpath": device, "getcwd": device, "getcwd outside": "/sys",
    }


def test_a_thread_that_a_constructor_awaits_may_be_the_first_to_call_anything(fabric):
    library = BUILD / "tests/e2e/clients/cli/libconstructor.so"
    load = f"import ctypes; print(ctypes.c_int.in_dll(ctypes.CDLL('{library}'), 'answers').value)"
    assert fabric.exec("/usr/bin/python3", "-c", load).stdout == "3\n"


def test_the_clients_do_call_the_twins():
    symbols = run("nm", "-D", *(BUILD / "tests/e2e/clients/cli").glob("pathcalls*")).stdout
    for name in ("open", "open64", "__open_2", "__open64_2", "__openat_2", "__openat64_2", "stat",
                 "stat64", "glob", "glob64", "__realpath_chk", "__readlink_chk", "__getcwd_chk"):
        assert f" U {name}@" in symbols


def test_listings_add_the_hosts_entries_to_the_machines(fabric):
    classes = fabric.exec("ls /sys/class").stdout.split()
    assert len(classes) == len(set(classes))
    assert set(classes) >= {*os.listdir("/sys/class"), "infiniband", "infiniband_mad"}
    assert fabric.shell("cd /dev; echo hfi1* nul?; cd infiniband; echo u*").split() == [
        "hfi1_0", "null", "umad0", "uverbs0"]


def test_tree_walkers_find_their_way_back(fabric):
    assert fabric.shell("find /sys/devices/platform/softhfi -name 15 | wc -l") == "4\n"
    assert "hosts/0/sys/class/infiniband/hfi1_0\n" in fabric.shell("find $SOFTHFI_DIR")


def test_lspci_and_hwloc_see_a_pci_function(fabric):
    assert "18:00.0 0208: 8086:24f0 (rev 11)" in fabric.exec("lspci -n").stdout
    assert "Kernel driver in use: hfi1" in fabric.exec("lspci -k -s 18:00.0").stdout
    topology = fabric.exec("lstopo-no-graphics")
    assert re.search(r'PCI 18:00.0 \(Fabric\)\n(.*\n)? *OpenFabrics "hfi1_0"', topology.stdout)
    assert not topology.stderr


def test_counters_are_fresh_at_each_open(fabric):
    before, after, hardware = map(int, fabric.shell(f"""
        cd {PORT}/counters
        cat port_xmit_packets
        smpdump -D 0,1 0x10 >/dev/null
        cat port_xmit_packets ../hw_counters/TxPkt""", host="host1").split())
    assert after == hardware == before + 1 == fabric.counters("host1")["xmit_packets"]


def test_counters_agree_with_the_pma_and_stick_at_its_widths(new_fabric):
    fabric = new_fabric()
    fabric.softhfi("set host0 link_downed 300")
    fabric.softhfi("set host0 rcv_errors 7")
    fabric.exec("smpquery -D nodedesc 0,1")
    pma = dict(re.findall(r"(\w+):\.+(\d+)", fabric.shell("perfquery; perfquery -x")))
    files = fabric.shell(f"cd {PORT}/counters; cat link_downed port_rcv_errors port_xmit_data")
    assert files.split() == ["255", "7", pma["PortXmitData"]]
    assert int(pma["PortXmitData"]) > 0


def test_files_follow_the_link_and_the_device_stays_the_same(new_fabric):
    text = new_fabric("--sm none").shell(f"""
        stat -L -c %y {ADAPTER} {PORT} >before
        cat {PORT}/state {PORT}/lid
        softhfi link down host0
        cat {PORT}/state {PORT}/counters/link_downed
        softhfi link up sw0/1
        cat {PORT}/state {PORT}/phys_state
        stat -L -c %y {ADAPTER} {PORT} | cmp before""")
    assert text.splitlines() == ["2: INIT", "0x0", "1: DOWN", "1", "2: INIT", "5: LinkUp"]


def test_a_tree_appears_when_its_host_first_looks(new_fabric):
    fabric = new_fabric()
    fabric.exec("ls /usr", host="host1")
    assert "hfi1_0" in fabric.exec("ls /dev", host="host2").stdout
    assert os.listdir(fabric.dir / "hosts") == ["2"]


def test_a_host_with_two_adapters(new_fabric):
    fabric = new_fabric("-t star:2,adapters=2")
    assert fabric.exec("ibstat -l", host="host1").stdout.split() == ["hfi1_0", "hfi1_1"]
    assert "host1 hfi1_1" in fabric.exec("smpquery -C hfi1_1 -D nodedesc 0", host="host1").stdout
    assert fabric.shell("cat /sys/class/infiniband_mad/umad1/{ibdev,dev}") == "hfi1_1\n231:1\n"
    assert "named hfi1_1 already" in fabric.softhfi("set host0 name hfi1_1", status=2).stderr


def test_a_renamed_device(new_fabric):
    fabric = new_fabric()
    assert fabric.shell("softhfi set host0 name opap129s0; ibstat -l") == "opap129s0\n"
    assert "opap129s0" in fabric.exec("ibv_devices").stdout
    assert "sw0" in fabric.exec("smpquery -C opap129s0 -D nodedesc 0,1").stdout
    assert "letters, digits" in fabric.softhfi("set host0 name ../x", status=1).stderr
    assert "is a switch" in fabric.softhfi("set sw0 name x", status=1).stderr


def test_a_device_that_appears_late(new_fabric):
    fabric = new_fabric()
    fabric.softhfi("set host0 present no")
    assert fabric.shell("ls /sys/class/infiniband") == ""
    assert "No such file" in fabric.exec("cat /dev/infiniband/umad0", status=1).stderr
    assert fabric.show("links", "host0")[0]["state"] == "Down"
    fabric.softhfi("set host0 present yes")
    assert "State: Active" in fabric.exec("ibstat").stdout


def test_hostname_is_the_machines_unless_asked(fabric):
    script = "hostname; uname -n"
    assert fabric.shell(script).split() == [os.uname().nodename] * 2
    asked = fabric.softhfi("exec", "--hostname", "-n", "host2", "--", "sh", "-c",
                           f"{script}; softhfi exec -n host3 -- hostname")
    assert asked.stdout.split() == ["host2", "host2", "host3"]


FETCH = """
import urllib.request
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
print(direct.open("http://127.0.0.1:9100/metrics").read().decode())
"""
EXPORTER = ["prometheus-node-exporter", "--web.listen-address=127.0.0.1:9100",
            "--collector.disable-defaults", "--collector.infiniband"]


@pytest.mark.parametrize("way", ["directory", "mount"])
def test_node_exporter_reports_state_and_counters(new_fabric, way):
    fabric = new_fabric(network=True)
    if way == "mount":
        exporter = fabric.start("softhfi", "exec", "--mount", "-n", "host1", "--", *EXPORTER)
    else:
        path = fabric.softhfi("sysfs host1").stdout.strip()
        assert Path(path, "class/infiniband/hfi1_0").is_symlink()
        exporter = fabric.start(*EXPORTER, f"--path.sysfs={path}")
    exporter.wait_for("Listening on")

    def metric(name):
        text = fabric.run("python3", "-c", FETCH).stdout
        return re.search(f'node_infiniband_{name}{{device="hfi1_0",port="1"}} (.*)', text)[1]

    assert metric("state_id") == "4"
    assert float(metric("rate_bytes_per_second")) == 100e9 / 8
    fabric.softhfi("link down host1")
    assert metric("state_id") == "1"
    wait_until(lambda: metric("link_downed_total") == "1")


def test_mount_shows_a_device_that_appears_later(new_fabric):
    fabric = new_fabric()
    fabric.softhfi("set host0 present no")
    script = "unset LD_PRELOAD; softhfi set host0 present yes; cat " + PORT + "/state"
    assert fabric.softhfi("exec", "--mount", "sh", "-c", script).stdout == "4: ACTIVE\n"


def test_a_returned_link_is_active_when_the_command_ends(new_fabric):
    fabric = new_fabric()
    state = Path(fabric.softhfi("sysfs host0").stdout.strip(), PORT.removeprefix("/sys/"), "state")
    for _ in range(50):
        fabric.softhfi("link down host0")
        fabric.softhfi("link up host0")
        assert state.read_text() == "4: ACTIVE\n"


def test_mount_keeps_the_rest_of_sys_and_the_devices(fabric):
    text = fabric.softhfi("exec", "--mount", "-n", "host2", "--", "sh", "-ec", f"""
        smpquery -D nodedesc 0,1
        unset LD_PRELOAD
        id -u; cat {ADAPTER}/node_desc /sys/class/net/lo/address /sys/devices/system/cpu/online
        """).stdout
    assert text.splitlines()[0].endswith("sw1")
    assert text.splitlines()[1:] == [str(os.getuid()), "host2 hfi1_0", "00:00:00:00:00:00",
                                     Path("/sys/devices/system/cpu/online").read_text().strip()]
    assert not Path("/sys/devices/platform/softhfi").exists()

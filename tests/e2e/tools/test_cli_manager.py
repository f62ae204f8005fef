# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Starting and stopping the stock managers. Other files test what they make of the fabric."""
import os
import re
import signal
from pathlib import Path

import pytest

from harness import BUILD, is_running, run, softhfi, start, wait_until
from management import opafm_xml

PORT = "/sys/class/infiniband/hfi1_0/ports/1"

# host2's port GUID is its node GUID plus one, as on InfiniBand adapters.
MIXED_TOPOLOGY = '''Switch 8 "S-0000000000000100" # "sw0"
[1] "H-0002c90300000010"[1](2c90300000010)
[2] "H-0002c90300000020"[1](2c90300000021)

Ca 1 "H-0002c90300000010" # "host1 hfi1_0"
[1](2c90300000010) "S-0000000000000100"[1]

Ca 1 "H-0002c90300000020" # "host2 hfi1_0"
[1](2c90300000021) "S-0000000000000100"[2]
'''


def test_opafm_is_usable_when_up_returns_and_gone_after_down(new_fabric, tmp_path):
    # Too long for a socket address, and for opafm's LogFile.
    directory = tmp_path / ("x" * 100)
    fabric = new_fabric("--sm", "opafm", directory=directory, network=True)
    assert "(6 active); manager: opafm" in fabric.started.stdout
    assert "opafm: discovering" in fabric.started.stderr
    assert fabric.exec("opasaquery", host="host3").stdout.count("Type: FI") == 4
    wait_until(lambda: "DISCOVERY CYCLE END" in fabric.log("opafm.log"))
    assert re.search(r"host 0 sm\[\d+\]: .*SM state to master", fabric.log("syslog"))
    assert fabric.run("ss -Hlntu").stdout == ""

    assert "ImageNumber" in fabric.exec("opapaquery -o imageInfo").stdout
    fabric.softhfi("set host1 rcv_errors 9")
    wait_until(lambda: "RcvErrors: 9" in fabric.exec("opareport -q -o errors").stdout)
    assert "SM Counters" in fabric.exec("/usr/lib/opa-fm/bin/fm_cmd smShowCounters").stdout
    assert fabric.shell("ls /var/lib/opa-fm", host="host1") == ""

    manager = fabric.status()["manager_pid"]
    fabric.down()
    assert not is_running(manager)
    assert sorted(os.listdir(directory)) == ["lock", "log", "opafm.log", "syslog"]


@pytest.mark.parametrize("late", ["pm", "engine"])
def test_up_waits_for_a_pa_whose_thread_runs_late(new_fabric, tmp_path, late):
    # After a late engine, the PA is of no use until the PM renews its lease.
    lease = ["--sm-config", opafm_xml(tmp_path, {"Common/Pm/ServiceLease": "10"})]
    fabric = new_fabric("--sm", "opafm", *(lease if late == "engine" else []), env={
        "LD_PRELOAD": str(BUILD / "tests/e2e/clients/cli/liblate_pm.so"), "LATE": late,
        "ASAN_OPTIONS": "verify_asan_link_order=0"})
    assert "ImageNumber" in fabric.exec("opapaquery -o imageInfo").stdout
    assert f"late {late}" in fabric.log("opafm.log")


@pytest.mark.parametrize("change, warning", [
    ({"Common/Pm/Start": "0"}, False), ({"Common/Pm/SweepInterval": "600"}, True)
], ids=["no PM", "rare sweeps"])
def test_up_does_not_wait_for_an_image_that_will_not_come(new_fabric, tmp_path, change, warning):
    fabric = new_fabric("--sm", "opafm", "--sm-config", opafm_xml(tmp_path, change))
    assert ("the PA has no data for another 600 s" in fabric.started.stderr) == warning
    assert fabric.exec("opasaquery").stdout.count("Type: FI") == 4


def test_opafm_quarantine_is_foretold_and_reported(new_fabric, tmp_path):
    (tmp_path / "mixed.topo").write_text(MIXED_TOPOLOGY)
    fabric = new_fabric("--sm", "opafm", "-t", tmp_path / "mixed.topo")
    foretold, *rest = fabric.started.stderr.splitlines()
    assert re.search("opafm will quarantine .* 1 here, such as host2 .*--renumber", foretold)
    assert "opafm left 2 of 4 ports out of the fabric, such as host2/1" in "\n".join(rest)
    assert re.search("from .*opafm.log:\n.*[Qq]uarantin", "\n".join(rest), re.DOTALL)


def test_opafm_is_not_started_on_an_adapter_that_it_would_wait_on_for_ever(tmp_path):
    (tmp_path / "small.topo").write_text(MIXED_TOPOLOGY.replace("2c903", "00000"))
    failed = softhfi("run --sm opafm -t small.topo -- true", status=1, cwd=tmp_path)
    assert "opafm cannot run on host1" in failed.stderr and "--renumber" in failed.stderr


def test_opensm_gets_the_partitions_that_omni_path_programs_need(new_fabric):
    fabric = new_fabric("--sm opensm")
    assert fabric.exec("saquery", host="host3").stdout.count("NodeRecord dump") == 6
    assert {"0x7fff", "0xffff", "0x8001"} <= set(fabric.shell(f"cat {PORT}/pkeys/*").split())
    wait_until(lambda: "SUBNET UP" in fabric.log("opensm.log"))
    assert "Entering MASTER state" in fabric.log("syslog")
    assert "/var/log/opensm-subnet.lst" in fabric.shell("ls /var/log/opensm*")


def test_opensm_takes_a_configuration_and_arguments(tmp_path):
    (tmp_path / "my.conf").write_text(f"lmc 2\npartition_config_file {tmp_path}/parts\n")
    (tmp_path / "parts").write_text("Default=0x7fff:ALL=full;\nMine=0x0042:ALL=full;\n")
    done = softhfi("run", "--sm", "opensm", "--sm-config", "my.conf", "--sm-args", "-p 7", "sh",
                   "-c", f"cat {PORT}/lid_mask_count {PORT}/pkeys/*; sminfo", cwd=tmp_path)
    assert done.stdout.startswith("2\n") and "0x8042" in done.stdout
    assert "0x8001" not in done.stdout and "priority 7 state 3 SMINFO_MASTER" in done.stdout
    assert not done.stderr


def test_a_users_opensm_settings_win(tmp_path):
    (tmp_path / "my.conf").write_text(f"allow_both_pkeys FALSE\nlog_file {tmp_path}/my.log\n")
    groups = softhfi("run --sm opensm --sm-config my.conf saquery -g", cwd=tmp_path).stdout
    assert re.findall(r"MGID\.+(\S+)", groups) == ["ff12:401b:ffff::ffff:ffff"]  # none under -W
    assert "OpenSM" in (tmp_path / "my.log").read_text()


@pytest.mark.parametrize("options, reason", [
    (["opafm", "--sm-config", "bad"], "opafm exited with status .*\n(.*\n)*.*[Ee]rror"),
    (["opensm", "--sm-args=--frob"], "opensm exited with status .*\n(.*\n)*.*frob"),
    (["opensm", "--sm-args=--inactive", "--sm-timeout=1"], "gave up after 1 s without progress"),
])
def test_a_manager_that_fails_is_explained_and_nothing_stays(tmp_path, options, reason):
    (tmp_path / "bad").write_text("<Config><Common>")
    env = {"SOFTHFI_DIR": str(tmp_path / "fabric")}
    failed = softhfi("up", "--sm", *options, status=2, cwd=tmp_path, env=env)
    assert re.search(reason, failed.stderr)
    assert "no fabric is running" in softhfi("status", status=2, env=env).stderr


@pytest.mark.parametrize("command, message", [
    ("up --sm opafm --sm-config missing.xml", "cannot read missing.xml"),
    ("up --sm-config x", "needs --sm opafm or --sm opensm"),
    ("up --sm opensm --sm-args '$(id)'", "not a list of shell words"),
    ("up --sm opensm --sm-args=-B", "would outlive the fabric"),
    ("manager opensm --sm-args=--daemon", "would outlive the fabric"),
    ("manager ibsim", "the managers are opafm and opensm"),
])
def test_bad_options(command, message):
    assert message in softhfi(command, status=1).stderr


def test_a_missing_manager_names_its_package():
    failed = run("unshare", "--map-root-user", "--mount", "sh", "-c",
                 "mount -t tmpfs empty /usr/lib/opa-fm && softhfi up --sm opafm", status=1)
    assert "apt install opa-fm" in failed.stderr


def test_interrupting_the_wait_stops_fabric_and_manager(tmp_path):
    with start("softhfi up --sm opensm --sm-args=--inactive",
               env={"SOFTHFI_DIR": str(tmp_path)}) as up:
        up.wait_for("opensm: discovering")
        manager = wait_until(lambda: re.search(r"process (\d+)", (tmp_path / "log").read_text()))
        up.kill(signal.SIGTERM)
        up.wait(128 + signal.SIGTERM)
    assert not is_running(int(manager[1])) and not is_running(int((tmp_path / "lock").read_text()))


def test_the_manager_dies_with_the_daemon(new_fabric):
    fabric = new_fabric("--sm opensm")
    manager = fabric.status()["manager_pid"]
    fabric.kill()
    wait_until(lambda: not is_running(manager))


def start_standby(fabric, manager):
    standby = fabric.start(f"softhfi manager {manager} -n host3")
    wait_until(lambda: len(fabric.log(f"{manager}.3.log").splitlines()) > 2)
    return standby, int(Path(f"/proc/{standby.pid}/task/{standby.pid}/children").read_text())


@pytest.mark.parametrize("manager", ["opafm", "opensm"])
@pytest.mark.parametrize("ending", ["down", "kill"])
def test_a_standby_ends_with_the_fabric(new_fabric, manager, ending):
    fabric = new_fabric()
    standby, program = start_standby(fabric, manager)
    getattr(fabric, ending)()
    assert ending == "kill" or not is_running(program)
    standby.wait()
    assert not is_running(program)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_the_command_ends_its_manager(new_fabric, number):
    standby, program = start_standby(new_fabric(), "opensm")
    os.kill(standby.pid, number)
    assert "softhfi:" not in standby.wait(None).stderr
    wait_until(lambda: not is_running(program))


def test_the_command_says_why_its_manager_failed(new_fabric, tmp_path):
    fabric = new_fabric("--sm none")
    config = opafm_xml(tmp_path, {"Common/Sm/RoutingAlgorithm": "misspelt"})
    failed = fabric.softhfi("manager", "opafm", "--sm-config", config, status=2)
    assert "opafm failed" in failed.stderr and re.search("(?i)routing", failed.stderr)
    assert "frob" in fabric.softhfi("manager opensm --sm-args=--frob", status=2).stderr
    failed = fabric.softhfi("manager opensm --sm-args '-g 0x77'", status=2)
    assert "opensm failed" in failed.stderr and "outing" not in failed.stderr
    fabric.softhfi("manager opensm --sm-args=--once")

    standby, program = start_standby(fabric, "opensm")
    os.kill(program, signal.SIGKILL)
    assert "opensm died (Killed)" in standby.wait(2).stderr


def test_the_foreground_daemon_starts_a_manager_too(tmp_path):
    env = {"SOFTHFI_DIR": str(tmp_path)}
    with start("softhfid --sm opensm", env=env) as daemon:
        daemon.wait_for("started opensm")
        log = tmp_path / "opensm.log"
        wait_until(lambda: log.exists() and "SUBNET UP" in log.read_text())
        softhfi("down", env=env)
        daemon.wait()


def test_a_manager_on_another_host_and_the_hint_without_one(new_fabric):
    fabric = new_fabric()
    hint = "no manager runs on the fabric; start it with 'softhfi up --sm opafm'"
    assert fabric.exec("saquery -t 50", host="host1", status=None).stderr.count(hint) == 1
    assert hint in fabric.exec("opasaquery --timeout 50", host="host1", status=None).stderr
    assert hint not in fabric.exec("smpquery nodeinfo 2").stderr

    fabric.start("softhfi manager opensm -n host3")
    wait_until(lambda: "SUBNET UP" in fabric.log("opensm.3.log"))
    assert not fabric.exec("saquery", host="host1").stderr
    assert "sm guid 0x11750101000004" in fabric.exec("sminfo").stdout

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""`guest prepare`, and what `up --guest` does short of a whole boot."""
import os
import signal
import struct
import tempfile
from pathlib import Path

import pytest

from guests import cache, environment, stock_module
from harness import is_running, run, softhfi, start, wait_until

# Stands in for apt, whose real mirror tests/run has used.
APT = """#!/bin/sh
echo "$*" >>"$0.calls"
case $* in
indextargets*) printf "$MIRROR" ;;
*update*) cat "${2%/*}/sources.list" >>"$0.calls" ;;
*) echo downloading; exec sleep 900 ;;
esac
"""


def fake(folder, name, script):
    (folder / "bin").mkdir(exist_ok=True)
    (folder / "bin" / name).write_text(script)
    (folder / "bin" / name).chmod(0o755)
    return {"PATH": f"{folder}/bin:{os.environ['PATH']}", "SOFTHFI_GUEST_CACHE": f"{folder}/cache",
            "MIRROR": "file:/mirror/\\n"}


def cache_without_qemu(folder):
    (folder / "cache").mkdir()
    for piece in "tools", "linux-bookworm":
        (folder / "cache" / piece).symlink_to(cache() / piece)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_piece(tmp_path, number):
    env = fake(tmp_path, "apt-get", APT)
    with start("softhfi guest prepare", env=env) as process:
        process.wait_for("Preparing .*tools\n(.*\n)*downloading")
        process.kill(number)
        process.wait(-number)
    left = os.listdir(tmp_path / "cache")
    assert left == ([".softhfi-unfinished"] if number == signal.SIGKILL else [])
    assert "file:/mirror/ trixie main" in (tmp_path / "bin/apt-get.calls").read_text()
    assert "guest prepare" in softhfi("up --guest host1", env=env, status=1).stderr
    failed = softhfi("guest prepare", env={**env, "MIRROR": ""}, status=1)
    assert "no Debian mirror" in failed.stderr and not os.listdir(tmp_path / "cache")


@pytest.mark.parametrize("version, serves", [("10.1.0", True), ("11.0.2", True), ("10.0.9", False),
                                             ("9.2.0", False)])
def test_a_recent_qemu_on_path_serves(tmp_path, version, serves):
    fake(tmp_path, "qemu-system-x86_64", f"#!/bin/sh\necho QEMU emulator version {version}\n")
    cache_without_qemu(tmp_path)
    done = softhfi("guest prepare", env={**fake(tmp_path, "apt-get", APT), "MIRROR": ""},
                   status=0 if serves else 1)
    assert (f"{tmp_path}/bin/qemu" in done.stdout) == serves
    assert (f"Preparing {tmp_path}/cache/qemu" in done.stdout) != serves
    firmware = (tmp_path / "cache/firmware/hfi1_dc8051.fw").read_bytes()
    assert struct.unpack_from("<5I", firmware) == (6, 161, 0x10000, 0, 0x8086)


def test_a_qemu_that_fails_is_quoted(tmp_path):
    env = fake(tmp_path, "qemu-system-x86_64", '#!/bin/sh\n[ "$1" = --version ] && exec echo QEMU '
               'emulator version 10.1\necho "qemu: no such device" >&2\nexit 1\n')
    done = softhfi("run --guest host1 -- true", env={**env, **environment()}, status=2)
    assert "host1 lost its QEMU" in done.stderr and "qemu: no such device" in done.stderr


@pytest.mark.parametrize("options, complaint", [
    ("--guest host1 --sm static", "needs a real manager"),
    ("--guest host1 --sm opensm", "no InfiniBand SMP"),
    ("--guest host1,kernel=absent", "has no lib/modules"),
    ("--guest host1,module=absent.ko", "is no file"),
    ("--guest host1,module=dummy.ko", "not a build of hfi1.ko"),
    ("--guest host1,module=other.ko", "was built for Linux 5."),
    ("--guest host1 --guest-memory 1", "megabytes"),
    ("--guest host1 --guest-cpus 0", "1 to"),
    ("--guest host1 --guest-share absent", "no folder"),
    ("--guest-cpus 2", "needs --guest"),
    ("-t pair --guest host0 --guest host1", "--sm none"),
])
def test_what_cannot_boot_is_refused_first(tmp_path, options, complaint):
    (tmp_path / "dummy.ko").write_bytes(stock_module("dummy"))
    (tmp_path / "other.ko").write_bytes(stock_module("hfi1").replace(b"vermagic=6", b"vermagic=5"))
    done = softhfi(f"run {options} -- true", env=environment(), cwd=tmp_path, status=1)
    assert complaint in done.stderr


def test_a_suite_is_a_name():
    assert "suite of Debian" in softhfi("guest prepare --suite ../x", status=1).stderr


@pytest.mark.parametrize("ending", ["interrupt", "timeout"])
def test_a_boot_that_is_given_up_leaves_no_qemu(tmp_path, ending):
    env = {**environment(), "SOFTHFI_DIR": f"{tmp_path}/fabric"}
    patience = 2 if ending == "timeout" else 900
    with start(f"softhfi up --sm none --guest host1 --guest-timeout {patience}", env=env,
               cwd=tmp_path) as up:
        if ending == "interrupt":
            found = wait_until(lambda: run("pgrep", "-f", f"{tmp_path}/fabric/guests/1/kernel",
                                           status=None).stdout)
            up.kill(signal.SIGINT)
            up.wait(128 + signal.SIGINT)
            wait_until(lambda: not any(is_running(int(pid)) for pid in found.split()))
        else:
            assert "has not booted after 2 s" in up.wait(2).stderr
    assert not Path(env["SOFTHFI_DIR"], "control").exists()


def test_a_machine_of_ones_own_takes_the_adapter(new_fabric, tmp_path):
    short = Path(tempfile.mkdtemp(prefix="a b"))  # QEMU needs a path that fits a socket's address
    fabric = new_fabric("--sm none --guest host1,boot=no", directory=short,
                        env={"SOFTHFI_GUEST_CACHE": f"{tmp_path}/absent"})
    assert "not running the guest" in fabric.exec("true", host="host1", status=2).stderr
    unpacked = cache() / "qemu/run/qemu-system-x86_64"
    qemu = unpacked if unpacked.exists() else unpacked.name
    machine = fabric.start("sh", "-ec", "adapter=$(softhfi guest args host1);"
                           f"exec {qemu} -S -accel tcg -nodefaults -display none $adapter")
    wait_until(lambda: machine.returncode is not None
               or fabric.show("guests")[0]["state"] == "connected")
    assert machine.returncode is None, machine

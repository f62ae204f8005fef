# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A guest of a developer's own making, from its boot to its death. The tests run in order."""
import os
import re
import struct
from pathlib import Path

import pytest

from guests import BOOT_TIMEOUT, cache, environment, stock_module
from harness import Fabric, is_running, wait_until

HOST = "host0"


def section_offset(elf, wanted):
    table, = struct.unpack_from("<Q", elf, 0x28)
    count, names = struct.unpack_from("<HH", elf, 0x3c)
    sections = [struct.unpack_from("<I20xQ", elf, table + 64 * n) for n in range(count)]
    return next(offset for name, offset in sections
                if elf.startswith(wanted + b"\0", sections[names][1] + name))


def qemu_of(fabric):
    def holds(process):
        try:
            return (process / "cwd").readlink() == fabric.dir
        except OSError:
            return False

    return [int(process.name) for process in Path("/proc").glob("[0-9]*") if holds(process)]


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """The kernel is as dpkg-deb leaves it, with no index of modules. A tracepoint is changed."""
    folder = tmp_path_factory.mktemp("own, things")
    modules, = (cache() / "linux/lib/modules").iterdir()
    copy = folder / "kernel/lib/modules" / modules.name
    copy.mkdir(parents=True)
    for name in "modules.order", "modules.builtin", "modules.builtin.modinfo", "kernel":
        (copy / name).symlink_to(modules / name)
    (folder / "kernel/boot").symlink_to(cache() / "linux/boot")
    (folder / "hfi1.ko").write_bytes(stock_module("hfi1").replace(b"SlowPath: %d", b"OwnWords: %d"))
    with Fabric("-t", "star:2", "--sm", "none", env=environment()) as fabric:
        fabric.down()
        for name in "kernel", "hfi1.ko":
            (fabric.scratch / name).symlink_to(folder / name)
        fabric.up("-t", "star:2",
                  "--guest", f"{HOST},kernel=kernel,module=hfi1.ko,params=krcvqs=1,1",
                  "--guest-memory", "600", "--guest-cpus", "2", "--guest-share", modules,
                  timeout=BOOT_TIMEOUT)
        yield fabric


def test_the_first_host_can_be_a_guest_with_its_own_module(own):
    text = own.exec("sh", "-c", "nproc; cat /sys/module/hfi1/parameters/krcvqs; ibstat").stdout
    assert text.startswith("2\n1,1\n") and "State: Active" in text
    assert re.search(f"{HOST}-.* hfi1_receive_interrupt: .* OwnWords: ", own.trace())


def test_a_rebuilt_module_is_loaded_and_traced(own):
    (own.scratch / "hfi1.ko").resolve().write_bytes(
        stock_module("hfi1").replace(b"SlowPath: %d", b"NewWords: %d"))
    text = own.exec("sh", "-ec", "rmmod hfi1; modprobe hfi1;"
                    "cat /sys/module/hfi1/parameters/krcvqs;"
                    "cat /sys/class/infiniband/hfi1_0/node_desc; ip -br -4 address show ib0 up")
    assert re.fullmatch(f"1,1\\n{HOST} hfi1_0\\s+ib0 .* 10.77.0.1/16 *\\n", text.stdout)
    wait_until(lambda: "NewWords: " in own.softhfi("trace show -e hfi1_receive_interrupt").stdout)


def test_an_oops_is_reported_and_the_guest_goes_on(own):
    module = bytearray(stock_module("dummy"))
    after_ftrace_call = section_offset(module, b".init.text") + 5
    module[after_ftrace_call:after_ftrace_call + 2] = b"\x0f\x0b"  # ud2
    (own.scratch / "bad.ko").write_bytes(module)
    done = own.exec("insmod bad.ko", status=None)
    assert done.returncode != 0
    for text in done.stderr, own.log():
        assert f"the guest {HOST} had an oops" in text
        assert "invalid opcode" in text and re.search(r"RIP: .*\[dummy\]", text)
    assert own.exec("echo alive").stdout == "alive\n"


def test_a_panic_is_reported_and_ends_qemu(own):
    waiting = own.spawn("sh", "-c", "echo ready; exec sleep 900")
    waiting.wait_for("ready")
    done = own.exec("sh", "-c", "echo c >/proc/sysrq-trigger", status=2)
    for text in done.stderr, waiting.wait(2).stderr, own.exec("true", status=2).stderr:
        assert f"the guest {HOST} panicked" in text and "sysrq triggered crash" in text
    wait_until(lambda: not qemu_of(own))
    assert "Kernel panic" in own.softhfi(f"guest console {HOST}").stdout
    assert "NewWords: " in own.trace()
    wait_until(lambda: own.show("links", HOST)[0]["state"] == "Down")


def test_down_ends_a_qemu_that_was_started_again(own):
    booting = own.start("softhfi", "guest", "boot", HOST)
    wait_until(lambda: own.show("guests")[0]["state"] != "waiting")
    qemu, = qemu_of(own)
    own.down()
    assert not is_running(qemu) or not os.listdir(f"/proc/{qemu}/fd")
    booting.wait()
    assert not [path.name for path in own.dir.iterdir() if path.is_dir() or path.is_socket()]

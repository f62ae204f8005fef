# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The shim changes nothing else: descriptors, stacks, and other tools that stand in for libc."""
import errno
import json
import re
from collections import defaultdict

import pytest

from harness import BUILD, ROOT, run
from pairs import run_pair

ADAPTER = "/sys/class/infiniband/hfi1_0"
SHIM = BUILD / "libsofthfi-preload.so"


@pytest.mark.parametrize("device", [
    "/dev/infiniband/umad0", "/dev/infiniband/uverbs0", "/dev/infiniband/rdma_cm", "/dev/hfi1_0",
    "/sys/kernel/tracing/trace_marker"])
def test_the_next_file_with_a_closed_devices_number_is_ordinary(fabric, device):
    assert len(fabric.exec("descriptorways", "close", device).stdout.split()) == 11


def test_a_descriptor_works_after_it_has_crossed_a_socket(fabric):
    assert fabric.exec("descriptorways pass").stdout.split() == ["passed"] * 3


def test_paths_by_syscall_scandir_nftw_spawn_and_statfs(fabric):
    assert fabric.exec("pathways").stdout.startswith("/sys/devices/platform/softhfi/")


def test_the_calls_that_differ_between_versions_of_libc(fabric):
    """tests/old-glibc runs the same program on older ones."""
    assert fabric.exec("plainways").stdout.startswith("glibc 2.")


NODE_SCRIPT = """
const fs = require("fs"), adapter = process.argv[1], umad = "/dev/infiniband/umad0";
(async () => {
    const fd = fs.openSync(umad, "r+"), opened = fs.fstatSync(fd).isCharacterDevice();
    fs.closeSync(fd);
    const next = fs.openSync("next", "w");
    fs.writeSync(next, "precious");
    console.log(JSON.stringify({
        opened, reused: next == fd, next: fs.readFileSync("next", "utf8"),
        named: (await fs.promises.stat(umad)).isCharacterDevice(),
        listed: fs.readdirSync("/sys/class").includes("infiniband"),
        typed: fs.readdirSync("/dev/infiniband", {withFileTypes: true})
            .every(entry => entry.isCharacterDevice()),
        real: fs.realpathSync(adapter) == fs.realpathSync.native(adapter),
        text: await fs.promises.readFile(adapter + "/node_desc", "utf8"),
    }));
})();
"""


def test_node(fabric):
    seen = json.loads(fabric.exec("node", "-e", NODE_SCRIPT, ADAPTER, host="host1").stdout)
    assert (seen.pop("text"), seen.pop("next")) == ("host1 hfi1_0\n", "precious")
    assert all(seen.values()), seen


def test_libuv_is_kept_from_io_uring_for_files(fabric):
    """Its versions 1.45 to 1.48 would open, stat and close there, where no wrapper sees it."""
    assert fabric.exec("printenv UV_USE_IO_URING").stdout == "0\n"


@pytest.mark.parametrize("stack", ["signal", "thread"])
def test_calls_fit_a_small_stack(new_fabric, stack):
    used = dict(map(str.split, new_fabric().exec("smallstack", stack).stdout.splitlines()))
    # The kernel's own frame takes up to 3.5 KiB of a signal stack.
    assert len(used) == 15 and max(map(int, used.values())) < 4096, used


def test_proc_mounts_is_still_a_link(fabric):
    script = "stat -c %F /proc/mounts; readlink /proc/mounts; stat -L -c %a /proc/mounts"
    assert fabric.shell(script) == run("bash", "-c", script).stdout
    assert "tracefs /sys/kernel/tracing tracefs" in fabric.exec("cat /proc/mounts").stdout


def test_valgrind_has_nothing_to_say(fabric):
    valgrind = "valgrind -q --error-exitcode=9 "
    assert "host0" in fabric.exec(valgrind + "smpquery -D nodedesc 0").stdout
    assert run_pair(fabric, valgrind + "ibv_rc_pingpong -c -n 20").count("20 iters in") == 2


def test_fakeroot_inside(fabric):
    script = f"mkdir -p a/b; chown 7 a/b; stat -c %u a/b; cat {ADAPTER}/node_desc; ibv_devices"
    owner, description, *devices = fabric.exec("fakeroot", "sh", "-ec", script).stdout.splitlines()
    assert (owner, description) == ("7", "host0 hfi1_0") and "hfi1_0" in devices[-1]


def test_fakeroot_outside(fabric):
    query = "smpquery -D nodedesc 0"
    assert "host1" in fabric.run(f"fakeroot softhfi exec -n host1 -- {query}").stdout
    assert "host0" in fabric.run(f"fakeroot softhfi run -- {query}").stdout


def test_every_function_with_two_versions_in_libc_is_bound_to_the_default():
    """This machine's dlsym() may choose well by itself, so the shim's list is compared instead."""
    libc = re.search(r"libc\.so\.6 => (\S+)", run("ldd", SHIM).stdout)[1]
    addresses, defaults = defaultdict(set), {}
    for address, name, marks, version in re.findall(r"^(\w+) [TWi] (\w+)(@+)(\S+)$",
                                                    run("nm -D " + libc).stdout, re.MULTILINE):
        addresses[name].add(address)
        if marks == "@@":
            defaults[name] = version
    sources = "".join(path.read_text() for path in (ROOT / "emu/shim").rglob("*.[ch]"))
    called = set(re.findall(r"REAL\((\w+)\)", sources))
    called |= set(re.findall(r" T (\w+)", run("nm", "-D", SHIM).stdout))
    listed = dict(re.findall(r'\{ "(\w+)", "(GLIBC_[\d.]+)" \}', sources))
    needed = {name: defaults[name] for name in called if len(addresses[name]) > 1}
    assert needed and needed.items() <= listed.items()


def test_a_bad_pointer_is_the_kernels_to_refuse(fabric):
    assert fabric.exec("/usr/bin/python3", "-c", """
import ctypes, errno, os, socket
libc, bad = ctypes.CDLL(None, use_errno=True), ctypes.c_void_p(8)
s, file, pipe = socket.socket(type=socket.SOCK_DGRAM), os.memfd_create("file"), os.pipe()[1]
SYS_ioctl, SYS_connect, SYS_copy_file_range, SIOCGIFFLAGS = 16, 42, 326, 0x8913
for call, *arguments in [
        (libc.sendfile, pipe, file, bad, 1), (libc.splice, file, bad, pipe, None, 1, 0),
        (libc.syscall, SYS_copy_file_range, file, bad, file, None, 1, ctypes.c_long(0)),
        (libc.setsockopt, s.fileno(), socket.SOL_IP, socket.IP_ADD_MEMBERSHIP, bad, 12),
        (libc.setsockopt, s.fileno(), socket.SOL_SOCKET, socket.SO_BINDTODEVICE, bad, 4),
        (libc.ioctl, s.fileno(), SIOCGIFFLAGS, bad),
        (libc.syscall, SYS_connect, s.fileno(), bad, 16),
        (libc.syscall, SYS_ioctl, s.fileno(), SIOCGIFFLAGS, bad)]:
    print(call(*arguments), errno.errorcode[ctypes.get_errno()])
""").stdout == "-1 EFAULT\n" * 8


def test_a_program_that_holds_no_file_of_ours_pays_nothing_for_its_reads(fabric):
    (fabric.scratch / "text").write_text("line\n" * 100000)
    calls = fabric.exec("strace -e trace=read,lseek sed -n $p text").stderr
    assert calls.count("read(") > 100 and calls.count("lseek(") < 10


def test_valgrind_survives_a_program_with_no_descriptor_free(fabric):
    assert fabric.exec("valgrind", "-q", "--tool=none", "/usr/bin/python3", "-Sc", """
import contextlib, os, resource, socket
stream = socket.socket()
resource.setrlimit(resource.RLIMIT_NOFILE, (32, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
with contextlib.suppress(OSError):
    while True:
        os.dup(0)
print(stream.connect_ex(("127.77.0.99", 9)))
eval("(" * 190 + ")" * 190)  # the stack must still grow
""").stdout == f"{errno.EHOSTUNREACH}\n"

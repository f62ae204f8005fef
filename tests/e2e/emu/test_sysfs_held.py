# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""sysfs files that a monitor keeps open, and files that a full disk kept from being written."""
import os

import pytest

from harness import run, wait_until

PORT = "/sys/class/infiniband/hfi1_0/ports/1"
PRELUDE = f"""
import ctypes, os
libc = ctypes.CDLL(None)
libc.fdopen.restype = ctypes.c_void_p
SYS_read, SYS_lseek, SYS_pread64 = 0, 8, 17
scratch = os.getcwd()
os.chdir("{PORT}")

def by_stream(fd, streams={{}}):
    if fd not in streams:
        streams[fd] = ctypes.c_void_p(libc.fdopen(fd, b"r"))
    text = ctypes.create_string_buffer(64)
    libc.fread(text, 1, 63, streams[fd])
    libc.rewind(streams[fd])
    return text.value

def into_buffer(call):
    text = ctypes.create_string_buffer(64)
    call(text)
    return text.value

def into(ends, call):
    call(ends[1])
    return os.read(ends[0], 64)

def into_file(call):
    file = os.open(scratch, os.O_TMPFILE | os.O_RDWR)
    call(file)
    return os.pread(file, 64, 0)

def rewound(fd, text):
    libc.syscall(SYS_lseek, fd, 0, os.SEEK_SET)
    return text
"""


def python(fabric, script):
    return fabric.exec("/usr/bin/python3", "-c", PRELUDE + script).stdout.splitlines()


@pytest.mark.parametrize("read", [
    "os.pread(fd, 64, 0)",
    "(os.lseek(fd, 0, 0), os.read(fd, 1) + os.read(fd, 64))[1]",
    "(os.read(fd, 64), os.lseek(fd, 0, 0))[0]",
    "rewound(fd, os.read(fd, 1) + os.read(fd, 64))",
    "rewound(fd, into_buffer(lambda text: os.readv(fd, [text])))",
    "rewound(fd, into_buffer(lambda text: libc.syscall(SYS_read, fd, text, 63)))",
    "into_buffer(lambda text: libc.syscall(SYS_pread64, fd, text, 63, ctypes.c_long(0)))",
    "into(os.pipe(), lambda pipe: os.sendfile(pipe, fd, 0, 64))",
    "into(os.pipe(), lambda pipe: os.splice(fd, pipe, 64, 0))",
    "into_file(lambda file: os.copy_file_range(fd, file, 64, 0))",
    "by_stream(fd)"])
def test_a_held_file_gives_the_present_value(new_fabric, read):
    assert python(new_fabric(), f"""
held = [os.dup(os.open(name, os.O_RDONLY)) for name in ("state", "counters/link_downed")]
for change in "down", "up", "down", "up":
    print(*({read}.decode().strip() for fd in held))
    os.system(f"softhfi link {{change}} host0")
print(os.get_inheritable(held[0]))
""") == ["4: ACTIVE 0", "1: DOWN 1", "4: ACTIVE 1", "1: DOWN 2", "False"]


def test_a_value_that_was_begun_is_finished(new_fabric):
    assert python(new_fabric(), """
fd = os.open("state", os.O_RDONLY)
start = os.read(fd, 3)
os.system("softhfi link down host0")
print(os.pread(fd, 64, 3), start + os.read(fd, 64), os.pread(fd, 64, 0))
""") == [r"b'ACTIVE\n' b'4: ACTIVE\n' b'1: DOWN\n'"]


def test_with_no_descriptor_free_a_changed_counter_fails_rather_than_lies(new_fabric):
    assert python(new_fabric(), """
import resource
same, changed = (os.open(f"counters/{name}", os.O_RDONLY)
                 for name in ("symbol_error", "link_downed"))
os.system("softhfi link down host0")
resource.setrlimit(resource.RLIMIT_NOFILE, (changed + 1,) * 2)
try:
    print(os.pread(changed, 64, 0))
except OSError as error:
    print(error.strerror, os.pread(same, 64, 0))
""") == [r"Too many open files b'0\n'"]


def test_an_inherited_file_and_a_removed_device(new_fabric):
    assert new_fabric().shell(f"""
        exec 3<{PORT}/state 4<{PORT}/state 5<{PORT}/state 6<{PORT}/state 7<{PORT}/state
        softhfi link down host0
        head -c1 <&3
        cat <&5 >copy; cat copy
        sed 's/.*: //' <&6
        softhfi set host0 present no
        {{ head -1 <&4 2>&1 || true; }} | grep -o 'No such device'
        {{ sed p <&7 2>&1 || true; }} | grep -o 'No such device'
        """) == "11: DOWN\nDOWN\nNo such device\nNo such device\n"


def test_programs_share_the_offset_of_a_file_that_they_inherit(new_fabric):
    lines = new_fabric(network=True).shell(f"""
        for turn in 1 2 3 4 5; do sed -u 1q; done </proc/net/dev | cut -c1-6
        exec 3<{PORT}/counters/link_downed 4<{PORT}/counters/link_downed
        {{ sed -u 1q; cat; }} <&3
        softhfi link down host0
        {{ sed -u 1q; cat; }} <&4""")
    assert lines.split() == ["Inter-", "face", "lo", "ib0", "0", "1"]


def test_a_file_held_without_the_preload_library(new_fabric):
    fabric = new_fabric()
    port = fabric.softhfi("sysfs host0").stdout.strip() + PORT.removeprefix("/sys")
    with open(f"{port}/state") as state, open(f"{port}/counters/link_downed") as counter:
        for change, values in ("down", [b"1: DOWN\n", b"1\n"]), ("up", [b"4: ACTIVE\n", b"1\n"]):
            fabric.softhfi(f"link {change} host0")
            wait_until(lambda: [os.pread(file.fileno(), 64, 0)
                                for file in (state, counter)] == values, timeout=20)


def test_state_catches_up_after_a_full_disk(tmp_path):
    script = f"""mount -t tmpfs -o size=64m small {tmp_path}
        trap 'softhfi down >/dev/null' EXIT
        softhfi up >/dev/null
        state() {{ softhfi exec -- cat {PORT}/state; }}
        state
        cat /dev/zero >{tmp_path}/filler || softhfi link down host0
        state
        rm {tmp_path}/filler
        until state | grep DOWN; do sleep 0.05; done"""
    done = run("unshare", "--map-root-user", "--mount", "sh", "-ec", script, timeout=30,
               env={"SOFTHFI_DIR": str(tmp_path / "fabric")})
    assert done.stdout.splitlines() == ["4: ACTIVE", "4: ACTIVE", "1: DOWN"]

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""`up --guest` and `exec`, on the shared guests."""
import fcntl
import hashlib
import os
import pty
import random
import select
import signal
import struct
import subprocess
import termios

import pytest

from guests import GUEST, GUESTS, IMITATED, OTHER_GUEST, PORT, address_of
from harness import TIMEOUT, steady, wait_until


@pytest.mark.parametrize("host", GUESTS)
def test_up_leaves_the_driver_loaded_and_the_port_active(guests, host):
    text = guests.sh(f"hostname; cat {PORT}/state {PORT}/lid; ip -br -4 a show ib0; lsmod", host)
    name, state, lid, ib0, *modules = text.splitlines()
    assert (name, state, int(lid, 0)) == (host, "4: ACTIVE", guests.lid(host))
    assert f" {address_of(host)}/16" in ib0
    assert {"hfi1", "ib_umad", "rdma_ucm", "ib_ipoib"} <= {line.split()[0] for line in modules}
    assert guests.status()["sm"] == "opafm"
    assert f"{host} hfi1_0" in guests.exec(f"opasmaquery -o nodedesc -l {lid}").stdout


def test_params_and_tid_rdma_reach_the_module(guests):
    script = "cd /sys/module/hfi1/parameters; cat num_user_contexts cap_mask"
    contexts, capabilities = guests.sh(script, OTHER_GUEST).split()
    tid_rdma, opfn = 1 << 5, 1 << 16
    assert contexts == "4"
    assert int(capabilities, 0) & (tid_rdma | opfn) == tid_rdma | opfn


def test_arguments_and_environment_arrive_whole(guests):
    words = ["", "two words", "$HOME 'a\"", "line\nbreak", "é", "x" * 100_000]
    script = 'printf "%s|" "$@" "$WORD" "$(id -u)" "${LD_PRELOAD-none}"'
    done = guests.exec("sh", "-c", script, "sh", *words, host=GUEST, env={"WORD": "a b"})
    assert done.stdout.split("|") == [*words, "a b", "0", "none", ""]


def test_streams_stay_apart_and_the_status_comes_back(guests):
    done = guests.exec("sh", "-c", "cat; echo bad >&2; exit 7", host=GUEST, input="in\n", status=7)
    assert (done.stdout, done.stderr) == ("in\n", "bad\n")
    assert "cannot run absent" in guests.exec("absent", host=GUEST, status=127).stderr
    guests.exec("/etc/passwd", host=GUEST, status=126)
    guests.exec("sh", "-c", "kill -USR1 $$", host=GUEST, status=-signal.SIGUSR1)


def test_bytes_pass_unchanged_and_a_slow_reader_holds_up_nobody(guests):
    data = random.Random(1).randbytes(3 << 20)
    (guests.scratch / "bytes").write_bytes(data)
    with open(guests.scratch / "bytes", "rb") as source:
        stalled = guests.start("sh", "-c", f"softhfi exec -n {GUEST} -- cat | "
                               "{ until [ -e go ]; do sleep 0.05; done; sha256sum; }", stdin=source)
        wait_until(lambda: os.lseek(source.fileno(), 0, os.SEEK_CUR))
        assert steady(lambda: os.lseek(source.fileno(), 0, os.SEEK_CUR), 0.5) < len(data)
        assert guests.sh("echo served") == "served\n"
        (guests.scratch / "go").touch()
        assert stalled.wait().stdout.split()[0] == hashlib.sha256(data).hexdigest()


def test_many_commands_run_at_once(guests):
    running = [guests.spawn("sh", "-c", f"echo {n}; cat", host=GUEST, stdin=subprocess.PIPE)
               for n in range(12)]
    for n, process in enumerate(running):
        process.wait_for(f"^{n}$")
    for n, process in enumerate(running):
        process.popen.stdin.close()
        assert process.wait().stdout == f"{n}\n"


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "USR2"])
def test_signals_are_passed_on(guests, name):
    script = f"trap 'echo got; exit 3' {name}; echo ready; while :; do sleep 0.2; done"
    process = guests.spawn("sh", "-c", script, host=GUEST)
    process.wait_for("ready")
    process.kill(signal.Signals[f"SIG{name}"])
    assert process.wait(3).stdout == "ready\ngot\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_command_and_its_children_end_with_their_client(guests, number):
    process = guests.spawn("sh", "-c", "sleep 900 & echo $!; wait", host=GUEST)
    child = process.wait_for(r"^\d+$")[0]
    process.kill(number)
    process.wait(-number)
    wait_until(lambda: guests.sh(f"test -d /proc/{child} || echo gone"))


def test_a_background_job_outlives_the_command(guests):
    guests.sh("(until [ -e wake ]; do sleep 0.2; done; echo unheard; touch woken) &")
    (guests.scratch / "wake").touch()
    wait_until((guests.scratch / "woken").exists)


def test_a_closed_pipe_ends_the_command(guests):
    assert guests.run("sh", "-c", f"softhfi exec -n {GUEST} -- yes | head -n 1").stdout == "y\n"


def test_a_terminal_is_passed_on(guests):
    master, slave = pty.openpty()
    modes, seen = termios.tcgetattr(slave), bytearray()

    def resize(rows, columns):
        fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def expect(text):
        while text not in seen:
            assert select.select([master], [], [], TIMEOUT)[0], seen
            seen.extend(os.read(master, 4096))

    resize(31, 97)
    script = ("trap 'stty size' WINCH; trap 'echo interrupted; exit 5' INT; test -t 2 && stty size;"
              "read line; echo \"<$line>\"; while :; do sleep 0.2; done")
    with subprocess.Popen(["setsid", "--ctty", "softhfi", "exec", "-n", GUEST, "--", "sh", "-c",
                           script], stdin=slave, stdout=slave, stderr=slave,
                          env={**os.environ, **guests.env}) as process:
        try:
            expect(b"31 97\r\n")
            os.write(master, b"abx\x7fc\r")
            expect(b"<abc>\r\n")
            resize(40, 120)
            expect(b"40 120\r\n")
            os.write(master, b"\x03")
            expect(b"interrupted")
            assert process.wait(TIMEOUT) == 5
        finally:
            process.kill()
    assert seen.count(b"abx") == 1 and termios.tcgetattr(slave) == modes
    os.close(master)
    os.close(slave)
    assert guests.sh("test -t 0 || test -t 1 || echo none") == "none\n"


def test_only_the_working_directory_can_be_written(guests):
    folder = guests.scratch / "a, folder"
    folder.mkdir()
    for text in "first", "second, longer":
        (folder / "in").write_text(text)
        done = guests.exec("sh", "-c", "pwd; cat in >out", host=GUEST, cwd=folder)
        assert (done.stdout, (folder / "out").read_text()) == (f"{folder}\n", text)
    # QEMU refuses, whatever the guest's root does to its mounts.
    programs = guests.run("sh", "-c", "dirname $(command -v softhfi)").stdout.strip()
    text = guests.sh("export LIBMOUNT_FORCE_MOUNT2=always;"  # 9p refuses the newer calls' remount
                     f"mount -o remount,rw {programs}; touch {programs}/new 2>&1 || true;"
                     f"mount -o remount,ro {programs}")
    assert "Read-only file system" in text
    (guests.scratch.parent / "private").write_text("")
    assert guests.sh(f"test -e {guests.scratch.parent}/private || echo hidden") == "hidden\n"


def test_the_only_network_is_the_fabric(guests):
    assert {name for name in guests.sh("ls /sys/class/net").split() if "ib" not in name} == {"lo"}


def test_the_console_is_kept_and_escaped(guests):
    guests.sh(r"printf 'plain \033[2J words\n' >/dev/console")
    wait_until(lambda: r"plain \x1b[2J words" in guests.softhfi(f"guest console {GUEST}").stdout)


def test_what_needs_a_guest_or_cannot_have_one_says_so(guests):
    assert "is no guest" in guests.softhfi(f"guest console {IMITATED}", status=2).stderr
    assert "running already" in guests.softhfi(f"guest boot {GUEST}", status=2).stderr
    assert "is a guest" in guests.softhfi(f"manager opafm -n {GUEST}", status=2).stderr

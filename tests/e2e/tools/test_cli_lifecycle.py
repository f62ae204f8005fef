# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""up, down, exec and run: directories, statuses, signals, and what is left behind."""
import json
import os
import pty
import re
import shutil
import signal
from pathlib import Path

import pytest

from harness import BUILD, is_running, run, softhfi, start, state_of, steady, wait_until

QUERY = ["smpquery", "-D", "nodedesc", "0,1,47,1"]


def in_dir(path):
    return {"env": {"SOFTHFI_DIR": str(path)}}


@pytest.mark.parametrize("command", ["exec -- true", "down", "show nodes", "link down sw0/1"])
def test_without_a_fabric_commands_say_how_to_start_one(tmp_path, command):
    failed = softhfi(command, status=2, **in_dir(tmp_path / "none"))
    assert f"no fabric is running in {tmp_path}/none; start one with 'softhfi up'" in failed.stderr


def test_up_reports_and_down_leaves_only_the_lock_and_log(new_fabric, loop):
    fabric = new_fabric(loop=loop)
    assert fabric.started.stdout == "4 hosts, 2 switches, 6 links (6 active); manager: static\n"
    assert fabric.dir.stat().st_mode & 0o777 == 0o700
    assert "host2 hfi1_0" in fabric.exec(*QUERY).stdout
    fabric.down()
    assert sorted(os.listdir(fabric.dir)) == ["lock", "log"]


def test_up_lets_go_of_its_callers_pipes(new_fabric):
    fabric = new_fabric()
    fabric.down()
    assert "2 hosts" in fabric.run("sh", "-c", "softhfi up -t pair 2>&1 7>&1 | cat").stdout
    fabric.softhfi("down")


@pytest.mark.parametrize("closed", ["<&- 2>&-", "<&- >&-", ">&- 2>&-", "<&- >&- 2>&-"])
def test_closed_standard_streams(tmp_path, closed):
    script = f"""softhfi up {closed}; trap 'softhfi down' EXIT; softhfi status
        softhfi run -- sh -c 'ibstat >stat; test ! -e /proc/$$/fd/0 -o ! -e /proc/$$/fd/1' {closed}
        cat stat"""
    text = run("sh", "-ec", script, cwd=tmp_path, **in_dir(tmp_path / "fabric")).stdout
    assert str(tmp_path) in text and "State: Active" in text


@pytest.mark.parametrize("command", ["softhfi up", "softhfid"])
def test_a_start_that_waits_on_a_pipe_ends_on_sigterm(tmp_path, command):
    os.mkfifo(tmp_path / "pipe")
    with start(f"{command} -t pipe", cwd=tmp_path, **in_dir(tmp_path / "fabric")) as up:
        def waiting():
            children = Path(f"/proc/{up.pid}/task/{up.pid}/children").read_text().split()
            pid = int(children[0]) if children else up.pid
            started = len(os.listdir(f"/proc/{pid}/task")) > 1
            return started and steady(lambda: state_of(pid)) == "S" and pid

        daemon = wait_until(waiting, "the daemon to open the pipe", 30)
        os.kill(up.pid, signal.SIGTERM)
        assert not up.wait(128 + signal.SIGTERM).stderr  # it did not have to be killed
    assert not is_running(daemon)


def test_sigterm_ends_the_start_of_a_large_fabric_and_leaves_nothing(tmp_path):
    with start("softhfid -t fattree:8000", **in_dir(tmp_path)) as daemon:
        wait_until((tmp_path / "trace/fabric").exists)
        daemon.kill(signal.SIGTERM)
        assert daemon.wait(None).returncode in (0, 128 + signal.SIGTERM)
    assert os.listdir(tmp_path) == ["lock"]


def test_a_topology_from_a_pipe():
    script = """softhfi run -t <(softhfi topo convert star:3) -- ibhosts | wc -l
        softhfi topo convert star:5 | softhfi run -t /dev/stdin -- ibhosts | wc -l"""
    assert run("bash", "-c", script).stdout == "3\n5\n"


def test_a_second_up_leaves_the_first_alone(fabric):
    assert "already running" in fabric.softhfi("up -t pair", status=2).stderr
    assert fabric.status()["pid"] == fabric.pid
    assert "host2 hfi1_0" in fabric.exec(*QUERY).stdout


def test_the_user_service_starts_again_after_it_was_stopped(tmp_path):
    """Does with the unit what systemd does, which would itself need a cgroup of its own."""
    text = (BUILD / "tools/core/softhfi.service").read_text().replace("%t", str(tmp_path))
    unit = dict(line.split("=", 1) for line in text.splitlines() if re.match(r"\w+=", line))
    env = dict([unit["Environment"].split("=")], SOFTHFI_OPTIONS="-t pair")
    pid_file = Path(unit["PIDFile"])
    for _ in range(2):
        run("sh", "-c", unit["ExecStart"].rpartition("/")[2], env=env)
        try:
            run(unit["ExecStartPost"])
            pid = int(pid_file.read_text())
            assert json.loads(softhfi("status -j", env=env).stdout)["pid"] == pid
            os.kill(pid, signal.SIGTERM)
            wait_until(lambda: not is_running(pid))
        finally:
            softhfi("down", env=env, status=None)
        pid_file.unlink()


def test_a_stale_directory_is_recovered(new_fabric):
    fabric = new_fabric()
    fabric.exec("ibstat")
    fabric.kill()
    assert "no fabric is running" in fabric.exec("true", status=2).stderr
    fabric.up("-t pair")
    assert "host1 hfi1_0" in fabric.exec("smpquery -D nodedesc 0,1").stdout


def test_down_ends_a_stopped_daemon(new_fabric):
    fabric = new_fabric()
    os.kill(fabric.pid, signal.SIGSTOP)
    fabric.down()
    assert "stopping" in fabric.log()


def test_up_reports_planes(new_fabric):
    assert "2 planes" in new_fabric("-t star:2,planes=2").started.stderr


def test_default_directories(tmp_path):
    script = ["sh", "-c", "softhfi up >/dev/null; softhfi status; softhfi down"]
    env = {"TMPDIR": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    assert f" {tmp_path}/softhfi\n" in run(*script, env=env).stdout
    env["XDG_RUNTIME_DIR"] = "/usr"  # another user's, as after su
    assert f" {tmp_path}/softhfi-{os.getuid()}\n" in run(*script, env=env).stdout


def test_a_relative_linked_and_very_long_directory(tmp_path):
    (tmp_path / ("d" * 150)).mkdir()
    (tmp_path / "link").symlink_to("d" * 150)
    script = """softhfi up; trap 'softhfi down' EXIT
        softhfi exec -- sh -ec 'cd /sys/class/infiniband; /bin/pwd -P; smpquery -D nodedesc 0,1'"""
    text = run("sh", "-ec", script, cwd=tmp_path, **in_dir("link/a fabric/")).stdout
    assert "\n/sys/class/infiniband\n" in text and text.endswith("sw0\n")


@pytest.mark.parametrize("command", ["up", "exec -- true", "down"])
def test_another_users_directory_is_refused(tmp_path, command):
    (tmp_path / "planted").symlink_to("/usr/share")
    for path in ("/usr/share", tmp_path / "planted"):
        assert "belongs to another user" in softhfi(command, status=2, **in_dir(path)).stderr


def test_a_directory_with_the_users_own_files_is_not_harmed(tmp_path):
    (tmp_path / "hosts").write_text("mine")
    tmp_path.chmod(0o777)
    assert "open to other users (mode 777" in softhfi("up", status=2, **in_dir(tmp_path)).stderr
    tmp_path.chmod(0o700)
    assert "it holds 'hosts'" in softhfi("up", status=2, **in_dir(tmp_path)).stderr
    assert os.listdir(tmp_path) == ["hosts"]


@pytest.mark.parametrize("limit", ["size=64k", "nr_inodes=60"])
def test_a_full_disk_is_named_and_recovered_from(tmp_path, limit):
    script = f"""mount -t tmpfs -o {limit} small {tmp_path}
        trap 'softhfi down' EXIT
        if softhfi up && softhfi exec -- ibstat hfi1_0 1; then exit 1; fi
        mount --options-source=disable -t tmpfs -o remount,size=64m,nr_inodes=9999 small {tmp_path}
        softhfi status >/dev/null || softhfi up
        softhfi exec -- ibstat"""
    done = run("unshare", "--map-root-user", "--mount", "sh", "-ec", script,
               **in_dir(tmp_path / "fabric"))
    assert "No space left on device" in done.stderr
    assert "State: Active" in done.stdout


def test_too_few_descriptors_are_named(tmp_path):
    # A sanitized daemon would need another descriptor to look for leaks.
    failed = run("sh", "-c", "ulimit -n 7; exec softhfi run -- true", status=2,
                 env={"TMPDIR": str(tmp_path), "ASAN_OPTIONS": "detect_leaks=0"})
    assert "Too many open files" in failed.stderr
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("name", ["host3", "host3 hfi1_0", "0x0011750101000004"])
def test_exec_names_a_host_in_three_ways(fabric, name):
    assert fabric.shell("cat /sys/class/infiniband/*/node_desc", host=name) == "host3 hfi1_0\n"


def test_exec_is_replaced_by_the_program(fabric):
    process = fabric.spawn("sh", "-c", "echo $$; exit 9").wait(9)
    assert int(process.stdout) == process.pid


def test_exec_errors(fabric):
    assert "host9" in fabric.exec("true", host="host9", status=1).stderr
    assert "switch" in fabric.exec("true", host="sw0", status=1).stderr
    assert "cannot run nonesuch" in fabric.exec("nonesuch", status=127).stderr
    assert "Permission denied" in fabric.exec("/etc/passwd", status=126).stderr
    assert "mpirun" in fabric.softhfi("exec --by-rank -- true", status=1).stderr
    assert "give one" in fabric.softhfi("exec --by-rank -n host0 -- true", status=1).stderr


def test_exec_nests_keeps_other_preloads_and_finds_tools(fabric):
    done = fabric.run(BUILD / "softhfi", "exec", "sh", "-c",
                      "softhfi exec -n host1 ibstat -p; softhfi exec printenv LD_PRELOAD",
                      env={"LD_PRELOAD": "libm.so.6", "PATH": "/usr/bin"})
    assert done.stdout.split() == ["0x0011750101000002", f"libm.so.6:{BUILD}/libsofthfi-preload.so"]


@pytest.mark.parametrize("variable, rank, block, host", [
    ("OMPI_COMM_WORLD_RANK", 2, 1, 2), ("SLURM_PROCID", 5, 1, 1), ("PMI_RANK", 5, 2, 2),
    ("PMIX_RANK", 9, 2, 0)])
def test_by_rank(fabric, variable, rank, block, host):
    done = fabric.softhfi(f"exec --by-rank --ranks-per-host {block} --hostname -- hostname",
                          env={variable: str(rank)})
    assert done.stdout == f"host{host}\n"


@pytest.mark.parametrize("program, warning", [
    ("ldconfig", "is statically linked"), ("su", "is setuid"),
    ("prometheus-node-exporter", "is a Go program"), ("ls", None), ("ld.so", None)])
def test_exec_warns_where_the_shim_cannot_reach(fabric, program, warning):
    stderr = fabric.exec(program, "--version").stderr
    assert warning in stderr if warning else not stderr
    assert ("programs that it starts see" in stderr) == (warning not in (None, "is setuid"))


def test_a_copy_in_a_folder_with_a_space(tmp_path):
    folder = tmp_path / "my tools"
    folder.mkdir()
    for name in ("softhfi", "softhfid", "libsofthfi-preload.so"):
        shutil.copy(BUILD / name, folder)
    assert "host2 hfi1_0" in run(folder / "softhfi", "run", "--", *QUERY).stdout
    (folder / "softhfid").unlink()
    assert "reinstall" in run(folder / "softhfi", "run", "true", status=2).stderr
    assert "not found" in run(folder / "softhfi", "doctor", status=2).stdout


def test_run_passes_streams_and_status_and_adds_nothing(tmp_path):
    done = softhfi("run", "--", "sh", "-c", "cat; echo error >&2; exit 7", input="input\n",
                   status=7, env={"TMPDIR": str(tmp_path)})
    assert (done.stdout, done.stderr, os.listdir(tmp_path)) == ("input\n", "error\n", [])
    softhfi("run", "sh", "-c", "kill -USR1 $$", status=128 + signal.SIGUSR1)


def test_run_is_private_and_commands_nest_in_it(fabric):
    inner = fabric.softhfi("run", "-t", "pair", "sh", "-c", "softhfi show nodes | wc -l")
    assert inner.stdout == "3\n"
    assert len(fabric.show("nodes")) == 6


def test_a_bad_topology_leaves_nothing(tmp_path):
    failed = softhfi("run -t missing.topo -- true", status=1, env={"TMPDIR": str(tmp_path)})
    assert "missing.topo" in failed.stderr and not os.listdir(tmp_path)


def test_run_fails_if_its_daemon_dies():
    failed = softhfi("run", "sh", "-c", "kill -KILL $(cat $SOFTHFI_DIR/lock)", status=2)
    assert "the daemon failed" in failed.stderr and "softhfid" in failed.stderr


# Makes a segment as PSM2 does, and prints its name and the processes that must end.
LITTER = """
import ctypes, os, subprocess, time
fd = ctypes.CDLL(None).shm_open(b"/psm2_shm.test", os.O_CREAT | os.O_RDWR, 0o600)
stray = subprocess.Popen(["sleep", "300"], start_new_session=True)
daemon = open(os.environ["SOFTHFI_DIR"] + "/lock").read().strip()
print("ready", os.readlink(f"/proc/self/fd/{fd}"), daemon, os.getpid(), stray.pid, flush=True)
time.sleep(300)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_interrupting_run_leaves_nothing(tmp_path, number):
    with start("env", "--default-signal", "softhfi", "run", "python3", "-c", LITTER,
               env={"TMPDIR": str(tmp_path)}) as process:
        segment, *pids = process.wait_for("^ready (.*)\n")[1].split()
        assert Path(segment).exists()
        os.kill(process.pid, number)
        if number == signal.SIGKILL:
            os.kill(int(pids.pop()), signal.SIGKILL)  # nobody is left to end the stray
            wait_until(lambda: not any(is_running(int(pid)) for pid in pids))
        else:
            process.wait(128 + number)
    assert not any(is_running(int(pid)) for pid in pids)
    assert not Path(segment).exists() and not os.listdir(tmp_path)


def test_run_under_nohup_outlasts_a_hangup():
    script = "kill -HUP $PPID; grep SigBlk /proc/$PPID/status"
    blocked = run("nohup", "softhfi", "run", "sh", "-c", script).stdout.split()[1]
    assert not int(blocked, 16) & 1 << signal.SIGHUP - 1


def test_a_program_that_ignores_the_signal_is_killed():
    script = "trap '' TERM; kill $PPID; sleep 300"
    softhfi("run", "sh", "-c", script, status=128 + signal.SIGKILL)


def test_a_fabric_outlasts_its_terminal(tmp_path):
    keyboard, terminal = pty.openpty()
    with start("setsid", "--ctty", "--wait", "sh", "-c", "softhfi up; exec sleep 300",
               stdin=terminal, **in_dir(tmp_path)) as shell:
        shell.wait_for("4 hosts")
        os.close(keyboard)
        shell.wait(None)
    os.close(terminal)
    assert "host2" in softhfi("exec", *QUERY, **in_dir(tmp_path)).stdout
    softhfi("down", **in_dir(tmp_path))


def test_control_c_at_a_terminal(tmp_path):
    keyboard, terminal = pty.openpty()
    with start("env", "--default-signal", "setsid", "--ctty", "--wait", "softhfi", "run", "sh",
               "-c", "echo ready; exec sleep 300", stdin=terminal,
               env={"TMPDIR": str(tmp_path)}) as process:
        process.wait_for("ready")
        os.write(keyboard, b"\x03")
        assert process.wait(None).returncode != 0
    os.close(keyboard)
    os.close(terminal)
    assert not os.listdir(tmp_path)

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The fabric directory: a user's files in it, its name, and its removal."""
import os
import shutil
import signal
import socket

import pytest

from harness import is_running, softhfi, wait_until


@pytest.fixture
def there(tmp_path):
    """Runs softhfi with tmp_path/fabric as its directory."""
    def command(*words, **options):
        return softhfi(*words, env={"SOFTHFI_DIR": str(tmp_path / "fabric")}, **options)

    (tmp_path / "fabric").mkdir(0o700)
    yield command
    command("down", status=None)


@pytest.mark.parametrize("used", [False, True], ids=["fresh", "used"])
@pytest.mark.parametrize("name", ["lock", "log", "syslog", "opensm.log", "control", "devices",
                                  "preload.so", "hosts", "hosts/0/notes", "trace/fabric/old.dat"])
def test_a_users_file_in_the_way_is_named_and_kept(there, tmp_path, name, used):
    if used:
        there("up --sm opensm" if name in ("syslog", "opensm.log") else "up")
        there("down")
    file = tmp_path / "fabric" / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("mine\n")
    assert f"it holds '{name.split('/')[0]}'" in there("up --sm opensm", status=2).stderr
    assert file.read_text() == "mine\n"


def test_a_setgid_directory_is_cleaned_and_used_again(there, tmp_path):
    folder = tmp_path / "fabric"
    (folder / "notes").write_text("mine\n")
    folder.chmod(0o2700)
    for _ in range(2):
        there("up")
        there("down")
        assert sorted(os.listdir(folder)) == ["lock", "log", "notes"]


def test_files_that_only_look_like_ours_are_kept(there, tmp_path, monkeypatch):
    folder = tmp_path / "fabric"
    for name, text in ("lock", "1234\n"), ("lock", ""), ("log", ""):
        (folder / name).touch(0o600)
        (folder / name).write_text(text)
        assert f"it holds '{name}'" in there("up", status=2).stderr
        assert (folder / name).read_text() == text
        (folder / name).unlink()
    with socket.socket(socket.AF_UNIX) as listener:
        monkeypatch.chdir(folder)  # its whole path may not fit in an address
        listener.bind("control")
        assert "it holds 'control'" in there("up", status=2).stderr
    assert os.listdir(folder) == ["control"]


def test_files_added_while_a_fabric_runs_outlast_it_and_the_next(there, tmp_path):
    files = [tmp_path / "fabric" / name for name in (
        "notes", "tracing", "opafm.log", "opensm.3.log", "trace/old.dat", "hosts/list", "hosts/3")]
    there("up")
    for file in files:
        file.write_text("mine")
    assert "it holds 'opafm.log'" in there("manager opafm", status=2).stderr
    there("down")
    there("up")
    assert "host1" in there("exec -n host1 -- smpquery -D nodedesc 0").stdout
    assert "host1" in there("trace show").stdout
    there("down")
    assert [file.read_text() for file in files] == ["mine"] * len(files)
    assert os.listdir(tmp_path / "fabric/trace") == ["old.dat"]


def test_our_own_leavings_are_no_obstacle(there, tmp_path):
    for arguments in "-p 1", "-F accum.conf", "-p 1":
        (tmp_path / "accum.conf").write_text("accum_log_file FALSE\n")
        there("up", "--sm", "opensm", f"--sm-args={arguments}", cwd=tmp_path)
        there("down")
    for name in "lock", "log", "syslog":
        (tmp_path / "fabric" / name).chmod(0o600)
    there("up")
    there("down")
    (tmp_path / "fabric/log").unlink()
    there("up")


@pytest.mark.parametrize("removal", ["whole", "content", "lock", "renamed"])
def test_a_daemon_ends_with_its_directory_and_spares_the_next(new_fabric, removal):
    fabric = new_fabric()
    old, fabric.pid = fabric.pid, 0
    moved = fabric.dir.with_name("moved")
    os.kill(old, signal.SIGSTOP)  # so that it cleans up after the next one has started
    try:
        if removal == "whole":
            shutil.rmtree(fabric.dir)
        elif removal == "content":
            fabric.run("sh", "-c", 'rm -r "$SOFTHFI_DIR"/*')
        elif removal == "lock":
            (fabric.dir / "lock").unlink()
        else:
            fabric.dir.rename(moved)
        fabric.up("-t pair")
    finally:
        os.kill(old, signal.SIGCONT)
    if removal == "renamed":
        fabric.softhfi("status", env={"SOFTHFI_DIR": str(moved)}, status=2)
    wait_until(lambda: not is_running(old), "the first daemon to end")
    assert "host1 hfi1_0" in fabric.exec("smpquery -D nodedesc 0,1").stdout
    assert "host1" in fabric.trace()


@pytest.mark.parametrize("manager", ["opafm", "opensm"])
def test_any_name_serves_for_the_directory_and_the_configuration(new_fabric, tmp_path, manager):
    odd = os.fsdecode(b"a b:c,'d\"<e>&%s$f*[g]\\#\n\xff\xc3\xa9" + b"x" * 200)
    folder = tmp_path.joinpath(*[odd] * 5)
    folder.mkdir(0o700, parents=True)
    fabric = new_fabric("--sm", manager, directory=folder)
    assert fabric.exec("saquery", host="host3").stdout.count("NodeRecord dump") == 6
    config = shutil.copy(folder / f"hosts/0/{manager}.conf", folder / "my config")
    fabric.down()
    fabric.up("--sm", manager, "--sm-config", config)
    assert "host2" in fabric.exec("smpquery -D nodedesc 0,1,47,1").stdout
    assert len(fabric.log(f"{manager}.log").splitlines()) > 3

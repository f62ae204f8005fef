# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Fixtures, and the move of the whole suite to a place where an ordinary user can run it.

pytest starts again in a temporary copy of the checkout and the build, as `nobody` if it was root.
So no test touches the machine's console or tracefs, and a rebuild does not disturb a run.
"""
from __future__ import annotations

import contextlib
import os
import pwd
import re
import shutil
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable, Iterator

import pytest

import harness
import strays
from guests import GuestFabric
from harness import BUILD, ROOT, Fabric, Network

STAGED = "SOFTHFI_TEST_STAGED"
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--build", type=Path, default=BUILD, help="the build folder to test")
    parser.addoption("--daemon", type=Path, help="another softhfid, such as a sanitized one")
    parser.addoption("--rdma-core", type=Path, metavar="PREFIX",
                     help="another rdma-core, whose programs and libraries come first")


def link_or_copy(source: str, target: str) -> None:
    try:
        if os.stat(source).st_mode & 0o044 == 0o044:
            return os.link(source, target)
    except OSError:
        pass
    shutil.copy(source, target)
    os.chmod(target, os.stat(source).st_mode | 0o055)


def copy_tree(source: Path, target: Path, *left_out: str) -> None:
    shutil.copytree(source, target, symlinks=True, copy_function=link_or_copy,
                    ignore=shutil.ignore_patterns(*left_out))
    for folder, _, _ in os.walk(target):
        os.chmod(folder, 0o755)


def fill_stage(stage: Path, config: pytest.Config) -> None:
    build = stage / "softhfi/build"
    copy_tree(ROOT, stage / "softhfi", "build", "build-*", ".git", "*_cache", "__pycache__")
    copy_tree(config.option.build, build, "*.p", "meson-*", "ci")
    if config.option.daemon:
        (build / "softhfid").unlink()
        shutil.copy(config.option.daemon, build / "softhfid")
    if (ROOT.parent / "shared").is_dir():
        copy_tree(ROOT.parent / "shared", stage / "shared")
    (stage / "tmp").mkdir()
    (stage / "tmp").chmod(0o1777)
    stage.chmod(0o755)


def staged_environment(stage: Path, rdma_core: Path | None) -> dict[str, str]:
    build = stage / "softhfi/build"
    folders = [build, *sorted((build / "tests/e2e/clients").glob("*/")), build / "tests/bench"]
    kept = {name: value for name, value in os.environ.items()
            if re.fullmatch("TERM|COLUMNS|SOFTHFI_(LOOP|GUEST_CACHE|TEST_.*)|.*SAN_OPTIONS", name)}
    if rdma_core:
        folders += [rdma_core.resolve() / "sbin", rdma_core.resolve() / "bin"]
        kept["LD_LIBRARY_PATH"] = str(rdma_core.resolve() / "lib")
    return {**kept, STAGED: "1", "LANG": "C.UTF-8", "PYTHONDONTWRITEBYTECODE": "1",
            "HOME": f"{stage}/tmp", "TMPDIR": f"{stage}/tmp",
            "PATH": ":".join([*map(str, folders), SYSTEM_PATH])}


def ordinary_user() -> dict[str, Any]:
    nobody = pwd.getpwnam("nobody")
    return {} if os.geteuid() else {"user": nobody.pw_uid, "group": nobody.pw_gid,
                                    "extra_groups": []}


@pytest.hookimpl(tryfirst=True)  # type: ignore[misc]
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    if STAGED in os.environ or config.option.help:
        return None
    with tempfile.TemporaryDirectory(prefix="softhfi-") as name:
        stage = Path(name)
        fill_stage(stage, config)
        arguments = [word.replace(str(ROOT), f"{stage}/softhfi")
                     for word in config.invocation_params.args]
        here = Path.cwd().relative_to(ROOT) if Path.cwd().is_relative_to(ROOT) else Path()
        return strays.call([sys.executable, "-m", "pytest", *arguments],
                           cwd=stage / "softhfi" / here,
                           env=staged_environment(stage, config.option.rdma_core),
                           **ordinary_user())


def pytest_configure(config: pytest.Config) -> None:
    if STAGED not in os.environ and not config.option.help:
        raise pytest.UsageError("name the folder or a file in it: pytest tests/e2e")


def boots_guests(test: str) -> bool:
    return test.partition("::")[0].rpartition("/")[2].startswith("test_guest")


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Guests take longest, so they go first."""
    for item in items:
        if "guests" in getattr(item, "fixturenames", ()) and not boots_guests(item.nodeid):
            raise pytest.UsageError(f"{item.nodeid} uses guests, so name its file test_guest*.py")
    items.sort(key=lambda item: not boots_guests(item.nodeid))


@pytest.hookimpl(optionalhook=True)  # type: ignore[misc]
def pytest_xdist_make_scheduler(config: pytest.Config, log: Any) -> Any:
    """A worker takes a whole file, and one takes all the files that share the guests."""
    from xdist.scheduler import LoadFileScheduling

    class Scheduling(LoadFileScheduling):  # type: ignore[misc]
        def _split_scope(self, nodeid: str) -> str:
            return "guests" if boots_guests(nodeid) else str(super()._split_scope(nodeid))

    return Scheduling(config, log)


def pytest_report_header() -> str:
    return f"uid {os.geteuid()}; event loops: {', '.join(harness.event_loops())}"


@pytest.fixture(scope="session", autouse=True)
def default_signals() -> None:
    """Programs would inherit what `nohup` or `&` made us ignore, but they inherit no handler."""
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="module")
def fabric() -> Iterator[Fabric]:
    """The default fabric, shared by a module's tests: leave it as you found it."""
    with Fabric() as shared:
        yield shared


@pytest.fixture(scope="session")
def guests() -> Iterator[GuestFabric]:
    """The fabric with guests, booted once: see guests.py."""
    with contextlib.closing(GuestFabric()) as shared:
        yield shared


@pytest.fixture
def new_fabric() -> Iterator[Callable[..., Fabric]]:
    """Takes what Fabric() takes, and closes the fabrics after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda *options, **named: stack.enter_context(Fabric(*options, **named))


@pytest.fixture
def network() -> Iterator[Network]:
    with contextlib.closing(Network()) as private:
        yield private


@pytest.fixture(scope="module", params=harness.event_loops())
def loop(request: pytest.FixtureRequest) -> str:
    """Runs a test on each event loop, for Fabric(loop=loop). Other tests get one or the other."""
    return str(request.param)

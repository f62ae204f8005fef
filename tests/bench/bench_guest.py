# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What a guest costs, under software emulation. Needs `softhfi guest prepare`."""

import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from frame import Figures, Row, Sides, benchmark, cpu_seconds, fabric, run, seconds_of

IDLE_SECONDS = 3


def emulate() -> None:
    os.environ["SOFTHFI_GUEST_ACCEL"] = "tcg"
    os.environ.setdefault("SOFTHFI_GUEST_CACHE", "/var/tmp/softhfi-guest-cache")


def daemon_of(env: dict[str, str]) -> int:
    return int(Path(env["SOFTHFI_DIR"], "lock").read_text())


def without_adapter(env: dict[str, str], scratch: Path) -> list[str]:
    """The fabric's QEMU, on a copy of its image. It powers off when it finds no hfi1_0."""
    found = run("pgrep", "--parent", run("pgrep", "--parent", daemon_of(env), "-f", "guest boot")
                .strip(), "-f", "vfio-user-pci")
    words = Path(f"/proc/{found.strip()}/cmdline").read_text().split("\0")[:-1]
    for flag in "-kernel", "-initrd":
        at = words.index(flag) + 1
        words[at] = str(shutil.copy(Path(env["SOFTHFI_DIR"], words[at]), scratch))
    at = next(at for at, word in enumerate(words) if "vfio-user-pci" in word)
    del words[at - 1:at + 1]
    return [word.replace("socket,", "null,").partition(",fd=")[0] for word in words]


def seconds_to_start(*options: str) -> float:
    start = time.perf_counter()
    with fabric(*options):
        return time.perf_counter() - start


@benchmark(Row("`up --guest`", "up", "s", "1.5 boots without the adapter, and `up --sm opafm`"),
           Row("`up --guest --sm none`", "boot", "s", "a boot without the adapter"), rounds=3)
def guest_boot(scratch: Path) -> Iterator[Sides]:
    emulate()
    os.chdir(scratch)
    with fabric("--guest", "host1", "--sm", "none") as env:
        bare = without_adapter(env, scratch)

    def ours() -> Figures:
        return {"up": seconds_to_start("--guest", "host1"),
                "boot": seconds_to_start("--guest", "host1", "--sm", "none")}

    def peer() -> Figures:
        boot = seconds_of(*bare)
        return {"up": 1.5 * boot + seconds_to_start("--sm", "opafm"), "boot": boot}

    yield ours, peer
    os.chdir("/")


@benchmark(Row("The daemon's CPU time beside an idle guest", "idle", "ms/s"), rounds=3)
def guest_idle(scratch: Path) -> Iterator[Sides]:
    emulate()
    with fabric("--guest", "host1", "--sm", "none") as env:
        def measure() -> Figures:
            before = cpu_seconds(daemon_of(env))
            time.sleep(IDLE_SECONDS)
            return {"idle": 1e3 * (cpu_seconds(daemon_of(env)) - before) / IDLE_SECONDS}

        yield measure, None

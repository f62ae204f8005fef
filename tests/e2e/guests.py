# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The one fabric with guests, which all tests under a `guests` fixture share.

    def test_driver(guests):
        assert "hfi1" in guests.exec("lsmod", host=GUEST).stdout

A boot is slow, so leave the fabric as you found it: `guests.await_active(host)` helps. Guests see
`guests.scratch` read-write, and the test clients on their PATH.
"""
from __future__ import annotations

import contextlib
import os
from pathlib import Path
from typing import Iterator

from harness import Fabric, wait_until

# opafm runs on host0.
GUESTS = GUEST, OTHER_GUEST = "host1", "host2"
IMITATED = "host3"
BOOT_TIMEOUT = 400.0
PORT = "/sys/class/infiniband/hfi1_0/ports/1"


def cache() -> Path:
    """Where tests/run has `softhfi guest prepare` put its files."""
    return Path(os.environ.get("SOFTHFI_GUEST_CACHE", "/var/tmp/softhfi-guest-cache"))


def environment() -> dict[str, str]:
    return {"SOFTHFI_GUEST_CACHE": str(cache()), "SOFTHFI_GUEST_ACCEL": "tcg"}


def stock_module(name: str) -> bytes:
    """One of the guest kernel's, without its signature, so that it may be changed."""
    modules, = (cache() / "linux/lib/modules").iterdir()
    path, = (line for line in (modules / "modules.order").read_text().split()
             if line.endswith(f"/{name}.ko"))
    return (modules / path).read_bytes().removesuffix(b"~Module signature appended~\n")


def address_of(host: str) -> str:
    """That of its ib0."""
    return f"10.77.0.{int(host.removeprefix('host')) + 1}"


class GuestFabric(Fabric):
    def __init__(self) -> None:
        super().__init__("-t", "star:5", "--tid-rdma", "--guest", GUEST,
                         "--guest", f"{OTHER_GUEST},params=num_user_contexts=4",
                         env=environment(), timeout=BOOT_TIMEOUT)

    def sh(self, script: str, host: str = GUEST) -> str:
        """The output of a script for sh, which starts much sooner than bash in a guest."""
        return self.exec("sh", "-ec", script, host=host).stdout

    @contextlib.contextmanager
    def header_generation(self) -> Iterator[None]:
        """Turns HFI1_CAP_SDMA_AHG on in the guest, for the kernel and for programs."""
        path, bits = "/sys/module/hfi1/parameters/cap_mask", 1 << 2 | 1 << 26
        before = self.sh(f"mask=$(cat {path}); echo $((mask | {bits})) >{path}; echo $mask")
        try:
            yield
        finally:
            self.sh(f"echo {before.strip()} >{path}")

    def await_active(self, host: str) -> None:
        wait_until(lambda: "ACTIVE" in self.sh(f"cat {PORT}/state || true", host),
                   f"the port of {host} to be Active")

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""libfabric's two providers for the adapter."""
import os

import pytest

from harness import BUILD, Fabric
from psm_support import crossing, mpicheck

PORT = 47592
OPX = os.environ.get("SOFTHFI_TEST_OPX")
needs_opx = pytest.mark.skipif(not OPX, reason="tests/opx runs it, on a libfabric with OPX")


@pytest.fixture(scope="module")
def fabric():
    with Fabric(network=True) as shared:
        yield shared


def pingpong(fabric, options, program="fi_pingpong", env=None):
    """Returns the sizes that the client reports."""
    command = f"{program} -e rdm -m tagged -c {options}"
    server = fabric.spawn(command, host="host0", env=env)
    fabric.wait_for_tcp(server, PORT)
    client = fabric.exec(f"{command} 127.0.0.1", host="host2", env=env)
    server.wait()
    return [line.split()[0] for line in client.stdout.splitlines()[1:]]


def test_psm2_at_all_sizes(fabric):
    with crossing(fabric):
        sizes = pingpong(fabric, "-p psm2 -I 2 -S all")
    assert sizes[0] == "0" and sizes[-1] == "6m" and len(sizes) > 40


@pytest.mark.parametrize("monitor", ["userfaultfd", "memhooks"])
def test_psm2_beside_a_memory_monitor(fabric, monitor):
    with crossing(fabric):
        assert pingpong(fabric, "-p psm2 -I 4 -S 1048576",
                        env={"FI_MR_CACHE_MONITOR": monitor}) == ["1m"]


@needs_opx
@pytest.mark.parametrize("monitor", ["userfaultfd", "memhooks"])
def test_opx_at_all_sizes(fabric, monitor):
    env = {"LD_LIBRARY_PATH": f"{OPX}/lib", "FI_MR_CACHE_MONITOR": monitor,
           "LD_PRELOAD": str(BUILD / "tests/e2e/clients/psm/libpingpong-opx.so")}
    with crossing(fabric):
        sizes = pingpong(fabric, "-p opx -I 2 -S all", f"{OPX}/bin/fi_pingpong", env)
    assert sizes[-1] == "6m" and len(sizes) > 40


@needs_opx
def test_mpi_over_opx(fabric):
    with crossing(fabric):
        mpicheck(fabric, 2, "--mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include opx",
                 env={"LD_LIBRARY_PATH": f"{OPX}/lib"})

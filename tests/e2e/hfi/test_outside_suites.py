# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""qperf, NetPIPE, mpi4py and rsockets' programs as Debian ships them, and MPI under valgrind."""
import random
import re

import pytest

from harness import ROOT, Fabric, run, wait_until
from rdmacm import SERVER, converse, new_port, serve

NETPIPE = "mpirun -H host2,host0 --mca pml cm --mca mtl {} NPopenmpi -i -n 3"
ONE_SIDED = f"mpirun -np 3 /usr/bin/python3 -m mpi4py {ROOT}/tests/e2e/clients/psm/onesided.py"
RSOCKETS_PRELOAD = "/usr/lib/x86_64-linux-gnu/rsocket/librspreload.so"


@pytest.fixture(scope="module")
def fabric():
    with Fabric(network=True) as shared:
        yield shared


@pytest.fixture
def sent(fabric):
    """Gives the bytes that host2's adapter has sent since the last call."""
    def more():
        totals.append(8 * fabric.counters("host2")["xmit_data"])
        return totals[-1] - totals[-2]

    totals = [0]
    more()
    return more


@pytest.fixture(scope="module")
def qperf(fabric):
    port = new_port()
    with fabric.spawn(f"qperf -lp {port}") as server:
        fabric.wait_for_tcp(server, port)
        yield lambda words, **options: fabric.exec(f"qperf -lp {port} -t 1 {SERVER} {words}",
                                                   host="host2", **options)


def assert_measured(output):
    figures = re.findall(r"^ +\w+ += +([\d.]+) ", output, re.M)
    assert figures and all(map(float, figures)), output


def test_qperf(qperf, sent):
    tests = re.findall(r"^ +((?:ver_)?(?:rc|uc|ud)_\w+)", run("qperf --help tests").stdout, re.M)
    assert len(tests) == 21
    for test in *tests, "--use_cm 1 rc_lat":
        assert_measured(qperf(test).stdout)
        assert sent(), test


def test_qperf_fails_at_xrc(qperf):
    """Debian builds it without XRC, which an hfi1 lacks too."""
    assert "bad test" in qperf("xrc_bw", status=1).stdout


@pytest.mark.parametrize("transport, mode", [("psm2", "-O 1,3"), ("psm2", "-a -S"), ("ofi", "-z")],
                         ids=["unaligned", "preposted-synchronous", "ofi-any-source"])
def test_netpipe_integrity(fabric, sent, transport, mode):
    done = fabric.softhfi(f"{NETPIPE.format(transport)} -u 4194304 {mode}")
    assert done.stderr.count("Integrity check passed") == 40, done
    assert sent() > 3 * 4194304


def test_netpipe_under_valgrind(fabric, sent):
    """Open MPI 5's PMIx sends unset bytes to its launcher, with any adapter."""
    (fabric.scratch / "pmix.supp").write_text(
        "{\npmix\nMemcheck:Param\nwritev(vector[1])\n...\nfun:pmix_ptl_base_send_handler\n}\n")
    valgrind = "psm2 valgrind -q --error-exitcode=9 --read-inline-info=no --suppressions=pmix.supp"
    done = fabric.softhfi(f"{NETPIPE.format(valgrind)} -l 65536 -u 524288")
    assert done.stderr.count("Integrity check passed") >= 6 and "==" not in done.stderr, done
    assert sent() > 3 * 524288


def test_mpi4py_one_sided(fabric, sent):
    lines = fabric.softhfi(ONE_SIDED, env={"MPI4PY_RC_THREAD_LEVEL": "serialized"}).stdout
    assert lines.count(" right\n") == 96 and "WRONG" not in lines, lines
    assert sent() > 72 * 160000


def test_mpi4py_at_its_own_thread_level(fabric):
    """Open MPI 4 has windows over PSM2 only by pt2pt, which refuses MPI_THREAD_MULTIPLE."""
    done = fabric.softhfi(ONE_SIDED, status=None)
    if "(Open MPI) 4." in run("mpirun --version").stdout:
        assert done.returncode and "MPI_ERR_WIN" in done.stderr, done
    else:
        assert done.stdout.count(" right\n") == 96, done


# Not "-T async": it takes the POLLHUP of a peer that has finished first for an error.
@pytest.mark.parametrize("program", ["rstream -T nonblocking", "rstream -T resolve",
                                     "riostream -T blocking", "riostream -T nonblocking"])
def test_rsockets_streams(fabric, sent, program):
    command = f"{program} -p {new_port()} -S 300000 -C 5 -I 2 -T verify"
    for output in converse(fabric, command, f"{command} -s {SERVER}"):
        assert re.search(r"^custom +292k +5 +2 ", output, re.M), output
    assert sent() > 3000000


def test_rsockets_under_a_program_for_tcp(fabric, sent):
    command = f"rstream -T socket -T blocking -T verify -p {new_port()} -S 300000 -C 10 -I 1"
    preloaded = f"sh -c 'LD_PRELOAD={RSOCKETS_PRELOAD}:$LD_PRELOAD exec {command} \"$@\"' -"
    for output in converse(fabric, preloaded, f"{preloaded} -s {SERVER}"):
        assert re.search(r"^custom +292k +10 ", output, re.M), output
    assert sent() > 3000000


def test_a_library_behind_ours_is_not_called_before_it_is_ready(fabric):
    assert fabric.shell(f"LD_PRELOAD=$LD_PRELOAD:{RSOCKETS_PRELOAD} /bin/echo up") == "up\n"


def test_rcopy(fabric, sent):
    port, data = new_port(), random.Random(1).randbytes(3000001)
    (fabric.scratch / "original").write_bytes(data)
    with serve(fabric, f"rcopy -p {port}"):
        fabric.exec(f"rcopy original {SERVER}:copy -p {port}", host="host2")
    assert (fabric.scratch / "copy").read_bytes() == data and sent() > len(data)


def test_udpong(fabric, sent):
    port = new_port()
    with fabric.spawn(f"udpong -b {SERVER} -p {port}"):
        wait_until(lambda: f":{port} " in fabric.run("ss -lun").stdout, "udpong to bind")
        done = fabric.exec(f"udpong -s {SERVER} -p {port} -S 1000 -C 20 -T echo", host="host2")
    # The first datagram goes by UDP.
    assert re.search(r"^custom +1000 +40 ", done.stdout, re.M) and sent() > 15000

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Stock programs on links that take time.

Rates here are set by the model's clock, which catches up after a delay, and not by the machine.
"""
import contextlib
import re
import time

import pytest

from harness import softhfi, wait_until
from management import ask, opafm_xml
from pairs import start_pair
from test_distributed import TWO, Parts, rping

SLOWDOWN = 2000
# One sender alone, in Gb/s of a real link: 4096 bytes of payload for 24 of headers.
ALONE = 100 * 4096 / 4120
WRITE = "ib_write_bw -F -s 65536 -t 16 -m 4096"


def reported_rate(client):
    """perftest's average, in MiB/s, as Gb/s of a real link."""
    row = re.search(r"^ 65536 +\d+ +\S+ +(\S+)", client.wait().stdout, re.MULTILINE)
    return float(row[1]) * 2**20 * 8 / 1e9 * SLOWDOWN


def test_a_writer_gets_the_link_and_a_quarter_of_it_over_one_lane(new_fabric):
    fabric = new_fabric(f"-t star:3 --slowdown {SLOWDOWN}", network=True)
    for share, count in (1, 200), (1 / 4, 50):
        server, client = start_pair(fabric, f"{WRITE} -n {count}", ("host0", "host1"))
        # A machine that stalls for long loses time, but nothing may make a link faster.
        assert 0.8 < reported_rate(client) / (share * ALONE) < 1.02
        server.wait()
        fabric.softhfi("set host0 width 1x")
    assert fabric.counters("host1")["xmit_wait"] > fabric.counters("host1")["xmit_packets"]
    assert "reason=" not in fabric.trace()


def test_two_writers_share_a_link_evenly(new_fabric):
    fabric = new_fabric(f"-t star:3 --slowdown {SLOWDOWN}", network=True)
    hosts = "host1", "host2"
    for host in hosts:
        start_pair(fabric, f"{WRITE} --run_infinitely", ("host0", host))

    def counters():
        rows = {row["node"]: row for row in fabric.show("counters")}
        return [(rows[host]["xmit_packets"], rows[host]["xmit_wait"]) for host in hosts]

    wait_until(lambda: all(packets > 100 for packets, _ in counters()), "both to send")
    before = counters()
    wait_until(lambda: counters()[0][0] > before[0][0] + 2000, "8 MB from one")
    (first, first_wait), (second, _) = (
        (now[0] - then[0], now[1] - then[1]) for now, then in zip(counters(), before))
    assert first == pytest.approx(second, rel=0.1)
    # Each waits for as long as it sends, and a packet is 515 flits.
    assert first_wait == pytest.approx(515 * first, rel=0.1)


def test_mpi_is_right_on_slowed_links(new_fabric):
    fabric = new_fabric("--slowdown 50", network=True)
    fabric.softhfi("mpirun -np 4 mpicheck")
    assert fabric.counters("host3")["rcv_packets"] > 100
    assert not any(row["xmit_discards"] for row in fabric.show("counters"))


def test_slowed_parts_carry_traffic_no_faster_than_their_links():
    with contextlib.ExitStack() as stack:
        parts = Parts(stack, TWO)
        for index in 1, 0:
            parts.add(index, "--slowdown 500")
        parts.await_active()
        start = time.monotonic()
        rping(parts)
        # 200 reads and writes of 20,000 bytes, one after another, at 25 MB/s.
        assert time.monotonic() - start > 400 * 20000 / 25e6
        assert "reason=" not in parts[0].trace() + parts[1].trace()


@pytest.mark.parametrize("options", [[], ["--slowdown", 1000]])
def test_opafm_loop_test_discards_nothing_and_loads_slowed_links(new_fabric, tmp_path, options):
    fabric = new_fabric("--sm", "opafm", "--sm-config", opafm_xml(tmp_path, {}), *options)

    def carried():
        return min(fabric.counters("sw0", port)["xmit_packets"] for port in (47, 48))

    before = carried()
    ask(fabric, "opafmcmd smLooptestFastModeStart 5", host="host0")
    if options:
        wait_until(lambda: carried() > before + 10000, "packets to go round")
    else:
        wait_until(lambda: "reason=forwarding_loop" in fabric.trace(), "packets to go round")
    assert not any(row["xmit_discards"] for row in fabric.show("counters"))
    assert "host2" in ask(fabric, "opasaquery -o desc")


@pytest.mark.parametrize("value", ["0", "100001"])
def test_a_slowdown_out_of_range_is_refused(value):
    assert "from 1 to 100000" in softhfi("run --slowdown " + value + " -- true", status=1).stderr

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""iperf3 between two hosts' ib0, beside the same over a host's loopback."""

import json
from collections.abc import Iterator
from pathlib import Path

from frame import SOFTHFI, Figures, Row, Sides, background, benchmark, fabric, run, wait_until

SERVER = SOFTHFI, "exec", "-n", "host3", "--"


def bandwidth(env: dict[str, str], client: str, address: str) -> Figures:
    with background(*SERVER, "iperf3", "-s", "-1", env=env) as server:
        wait_until(lambda: ":5201 " in run(*SERVER, "ss", "-ltn", env=env), "iperf3 to listen")
        report = run(SOFTHFI, "exec", "-n", client, "--", "iperf3", "-J", "-t", 2, "-c", address,
                     env=env)
        server.wait()
    return {"rate": json.loads(report)["end"]["sum_received"]["bits_per_second"] / 8e6}


@benchmark(Row("`iperf3` over `ib0`, MTU 2044", "rate", "MB/s", "loopback"))
def ipoib(scratch: Path) -> Iterator[Sides]:
    with fabric("--cluster") as env:
        yield (lambda: bandwidth(env, "host0", "host3-opa"),
               lambda: bandwidth(env, "host3", "127.0.0.1"))

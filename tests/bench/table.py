# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Runs benchmarks, ours and the peer's in turn, and prints their medians as a Markdown table."""

import argparse
import importlib
import signal
import statistics
import sys
import tempfile
import traceback
from pathlib import Path

from frame import BENCHMARKS, Benchmark, Figures, Row

HEADER = "| Work | Ours | Peer | Peer's | Ratio |\n|---|---|---|---|---|"


def measure(benchmark: Benchmark, rounds: int) -> tuple[list[Figures], list[Figures]]:
    ours_all, peer_all = [], []
    with tempfile.TemporaryDirectory() as scratch, benchmark.stage(Path(scratch)) as (ours, peer):
        for _ in range(rounds):
            ours_all.append(ours())
            if peer:
                peer_all.append(peer())
    return ours_all, peer_all


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def line(row: Row, ours_all: list[Figures], peer_all: list[Figures]) -> str:
    ours = statistics.median(figures[row.key] for figures in ours_all)
    cells = [row.work, f"{number(ours)} {row.unit}", row.peer, "", ""]
    if row.peer:
        peer = statistics.median(figures[row.key] for figures in peer_all)
        cells[3:] = f"{number(peer)} {row.unit}", number(ours / peer)
    return f"| {' | '.join(cells)} |"


def main() -> int:
    for module in sorted(Path(__file__).parent.glob("bench_*.py")):
        importlib.import_module(module.stem)
    known = {benchmark.name: benchmark for benchmark in BENCHMARKS}
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(known)}")
    parser.add_argument("--rounds", type=int, help="instead of each benchmark's own number")
    arguments = parser.parse_args()
    for name in set(arguments.names) - set(known):
        parser.error(f"no benchmark is called {name}")

    # So that being stopped also stops the fabrics and servers that a benchmark started.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = 0
    print(HEADER, flush=True)
    for benchmark in (known[name] for name in arguments.names or known):
        try:
            figures = measure(benchmark, arguments.rounds or benchmark.rounds)
            print("\n".join(line(row, *figures) for row in benchmark.rows), flush=True)
        except Exception:  # one broken benchmark should not cost the others' results
            traceback.print_exc()
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())

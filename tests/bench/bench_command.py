# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What it costs to wrap a program in a fabric of its own."""

from collections.abc import Iterator
from pathlib import Path

from frame import SOFTHFI, Figures, Row, Sides, benchmark, seconds_of


@benchmark(Row("`softhfi run -- true`", "true", "ms"),
           Row("`softhfi run -- smpquery -D nodedesc 0,1,47,1`", "query", "ms"), rounds=21)
def run_command(scratch: Path) -> Iterator[Sides]:
    def measure() -> Figures:
        return {"true": 1e3 * seconds_of(SOFTHFI, "run", "--", "true"),
                "query": 1e3 * seconds_of(SOFTHFI, "run", "--", "smpquery", "-D", "nodedesc",
                                          "0,1,47,1")}

    yield measure, None


@benchmark(Row("`softhfi run --sm opafm -- true`", "time", "s"))
def run_with_opafm(scratch: Path) -> Iterator[Sides]:
    yield lambda: {"time": seconds_of(SOFTHFI, "run", "--sm", "opafm", "--", "true")}, None

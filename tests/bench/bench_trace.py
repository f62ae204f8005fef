# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The cost of one trace event, beside LTTng-UST's in a snapshot session of the same size."""

from collections.abc import Iterator
from pathlib import Path

from frame import SOURCE, Figures, Row, Sides, background, benchmark, built, run, wait_until


@benchmark(Row("One trace event", "enabled", "ns", "LTTng-UST"),
           Row("One disabled trace event", "disabled", "ns", "LTTng-UST"),
           Row("Memory growth once the trace ring is full", "growth", "KiB"))
def trace_event(scratch: Path) -> Iterator[Sides]:
    env = {"LTTNG_HOME": str(scratch)}
    peer_program = scratch / "lttng-cost"
    run("cc", "-O2", f"-I{SOURCE}", "-o", peer_program, SOURCE / "tests/bench/trace/lttng.c",
        "-llttng-ust", "-ldl")

    def lttng(command: str) -> None:
        run("lttng", "--no-sessiond", *command.split(), env=env)

    def daemon_answers() -> bool:
        try:
            lttng("list")
        except RuntimeError:
            return False
        return True

    def ours() -> Figures:
        (scratch / "ring").unlink(missing_ok=True)
        figures = run(built("trace-cost"), scratch / "ring").split()
        return dict(zip(("disabled", "enabled", "growth"), map(float, figures)))

    def peer_cost(enabled: bool) -> float:
        lttng(f"{'enable' if enabled else 'disable'}-event --userspace --channel=ring bench:rcvhdr")
        was_enabled, cost = run(peer_program, env=env).split()
        assert int(was_enabled) == enabled
        return float(cost)

    with background("lttng-sessiond", "--no-kernel", "--quiet", env=env):
        wait_until(daemon_answers, "lttng-sessiond")
        lttng(f"create bench --snapshot --output={scratch}/out")
        lttng("enable-channel --userspace --overwrite --subbuf-size=256k --num-subbuf=4 ring")
        lttng("start")
        yield ours, lambda: {"enabled": peer_cost(True), "disabled": peer_cost(False)}

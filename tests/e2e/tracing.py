# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What the tests of tracing share."""
import json
import re
import struct
from pathlib import Path
from typing import Any

from harness import Fabric, Word, run, softhfi, start

SMP = "smpquery -D nodedesc 0,1,47,1"
LINE = re.compile(r" *(.+)-(\d+) +\[(\d+)\] (?:\S{5} )? *(\d+\.\d{6}): (\w+): *(.*)")


def parse(text: str) -> list[tuple[str, ...]]:
    """The task, pid, CPU, time, event and text of each line, which must all be events."""
    lines = [line for line in text.split("\n") if line and not re.match(r"#|cpus=|CPU:", line)]
    matches = [LINE.fullmatch(line) for line in lines]
    assert all(matches), lines[matches.index(None)]
    return [match.groups() for match in matches if match]


def report(*arguments: Word) -> str:
    """What stock trace-cmd makes of a file, with no plugin."""
    done = run("trace-cmd", "report", "-N", *arguments)
    assert not done.stderr and "FAILED TO PARSE" not in done.stdout, done
    return done.stdout


def records(fabric: Fabric, *options: Word) -> list[dict[str, Any]]:
    lines = fabric.softhfi("trace", "show", "-j", *options).stdout.splitlines()
    return [json.loads(line) for line in lines]


def replay(folder: Path, entries: list[bytes]) -> tuple[list[tuple[str, ...]], ...]:
    """The text of the given records, from softhfi and from trace-cmd."""
    (folder / "records").write_bytes(b"".join(struct.pack("<I", len(entry)) + entry
                                              for entry in entries))
    with open(folder / "records", "rb") as stdin:
        start("trace-replay", folder / "fabric", stdin=stdin).wait()
    env = {"SOFTHFI_DIR": str(folder / "fabric")}
    softhfi("trace", "save", folder / "a.dat", env=env)
    return parse(softhfi("trace show", env=env).stdout), parse(report(folder / "a.dat"))

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What the tests of tracing share."""
import json
import re
from typing import Any

from harness import Fabric, Word, run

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

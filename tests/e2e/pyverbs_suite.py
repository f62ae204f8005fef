# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""rdma-core's own Python suite, as Debian ships it."""
import gzip
import re
from pathlib import Path

from harness import Fabric

SUITE = Path("/usr/share/doc/rdma-core/tests")

# By the end of a test's name.
LEFT_OUT = {"multicast_traffic": "waits for its own port's multicast, which an hfi1 does not loop"}

# In a cycle, as a skipped test leaves, Python's collector closes a pyverbs context before its
# queues, which then use freed memory. So nothing is collected, not even at the exit.
WITHOUT_COLLECTOR = """
import gc, os, random, runpy, sys
gc.disable()
random.seed(1)
sys.path[:0] = ["tests", "."]
try:
    runpy.run_path("tests/run_tests.py", run_name="__main__")
except SystemExit:
    sys.stdout.flush()
    os._exit(0)
"""
RUN = "/usr/bin/python3", "-c", WITHOUT_COLLECTOR, "--dev", "hfi1_0", "-v"


def unpack(folder: Path) -> list[Path]:
    folder.mkdir()
    for file in SUITE.glob("*.py*"):
        packed = file.suffix == ".gz"
        (folder / (file.stem if packed else file.name)).write_bytes(
            gzip.decompress(file.read_bytes()) if packed else file.read_bytes())
    return sorted(folder.iterdir())


def listed(fabric: Fabric, host: str = "host0") -> list[str]:
    names = re.findall(r"^tests\.\S+$", fabric.exec(*RUN, "--list-tests", host=host).stdout, re.M)
    return [name for name in names if not name.endswith(tuple(LEFT_OUT))]


def results_of(output: str) -> dict[tuple[str, str], str]:
    """By module and test: "ok", "skipped", "FAIL" or "ERROR"."""
    return {(module, name): result for name, module, result in re.findall(
        r"^test_(\w+) \(tests\.test_(\w+)\..*?\s\.\.\. (\w+)", output, re.M | re.S)}

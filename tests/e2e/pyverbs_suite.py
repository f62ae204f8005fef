# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""rdma-core's own Python suite, as Debian ships it."""
import gzip
import re
from pathlib import Path

SUITE = Path("/usr/share/doc/rdma-core/tests")


def unpack(folder: Path) -> list[Path]:
    folder.mkdir()
    for file in SUITE.glob("*.py*"):
        packed = file.suffix == ".gz"
        (folder / (file.stem if packed else file.name)).write_bytes(
            gzip.decompress(file.read_bytes()) if packed else file.read_bytes())
    return sorted(folder.iterdir())


def results_of(output: str) -> dict[tuple[str, str], str]:
    """By module and test: "ok", "skipped", "FAIL" or "ERROR"."""
    return {(module, name): result for name, module, result in re.findall(
        r"^test_(\w+) \(tests\.test_(\w+)\..*?\s\.\.\. (\w+)", output, re.M | re.S)}

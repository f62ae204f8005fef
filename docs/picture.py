#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Runs a short session on a private fabric and prints it as the README's picture.

With softhfi on the PATH: docs/picture.py >docs/session.svg
"""

import os
import subprocess
import tempfile
from xml.sax.saxutils import escape

COMMANDS = [
    "softhfi up",
    "softhfi exec -n host0 -- smpquery -D nodedesc 0,1,47,1",
    "softhfi trace show --compact -e 'ib_mad_handle_*' | grep NodeDescription",
    "softhfi link down sw1/1",
    "softhfi path host0 host2",
    "softhfi down",
]
COLUMN, ROW, MARGIN = 7.9, 18, 14
PROMPT_COLOR, OUTPUT_COLOR = "#8be9a8", "#d8dee9"


def session() -> list[tuple[str, str]]:
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        for command in COMMANDS:
            done = subprocess.run(command, shell=True, env={**os.environ, "SOFTHFI_DIR": folder},
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            lines.append((PROMPT_COLOR, f"$ {command}"))
            lines += [(OUTPUT_COLOR, line.expandtabs()) for line in done.stdout.splitlines()]
    return lines


def main() -> None:
    lines = session()
    width = round(max(len(text) for _, text in lines) * COLUMN) + 2 * MARGIN
    height = len(lines) * ROW + 2 * MARGIN
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
          'font-family="DejaVu Sans Mono, Menlo, monospace" font-size="13">')
    print('<rect width="100%" height="100%" rx="6" fill="#1d2129"/>')
    for row, (color, text) in enumerate(lines, 1):
        print(f'<text x="{MARGIN}" y="{MARGIN + row * ROW - 5}" fill="{color}" '
              f'xml:space="preserve">{escape(text)}</text>')
    print("</svg>")


if __name__ == "__main__":
    main()

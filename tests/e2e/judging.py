# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Comparing a guest's answers with an imitated host's. docs/fidelity.md lists what may differ."""
from __future__ import annotations

import re
from typing import Callable, Mapping

from guests import GUEST, IMITATED
from harness import ROOT

PEER = "host4"
Answers = Mapping[str, str]


def answers(text: str) -> dict[str, str]:
    """A probe's "question<TAB>answer" lines. A question that is repeated gathers its answers."""
    found: dict[str, str] = {}
    for question, answer in re.findall(r"^(.*?)\t(.*)$", text, re.M):
        found[question] = f"{found[question]}; {answer}" if question in found else answer
    return found


def assert_agree(kernels: Answers, ours: Answers, at_least: int,
                 listed: Mapping[str, str] | None = None) -> None:
    """`listed` maps patterns of questions that must differ to their rows in the manual."""
    manual = (ROOT / "docs/fidelity.md").read_text()
    differing = {question for question in {*kernels, *ours}
                 if kernels.get(question) != ours.get(question)}
    faults, excused = [], set()
    for pattern, row in (listed or {}).items():
        matching = {question for question in differing if re.fullmatch(pattern, question)}
        excused |= matching
        if not matching:
            faults.append(f"no longer differs: {pattern}")
        if f"\n| {row} |" not in manual:
            faults.append(f"not in the manual: {row}")
    faults += [f"{question}\n  Linux:   {kernels.get(question)}\n  softhfi: {ours.get(question)}"
               for question in sorted(differing - excused)]
    assert not faults, "\n".join(faults)
    assert len(kernels) >= at_least, kernels


def judge(ask: Callable[[str], Answers], at_least: int,
          listed: Mapping[str, str] | None = None) -> None:
    assert_agree(ask(GUEST), ask(IMITATED), at_least, listed)

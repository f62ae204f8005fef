# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Every attribute of the SMA and the PMA, as Linux's driver answers and as we do."""
import os
import signal
import sys

from guests import GUEST, IMITATED, OTHER_GUEST, address_of
from harness import ROOT, wait_until
from judging import PEER, answers, judge

COUNTERS = """rcv_errors rcv_remote_physical_errors local_link_integrity_errors fm_config_errors
    uncorrectable_errors link_error_recovery excessive_buffer_overruns rcv_fecn rcv_becn""".split()
LISTED = {
    ".et Aggregate with an? (short|unknown) segment": "A failed segment",
    "Set S.toS. reserved bits|Set SCtoVLn?t (reserved bits|VL 12|VL 31)": "Reserved bits",
    "Set PortInfo with a P_Key for 8B|PMA Get 0x1 of version 1": "Echoes",
    r"Set PortInfo (byte 49 \^ 0xff|LID 0xffffff)": "Unchecked fields",
    "events before reregistration 2": "Unchecked fields",  # of the LID 0xffffff
    "PMA Get 0x42 modifier 0x1000000 ports 6": "Unchecked fields",
}


def test_agents(guests):
    def ask(host):
        for number, counter in enumerate(COUNTERS, 2):
            guests.softhfi("set", f"{host}/1", counter, 301 * number)
        port = int(host.removeprefix("host")) + 1
        with guests.spawn("verbscheck events", host=host) as program:
            program.wait_for("^ready$")
            probe = guests.exec(sys.executable, "-m", "clients.judge.agentprobe", port, host=PEER,
                                env={"PYTHONPATH": str(ROOT / "tests/e2e")})
            program.wait_for("^port error(?s:.*)^client reregistration 1\n")
            events = program.stdout.replace("\n", "; ").split("client reregistration")
        return {**answers(probe.stdout),
                **{f"events before reregistration {n}": text for n, text in enumerate(events, 1)}}

    manager = guests.status()["manager_pid"]
    os.kill(manager, signal.SIGSTOP)
    try:
        judge(ask, 800, LISTED)
    finally:
        os.kill(manager, signal.SIGCONT)
        for host in GUEST, IMITATED:
            guests.await_active(host)
        # Outside a cluster, only a guest has an IP stack to answer with.
        wait_until(lambda: not guests.exec(f"ping -c 1 -W 2 {address_of(OTHER_GUEST)}", host=GUEST,
                                           status=None).returncode, "IPoIB to return")

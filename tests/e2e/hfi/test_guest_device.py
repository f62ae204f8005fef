# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Debian's unmodified hfi1.ko on our PCI function."""
from __future__ import annotations

import re
import signal
import time

import pytest

from guests import GUEST, IMITATED, OTHER_GUEST, PORT, address_of
from harness import wait_until

TRACING = "/sys/kernel/tracing"
# With one or two CPUs the driver says this on hardware too.
HARMLESS = "Number of kernel receive queues is too large"


def complaints(text: str) -> list[str]:
    return [line for line in text.splitlines() if "hfi1_0:" in line and HARMLESS not in line]


class Console:
    """What a guest's kernel has printed since this was made."""

    def __init__(self, guests, host: str = GUEST) -> None:
        self.guests, self.host, self.mark = guests, host, f"mark {time.monotonic_ns()}"
        guests.sh(f"echo '<3>{self.mark}' >/dev/kmsg", host)

    def read(self, options: str = "") -> str:
        return str(self.guests.sh(f"dmesg {options}", self.host).partition(self.mark)[2])

    def wait_for(self, pattern: str) -> None:
        wait_until(lambda: re.search(pattern, self.read()), f"{pattern!r} in dmesg")


def ask(guests, command: str) -> str:
    """These tools try once, for a second, and a guest on a busy machine may need longer."""
    def answer() -> str:
        tool = guests.exec(command, status=None)
        return "" if tool.returncode else str(tool.stdout) or "done"

    return wait_until(answer, f"an answer to {command}")


def pma(guests) -> dict[str, int]:
    text = ask(guests, f"opapmaquery -o getportstatus -l {guests.lid(GUEST)} -m 1")
    return {name: int(value) for name, value in re.findall(r"^ {8}(\S.*?)  +(\d+)", text, re.M)}


def assert_sends(guests) -> None:
    """SMPs leave by PIO, and the PMA's answers by SDMA."""
    assert "PortGuid" in ask(guests, f"opasmaquery -o nodeinfo -l {guests.lid(GUEST)}")
    assert pma(guests)["Xmit Pkts"]


def assert_pings(guests) -> None:
    # Until it has joined the broadcast group, a new ib0 has the port's MTU. The driver would
    # complain of a packet that was made for that one.
    wait_until(lambda: "1" in guests.sh("cat /sys/class/net/ib0/carrier || true"), "ib0's carrier")
    ping = f"ping -c 1 -W 2 -s 9000 {address_of(OTHER_GUEST)} || true"
    wait_until(lambda: "9008 bytes from" in guests.sh(ping), "an answer over IPoIB")


def test_probe_ends_without_an_error(guests):
    log = guests.sh("dmesg", OTHER_GUEST)
    assert "Implementation: RTL silicon" in log and "Registration with rdmavt done" in log
    states = re.findall(r"set_link_state: current \w+, new (\w+)", log)
    assert [*dict.fromkeys(states)][:6] == ["POLL", "VERIFY_CAP", "GOING_UP", "INIT", "ARMED",
                                            "ACTIVE"]
    probe = guests.sh("dmesg -x", OTHER_GUEST).partition("changed to PORT_ACTIVE")[0]
    assert not complaints("\n".join(re.findall(r"^\w+ *:(?:warn|err|crit).*", probe, re.M)))
    assert [row["state"] for row in guests.show("guests")] == ["probed", "probed"]


def test_cable_info_is_that_of_the_switchs_end(guests):
    def cable(lid: int, port: int) -> str:
        return ask(guests, f"opasmaquery -o cableinfo -b 128,128 -l {lid} -m {port}")

    ours = cable(guests.lid(GUEST), 1)
    assert b"softhfi".hex(" ") in ours and ours == cable(guests.lid("sw0"), 2)
    assert "Vendor:softhfi" in guests.sh("cat /sys/kernel/debug/hfi1/hfi1_0/qsfp_dump1")


def test_pma_reads_and_clears_the_ports_counters(guests):
    counters = {"Rcv Errors": "rcv_errors", "Local Link Integ Err": "local_link_integrity_errors",
                "Link Error Recovery": "link_error_recovery", "Rcv FECN": "rcv_fecn",
                "Exc. Buffer Overrun": "excessive_buffer_overruns",
                "FM Config Errors": "fm_config_errors", "Rcv BECN": "rcv_becn",
                "Rcv Rmt Phys Err": "rcv_remote_physical_errors",
                "Uncorrectable Errors": "uncorrectable_errors"}
    clear = f"opapmaquery -o clearportstatus -l {guests.lid(GUEST)} -n 0x2"
    ask(guests, clear)
    for value, name in enumerate(counters.values(), 11):
        guests.softhfi("set", f"{GUEST}/1", name, value)
    before, seen, after = guests.counters(GUEST), pma(guests), guests.counters(GUEST)
    assert [seen[label] for label in counters] == list(range(11, 11 + len(counters)))
    assert before["rcv_packets"] < seen["Rcv Pkts"] <= after["rcv_packets"]
    ask(guests, clear)
    assert not any(guests.counters(GUEST)[name] for name in counters.values())


def test_16b_packets_reach_the_driver_and_are_answered(guests):
    """A LID beyond 0xbfff makes a host send 16B. No switch can route the answer back to it."""
    sender, lid = "host4", guests.lid(GUEST)
    guests.sh(f"cd {TRACING}; echo >trace; echo hfi1_rcvhdr input_ibhdr >>set_event")
    old = guests.lid(sender)
    try:
        assert_sends(guests)
        guests.exec("opaportconfig -L 0xc005", host=sender)
        guests.spawn(f"opasmaquery -o nodedesc -l {lid}", host=sender)
        wait_until(lambda: f"reason=no_route slid={lid:#x} dlid=0xc005" in guests.trace(),
                   "the guest's answer")
    finally:
        guests.exec(f"opaportconfig -L {old}", host=sender)
        trace = guests.sh(f"cd {TRACING}; echo !hfi1_rcvhdr !input_ibhdr >>set_event; cat trace")
    assert re.search(r"hfi1_rcvhdr: .* eflags 0x0 etype 2,IB", trace), trace
    assert re.search(r"hfi1_rcvhdr: .* eflags 0x0 etype 4,BYPASS.*\n.*\(16B\).*slid:0xc005",
                     trace), trace


def test_faults_captures_and_path_on_a_guests_port(guests):
    assert "arrives" in guests.softhfi("path", GUEST, IMITATED).stdout
    capture = guests.scratch / "guest.pcap"
    capturing = guests.start("softhfi", "capture", "-w", capture, f"{GUEST}/1")
    wait_until(lambda: capture.exists() and capture.stat().st_size, "the capture to start")
    damaged = f"grep -h . {PORT}/../../hw_counters/RxICrcErr*"
    before = int(guests.sh(damaged))
    fault = guests.softhfi(f"fault add corrupt {GUEST}/1 direction in attribute NodeDescription "
                           "count 1").stdout.strip()
    answer = ask(guests, f"opasmaquery -o nodedesc -l {guests.lid(GUEST)}")
    guests.softhfi(f"fault delete {fault}")
    capturing.kill(signal.SIGINT)
    capturing.wait()
    wait_until(lambda: int(guests.sh(damaged)) == before + 1, "the driver's count of bad ICRCs")
    assert GUEST in answer and f"{GUEST} hfi1_0".encode() in capture.read_bytes()
    assert "is a guest" in guests.softhfi(f"fault add silent {GUEST}", status=1).stderr


@pytest.mark.parametrize("kind, report", [
    ("sdma", r"SDMA \(15\) engine error: 0x4000"),
    ("halt", r"Send Context \d+\(\d+\) Error: InconsistentSop(?s:.*)restarting send context"),
    ("freeze", "Receive Error: RxRcvQpMapTableUncErr"),
])
def test_driver_recovers_from_a_chip_error(guests, kind, report):
    assert_pings(guests)
    console = Console(guests)
    guests.softhfi("fault delete " + guests.softhfi(f"fault add {kind} {GUEST}").stdout)
    console.wait_for(report)
    assert_sends(guests)
    assert_pings(guests)
    assert not re.search("imeout|ime out|not halting|Call Trace|Link down", console.read())


def test_driver_recovers_from_a_pulled_cable(guests):
    console, downs = Console(guests), pma(guests)["Link Downed"]
    guests.softhfi(f"link down {GUEST}")
    console.wait_for("Unexpected link down")
    assert "DOWN" in guests.sh(f"cat {PORT}/state")
    guests.softhfi(f"link up {GUEST}")
    guests.await_active(GUEST)
    assert_sends(guests)
    assert_pings(guests)
    assert pma(guests)["Link Downed"] == downs + 1
    assert not complaints(console.read("-l err,warn"))


def test_driver_can_be_reloaded(guests):
    console = Console(guests)
    guests.sh("rmmod hfi1")
    assert guests.show("links", GUEST)[0]["state"] == "Down"
    assert "driver" in guests.softhfi("path", GUEST, IMITATED, status=3).stdout
    guests.sh("modprobe hfi1")
    guests.await_active(GUEST)
    assert_sends(guests)
    assert_pings(guests)
    assert not complaints(console.read("-l err,warn"))

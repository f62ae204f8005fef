# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The errors, completions and events that programs get from Linux and from our imitation."""
import os
import re
import sys

from guests import GUEST, address_of
from harness import ROOT
from judging import PEER, answers, judge
from pyverbs_suite import RUN, listed, results_of, unpack

# test_umad.py and test_verbs_device.py hold the imitation to the same checks.
UMAD_CHECKS = """is_a_character_device registration_errors a_method_has_one_owner_until_it_closes
    old_header_has_no_pkey_index write_errors a_pending_tid_is_refused
    each_agent_gets_its_own_upper_tid a_timeout_returns_the_request a_failed_read_keeps_the_message
    duplicates_share_the_file a_signal_interrupts_a_read issm_has_one_holder_at_a_time""".split()
VERBS_CHECKS = """limits registration bad-request bad-list handles overrun resizing fork undumpable
    raw-commands""".split()
PYVERBS_MODULES = "addr|atomic|cq|cq_events|cqex|device|fork|mr|pd|qp|rdmacm|relaxed_ordering"


def test_linux_passes_our_checks_of_umad(guests):
    script = ("import umadcheck as u, sys\n"
              "for name in sys.argv[1:]: u.join(u.in_child(u.CHECKS[name])); print(name)")
    (guests.scratch / "umadcheck.py").write_bytes(
        (ROOT / "tests/e2e/clients/daemon/umadcheck.py").read_bytes())
    done = guests.exec(sys.executable, "-c", script, *UMAD_CHECKS, host=GUEST)
    assert done.stdout.split() == UMAD_CHECKS


def test_linux_passes_our_checks_of_uverbs(guests):
    passed = guests.sh("\n".join(f"verbscheck {name}" for name in VERBS_CHECKS))
    assert passed.split() == ["passed"] * len(VERBS_CHECKS)


def test_verbs_calls(guests):
    judge(lambda host: answers(guests.exec("verbsprobe", host=host).stdout), 300, {
        r"QP ah_attr.dlid 0xc000|address\(1, 0, true, 2\)": "Addresses",
        "ibv_query_gid.*": "GID 5"})


def converse(guests, requester, responder):
    fifo = guests.scratch / "greetings"
    fifo.unlink(missing_ok=True)
    os.mkfifo(fifo)
    guests.run("bash", "-o", "pipefail", "-c",
               f"softhfi exec -n {requester} -- peerprobe requester <{fifo} 2>requester | "
               f"softhfi exec -n {responder} -- peerprobe responder >{fifo} 2>responder")
    return answers("".join((guests.scratch / end).read_text()
                           for end in ("requester", "responder")))


def test_completions_of_a_requester(guests):
    judge(lambda host: converse(guests, host, PEER), 170)


def test_completions_of_a_responder(guests):
    judge(lambda host: converse(guests, PEER, host), 170)


def test_completions_in_loopback(guests):
    judge(lambda host: converse(guests, host, host), 170, {
        r"UC .*, (wrong key|out of range|\w+ forbids|short receive): .*": "Loopback",
        "UC send.*, (receive's key|read-only receive): requester": "Loopback",
        ".C write with data, (wrong key|out of range|region forbids|no receive): responder":
            "Loopback"})


def test_connection_manager(guests):
    judge(lambda host: answers(
        guests.exec("cmprobe", address_of(host), address_of(PEER), host=host).stdout), 80)


def test_user_contexts(guests):
    def ask(host):
        lid = int(guests.sh("cat /sys/class/infiniband/hfi1_0/ports/1/lid", host), 16)
        return answers(guests.exec("hfi1probe", lid, host=host).stdout)

    judge(ask, 75, {r"(write|lseek)\(.*|a child's ioctl": "`/dev/hfi1_N`",
                    "context->(runtime_flags|rcvegr_size)": "A user context"})


def test_rdma_cores_python_suite(guests):
    """Every test of the other modules skips on an hfi1, which takes minutes under emulation."""
    unpack(guests.scratch / "tests")
    chosen = [name for name in listed(guests)
              if re.match(rf"tests\.test_({PYVERBS_MODULES})\.", name)]

    def ask(host):
        text = guests.exec(*RUN, *chosen, host=host, timeout=400).stderr
        return {f"{module}.{name}": result for (module, name), result in results_of(text).items()}

    judge(ask, 90)

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""softhfi under Yama. A guest's kernel has it, and its settings are ours to change."""
import re

SCOPE = "/proc/sys/kernel/yama/ptrace_scope"


def under_yama(guests, scope, script):
    """Its output, doctor's and the daemon's log, without the capability that overrides Yama."""
    return guests.sh(f"""
        echo {scope} >{SCOPE}
        trap 'echo 0 >{SCOPE}' EXIT
        export ASAN_OPTIONS=detect_leaks=0 # which would have to trace a sanitized daemon
        SOFTHFI_DIR=/tmp/yama{scope} setpriv --bounding-set=-all --inh-caps=-all \\
            softhfi run -- sh -ec '{script}; softhfi doctor; cat $SOFTHFI_DIR/log'""")


def test_the_daemon_keeps_its_fast_way_and_a_program_its_own_ptracer(guests):
    output = under_yama(guests, 1, "pincheck survivors; pincheck child | tail -n 1; ptracers")
    assert output.splitlines()[:3] == ["passed"] * 3
    assert re.search("^process_vm_readv +ok", output, re.MULTILINE)
    assert "process_vm_readv is refused" not in output


def test_where_only_root_may_trace_the_slow_way_is_taken(guests):
    output = under_yama(guests, 2, "pincheck survivors")
    assert output.startswith("passed\n") and "process_vm_readv is refused" in output
    assert re.search("^process_vm_readv +Operation not permitted", output, re.MULTILINE)

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The tracefs view: shell habits, trace-cmd, and keeping away from the machine's own."""
import re

import pytest

from harness import run, wait_until
from tracing import SMP, parse, records, report

ROOTS = ["/sys/kernel/tracing", "/sys/kernel/debug/tracing"]


@pytest.fixture
def sh(fabric):
    """Runs a script in the view, with every event off and nothing recorded."""
    def shell(script, root=ROOTS[0]):
        return fabric.shell(f"cd {root}\n{script}")

    shell("echo > set_event; echo > set_event_pid; echo 1 > tracing_on; echo > trace")
    fabric.softhfi("trace filter all 0")
    return shell


@pytest.mark.parametrize("root", ROOTS)
def test_enabling_and_reading(fabric, sh, root):
    assert sh("""echo 1 > events/hfi1_rx/enable
                 echo 0 | tee events/hfi1_rx/hfi1_receive_interrupt/enable > /dev/null
                 cat events/enable events/hfi1_rx/{,hfi1_rcvhdr/}enable events/ib_mad/enable""",
              root).split() == ["X", "X", "1", "0"]
    fabric.exec(SMP)
    text = fabric.exec("cat", f"{root}/trace").stdout
    assert text.startswith("# tracer: nop\n#\n# entries-in-buffer/entries-written: 4/4 ")
    assert "host2-3       [000] ..... " in text and parse(text) == parse(fabric.trace())
    assert sh("sed -n '$=' trace; grep -c rcvhdr per_cpu/cpu0/trace; echo > trace; wc -l < trace",
              root).split() == ["16", "4", "12"]


def test_set_event(sh):
    assert sh("""echo 'ib_umad:*' hfi1_rcvhdr > set_event
                 sh -c 'echo "!ib_umad_read_send" >> set_event'
                 cat set_event""").split() == [
        "hfi1_rx:hfi1_rcvhdr", "ib_umad:ib_umad_read_recv", "ib_umad:ib_umad_write"]
    assert sh("echo '*:*' > set_event; cmp set_event available_events; cat events/enable") == "1\n"
    assert sh("ls -d events/*/*/enable | wc -l") == sh("wc -l < available_events")


def test_filters_and_pids(fabric, sh):
    sh("""echo ib_mad_handle_ib_smi > set_event
          echo 'hop_ptr >= 2' > events/ib_mad/filter
          awk '$2 ~ /^sw/ { print $1 }' saved_cmdlines > set_event_pid""")
    fabric.exec(SMP)
    assert {(record["task"], record["fields"]["hop_ptr"]) for record in records(fabric)} == {
        ("sw1", 2), ("sw1", 3), ("sw0", 2)}
    assert sh("""cd events/ib_mad/ib_mad_handle_ib_smi
                 cat filter; echo 0 > filter; cat filter""") == "hop_ptr >= 2\nnone\n"


def test_a_pid_is_listed_once_and_takes_no_more_room(sh):
    assert sh("echo 7 7 8 7 > set_event_pid; cat set_event_pid").split() == ["7", "8"]
    assert len(sh("""echo $(seq 256) > set_event_pid && /bin/echo 256 >> set_event_pid &&
                     cat set_event_pid""").split()) == 256


@pytest.mark.parametrize("command, message", [
    ("echo 2 > events/enable", "Invalid argument"),
    ("/bin/echo nosuch >> set_event", "Invalid argument"),
    ("echo function | tee current_tracer", "Invalid argument"),
    ("echo traceoff > events/hfi1_rx/hfi1_rcvhdr/trigger", "Invalid argument"),
    ("echo 0 > buffer_size_kb", "Invalid argument"),
    ("echo 1 > available_events", "Permission denied"),
    ("echo 1 > nosuch", "Permission denied"),
    ("cat events/sched/enable", "No such file"),
    ("cat trace_marker", "Permission denied"),
    ("mkdir instances/mine", "Operation not permitted"),
    ("echo 0 > tracing_on; echo text > trace_marker", "Bad file descriptor"),
])
def test_refusals(sh, command, message):
    assert message in sh(f"! {{ {command}; }} 2>&1")


def test_markers_and_trace_pipe(fabric, sh):
    sh("echo 1 > events/ib_umad/ib_umad_write/enable; echo before > trace_marker")
    reader = fabric.spawn("cat", f"{ROOTS[0]}/trace_pipe")
    reader.wait_for(r"bash-\d+ .* tracing_mark_write: before$")
    fabric.exec("smpdump -D 0 0x10")
    fabric.exec("/usr/bin/python3", "-c",
                f"open('{ROOTS[0]}/trace_marker', 'w').write('\\x1b end')")
    reader.wait_for(r"ib_umad_write.*\n +python3-\d+ .*: \\x1b end$")
    wait_until(lambda: "entries: 0\n" in sh("cat per_cpu/cpu0/stats"))
    reader.kill()

    sh(r"printf 'kept\a\n' > trace_marker")
    fabric.softhfi("trace save marker.dat")
    assert "tracing_mark_write: kept\\x07\n" in report(fabric.scratch / "marker.dat")
    assert "kept" in sh("dd if=trace_pipe iflag=nonblock status=none 2>&1 || :")


def test_size_and_mode(new_fabric):
    fabric = new_fabric()
    text = fabric.shell(f"""cd {ROOTS[0]}; echo 8 > buffer_size_kb; echo 0 > options/overwrite
                            ibnetdiscover > /dev/null
                            cat buffer_size_kb trace_options per_cpu/cpu0/stats""")
    assert re.match(r"8\nnooverwrite\nentries: \d+\noverrun: 0\n(.*\n){4}dropped events: [1-9]",
                    text)


def trace_cmd(fabric, arguments):
    done = fabric.exec("trace-cmd " + arguments)
    assert not re.search(r"Error|Invalid|No such|[Ff]ail", done.stdout + done.stderr), done
    return done.stdout


def test_trace_cmd_list_start_stop_show_extract(fabric, sh):
    assert "hfi1_rx:hfi1_rcvhdr\n" in trace_cmd(fabric, "list -e")
    assert "field:u32 etail;" in trace_cmd(fabric, "list -F -e hfi1_rcvhdr")
    trace_cmd(fabric, "start -e ib_umad -e input_ibhdr")
    fabric.exec(SMP)
    trace_cmd(fabric, "stop")
    fabric.exec(SMP)
    assert "Tracing is disabled" in trace_cmd(fabric, "stat")
    shown = parse(trace_cmd(fabric, "show"))
    assert [line[4] for line in shown] == 2 * [
        "ib_umad_write", "input_ibhdr", "input_ibhdr", "ib_umad_read_recv"]
    trace_cmd(fabric, "extract -o extracted.dat")
    assert parse(report(fabric.scratch / "extracted.dat")) == shown
    assert not records(fabric)
    trace_cmd(fabric, "reset")
    assert sh("cat events/enable") == "0\n"


def test_trace_cmd_record_outlasts_the_ring(new_fabric):
    fabric = new_fabric("--trace-size 64K")
    drained = f"grep -q 'entries: 0' {ROOTS[0]}/per_cpu/cpu0/stats"
    script = 10 * f"ibnetdiscover > /dev/null; until {drained}; do sleep 0.01; done; "
    trace_cmd(fabric, "record -e ib_umad_write -f 'base_version == 1' -e ib_umad_read_recv "
                      f'sh -c "{script}"')
    text = report(fabric.scratch / "trace.dat")
    events = [line[4] for line in parse(text)]
    assert "DROPPED" not in text and len(events) * 100 > 64 * 1024
    assert events.count("ib_umad_write") == events.count("ib_umad_read_recv")


# As root in private namespaces, with decoys in the places of the machine's own files.
AS_ROOT = """
for place in /sys/kernel /proc/sys/kernel; do mount -t tmpfs decoy $place; done
mkdir -p /sys/kernel/tracing /sys/kernel/debug/tracing
decoys=$(echo /sys/kernel/{,debug/}tracing/{trace,tracing_on,set_event} \
              /proc/sys/kernel/{ftrace_enabled,kptr_restrict,stack_tracer_enabled})
for file in $decoys; do echo decoy > $file; done
softhfi run -- strace -f -o calls -e trace=%file,mount,umount2 bash -ec '
    trace-cmd start -e ib_mad; trace-cmd stop; trace-cmd extract; trace-cmd record -e all true
    cd /sys/kernel; echo 0 > debug/tracing/tracing_on; echo > tracing/../tracing/trace
    echo 0 > /proc/sys/kernel/ftrace_enabled
    mount -t tracefs nodev /sys/kernel/tracing
    ! mount -t debugfs nodev /mnt || exit
    ! mount --bind /sys/kernel/tracing /mnt || exit
    ! umount -l /sys/kernel/debug' >&2
cat $decoys
"""


def test_root_never_reaches_the_machines_own(tmp_path):
    done = run("unshare", "--map-root-user", "--mount", "bash", "-ec", AS_ROOT, cwd=tmp_path)
    assert done.stdout == 9 * "decoy\n"
    calls = [line for line in (tmp_path / "calls").read_text().splitlines() if "execve" not in line]
    assert any("trace/view/debug/tracing" in line for line in calls)
    assert not [line for line in calls if re.search(
        r'"(/sys/kernel/)?(tracing|debug)|"/proc/(kallsyms|sys/kernel/(ftr|kptr|stack))|mount2?\(',
        line)]


NEWER_MOUNT_CALLS = """
import ctypes, errno
libc, here, tracing = ctypes.CDLL(None, use_errno=True), -100, b"/sys/kernel/tracing"
for name, number, *words in [
        ("fsopen", 430, b"tracefs", 0), ("fsopen", 430, b"debugfs", 0),
        ("fspick", 433, here, tracing, 0), ("open_tree", 428, here, tracing, 1),
        ("mount_setattr", 442, here, tracing, 0, bytes(32), 32),
        ("move_mount", 429, here, b"/mnt", here, tracing, 0), ("fsopen", 430, b"tmpfs", 0)]:
    for call in lambda: getattr(libc, name)(*words), lambda: libc.syscall(number, *words):
        print("done" if call() >= 0 else errno.errorcode[ctypes.get_errno()])
"""


def test_the_newer_mount_calls_are_guarded_too(fabric):
    """ENOSYS sends Debian 13's mount back to mount()."""
    answers = fabric.exec("unshare", "--map-root-user", "--mount", "/usr/bin/python3", "-c",
                          NEWER_MOUNT_CALLS).stdout.split()
    assert answers == 10 * ["ENOSYS"] + 2 * ["EPERM"] + 2 * ["done"]

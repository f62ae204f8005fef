# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""libsofthfi-trace, alone and on a fabric."""
import json
import struct

from harness import BUILD, ROOT, run
from tracing import SMP, parse, records, report


def steps(who, count):
    return [f"who={who} number={number}" for number in range(count)]


def test_alone_it_saves_a_file(tmp_path):
    run("trace-application 2 3 asked.dat", cwd=tmp_path, env={"SOFTHFI_TRACE_FILE": "exit.dat"})
    for name in ("asked.dat", "exit.dat"):
        lines = parse(report(tmp_path / name))
        assert [line[5] for line in lines] == steps("main", 3) + 2 * steps("thread", 3)
        assert {line[0] for line in lines} == {"trace-applicati"}
        assert len({line[1] for line in lines}) == 3
        assert [line[2] for line in lines[3:]] == [lines[3][2]] * 6 != [lines[0][2]] * 6
    failed = run("trace-application 0 1 /nowhere/a.dat", status=1)
    assert "No such file" in failed.stderr


def test_the_clock_option_holds_a_whole_string(tmp_path):
    """Otherwise trace-cmd takes its own heap for the clock's name, and may print raw counts."""
    run("trace-application 0 1 a.dat", cwd=tmp_path)
    options = (tmp_path / "a.dat").read_bytes().split(b"options  \0")[1]
    kind, size = struct.unpack_from("=HI", options)
    assert (kind, options[6:6 + size]) == (4, b"[mono]\n\0")


def test_its_memory_is_fixed(tmp_path):
    run("trace-application 0 100000 a.dat", cwd=tmp_path, env={"SOFTHFI_TRACE_SIZE": "8K"})
    text = report(tmp_path / "a.dat")
    assert f"[{100000 - len(parse(text))} EVENTS DROPPED]" in text and len(parse(text)) < 300


def test_the_two_installed_headers_suffice(tmp_path):
    (tmp_path / "softhfi").mkdir()
    for name in ("trace.h", "define.h"):
        (tmp_path / "softhfi" / name).write_bytes((ROOT / "trace" / name).read_bytes())
    example = (ROOT / "docs/tracing.md").read_text().split("```c\n")[1].split("```")[0]
    (tmp_path / "app.c").write_text(example)
    run(f"cc -Wall -Wextra -Werror -I. app.c -L{BUILD}/trace -lsofthfi-trace", cwd=tmp_path)
    run("./a.out", cwd=tmp_path, env={"LD_LIBRARY_PATH": f"{BUILD}/trace"})
    assert parse(report(tmp_path / "app.dat"))[0][4:] == ("request_sent", "peer=host1 xid=0x2a")


def test_it_joins_the_fabrics_timeline(new_fabric):
    fabric = new_fabric("-e '!hfi1_*' -e '!ib_*' -e ib_umad_write")
    fabric.shell(f"{SMP}; trace-application 1 2; {SMP}")
    shown = parse(fabric.trace())
    assert [line[5] if line[4] == "step" else line[0] for line in shown] == (
        ["host0"] * 2 + steps("main", 2) + steps("child", 2) + steps("thread", 2) + ["host0"] * 2)
    assert len(json.loads(fabric.softhfi("trace stats -j").stdout)) == 4
    fabric.softhfi("trace save a.dat")
    assert parse(report(fabric.scratch / "a.dat")) == shown
    assert len(records(fabric, "-n", "trace-applicati")) == 6

    fabric.shell("trace-cmd extract -o b.dat")
    assert [line[3:] for line in parse(report(fabric.scratch / "b.dat"))] == [
        line[3:] for line in shown]


def test_later_runs_inherit_switches_and_filters(new_fabric):
    fabric = new_fabric()
    fabric.exec("trace-application 0 1")
    fabric.softhfi("trace", "filter", "application:step", 'number == 2 && who != "child"')
    fabric.softhfi("trace clear")
    fabric.exec("trace-application 0 5")
    fabric.softhfi("trace disable application")
    fabric.exec("trace-application 0 5")
    assert [record["text"] for record in records(fabric)] == ["who=main number=2"]


def test_ended_programs_do_not_pile_up(new_fabric):
    fabric = new_fabric()
    fabric.shell("for _ in {1..70}; do trace-application 0 1; done",
                 env={"SOFTHFI_TRACE_SIZE": "8"})
    assert len(list(fabric.dir.glob("trace/program-*"))) == 64

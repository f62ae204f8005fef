# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""softhfid and the shim in bad conditions."""
import array
import json
import os
import re
import signal
import socket
import struct
import sys
from pathlib import Path

import pytest

from clients.daemon import umadcheck
from harness import BUILD, Fabric, run, start, state_of, steady, wait_until
from rdmacm import CLIENT, SERVER, converse, serve

CLIENTS = Path(umadcheck.__file__).parent
SHIM = BUILD / "libsofthfi-preload.so"
VERSION = 3  # of emu/abi/protocol.h


def python(fabric, script, how="exec", **options):
    return getattr(fabric, how)(sys.executable, "-uc", f"from umadcheck import *\n{script}",
                                env={"PYTHONPATH": str(CLIENTS)}, **options)


def rping(fabric):
    arguments = f"-a {SERVER} -C 20 -S 60000 -V"
    converse(fabric, f"rping -s {arguments}", f"rping -c -I {CLIENT} {arguments}")


def works(fabric):
    assert json.loads(fabric.exec("madload -n 2000 -w 8 0,1,47,1").stdout)["count"] == 2000


def status_field(path, name):
    return int(re.search(rf"^{name}:\s*(\d+)", path.read_text(), re.MULTILINE)[1])


def holdings(fabric):
    process = Path(f"/proc/{fabric.pid}")
    return len(os.listdir(process / "fd")), (process / "maps").read_text().count("memfd:")


def wake_ups(fabric):
    return sum(status_field(task / "status", f"{kind}_ctxt_switches")
               for task in Path(f"/proc/{fabric.pid}/task").iterdir()
               for kind in ("voluntary", "nonvoluntary"))


def test_the_chosen_loop_runs_and_an_idle_daemon_never_wakes(new_fabric, loop):
    fabric = new_fabric(loop=loop)
    threads = [(task / "comm").read_text() for task in Path(f"/proc/{fabric.pid}/task").iterdir()]
    assert threads == ["softhfid\n", "io_uring\n" if loop == "uring" else "epoll\n"]
    works(fabric)
    python(fabric, "fd = open_agent(); print('open'); readable(fd)", "spawn").wait_for("open")
    steady(lambda: wake_ups(fabric), 1.5)


def test_in_the_foreground(tmp_path):
    env = {"SOFTHFI_DIR": str(tmp_path / ("long" * 40))}
    with start("softhfid -t star:3", env=env) as daemon:
        daemon.wait_for("serves 4 nodes")
        assert "already running" in run("softhfid", env=env, status=2).stderr
        assert "host2" in run("softhfi exec -- smpquery -D nodedesc 0,1,3", env=env).stdout
        daemon.kill(signal.SIGINT)
        daemon.wait()
    assert os.listdir(env["SOFTHFI_DIR"]) in ([], ["lock"])


@pytest.mark.parametrize("arguments, env, message", [
    ("--seed", {}, "--seed needs a value"), ("--seed=-1", {}, "takes a number"),
    ("--sm magic", {}, "static|opafm|opensm|none"), ("--strict=1", {}, "takes no value"),
    ("-t pair -tpair", {}, "given twice"), ("pair", {}, "does not take 'pair'"),
    ("", {"SOFTHFI_LOOP": "select"}, "takes uring or epoll")])
def test_bad_options(tmp_path, arguments, env, message):
    env = {"SOFTHFI_DIR": str(tmp_path / "f"), **env}
    assert message in run(f"softhfid {arguments}", env=env, status=1).stderr


def test_a_killed_daemon_fails_blocked_clients_and_leaves_room_for_the_next(new_fabric, loop):
    fabric = new_fabric(loop=loop)
    blocked = [python(fabric, f"fd = open_agent(); print('waiting')\n{script}", "spawn")
               for script in ("with fails(errno.EIO): os.read(fd, 320)",
                              "p = select.poll(); p.register(fd, select.POLLIN)\n"
                              "assert p.poll()[0][1] & select.POLLERR\n"
                              "with fails(errno.EIO): register(fd)\n"
                              "with fails(errno.EIO): ask(fd, 1)",
                              "os.open(ISSM, os.O_RDWR)\n"
                              "with fails(errno.EIO): os.open(ISSM, os.O_RDWR)")]
    for client in blocked:
        client.wait_for("waiting")
    wait_until(lambda: "IsSM" in fabric.exec("smpquery -D portinfo 0").stdout)
    busy = fabric.spawn("madload -n 100000000 -w 64 0,1")
    wait_until(lambda: any(row.get("pid") == busy.pid for row in fabric.show("agents")))
    listener = serve(fabric, f"rping -s -a {SERVER}")
    wait_until(lambda: all(state_of(client.pid) == "S" for client in blocked))
    fabric.kill()
    for client in blocked:
        client.wait()
    assert "Input/output error" in busy.wait(1).stderr
    assert listener.wait(None).returncode > 0
    fabric.up()
    works(fabric)


def test_in_a_container_on_one_core(tmp_path):
    confine = ("taskset", "-c", min(os.sched_getaffinity(0)), "refusing",
               "io_uring,userfaultfd,process_vm")
    script = (f"madload -n 2000 0,1 && {{ rping -s -a {SERVER} -C 20 -S 60000 -V & }} && "
              "until softhfi show cm | grep -q LISTEN; do sleep 0.01; done && "
              f"softhfi exec -n host2 -- rping -c -a {SERVER} -C 20 -S 60000 -V && wait $! && "
              "cat $SOFTHFI_DIR/log")
    log = run(*confine, "softhfi", "run", "--", "sh", "-c", script, env={"SOFTHFI_LOOP": None})
    assert "with epoll" in log.stdout and "using /proc/self/mem" in log.stdout
    refused = run(*confine, "softhfi", "run", "true", env={"SOFTHFI_LOOP": "uring"}, status=2)
    assert "io_uring is refused" in refused.stderr


def test_running_out_of_descriptors(tmp_path, loop):
    script = ("from umadcheck import *\nfds = []\n"
              "with fails(errno.ENFILE):\n"
              "    while True: fds.append(open_agent())\n"
              "ask(fds[0], 1); assert answer(fds[0]) == 1\n"
              "subprocess.run(['softhfi', 'show', 'agents'], check=True)\n"
              "while fds: os.close(fds.pop())\n"
              "fd = open_agent()\n"
              "with fails(errno.EMFILE):\n"
              "    while True: fds.append(os.dup(0))\n"
              "with fails(errno.EMFILE): open_agent()\n"
              "ask(fd, 1); assert answer(fd) == 1\n"
              "assert register(fd) == 1\n"
              "os.close(fds.pop()); print(open(os.environ['SOFTHFI_DIR'] + '/log').read())")
    output = run("prlimit", "--nofile=100", "softhfi", "run", "--", sys.executable, "-c", script,
                 env={"PYTHONPATH": str(CLIENTS), "SOFTHFI_LOOP": loop}).stdout
    assert "too many open files; raise `ulimit -n`" in output


def test_what_open_files_make_leaves_descriptors_for_commands(new_fabric):
    fabric = new_fabric()
    run(f"prlimit --pid {fabric.pid} --nofile=100")
    fabric.spawn("verbscheck channel-hoard").wait_for("^ready$")
    assert holdings(fabric)[0] <= 100 - 24
    assert "too many open files; raise `ulimit -n`" in fabric.log()
    assert len(fabric.show("qps")) == 1


@pytest.mark.parametrize("claim", ["port", "context"])
def test_what_a_dead_process_held_is_free_at_once(new_fabric, loop, claim):
    fabric = new_fabric(loop=loop)
    fabric.softhfi("set host0 contexts 1")
    assert fabric.exec(sys.executable, CLIENTS / "rivals.py", claim).stdout == "claimed\n"


def test_a_flood_of_connections_is_turned_away(new_fabric):
    fabric = new_fabric()
    before = steady(lambda: holdings(fabric))
    run(f"prlimit --pid {fabric.pid} --nofile=60")
    sockets = [socket.socket(socket.AF_UNIX) for _ in range(100)]
    for each in sockets:
        each.connect(str(fabric.dir / "devices"))
    assert sockets[-1].recv(1) == b""
    assert "Too many open files" in fabric.log()
    for each in sockets:
        each.close()
    wait_until(lambda: holdings(fabric) == before)
    works(fabric)


def begin_show(fabric, table):
    """Returns once the reply has begun."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(fabric.dir / "control"))
        connection.sendall(json.dumps({"command": "show", "table": table}).encode() + b"\n")
        reply = connection.makefile("rb")
    assert reply.peek(1)
    return reply


def test_a_long_reply_is_made_as_it_is_read_while_others_are_served(new_fabric, loop):
    fabric = new_fabric("-t fattree:2000", loop=loop)
    before = steady(lambda: holdings(fabric))
    last = fabric.show("nodes")[-1]["node"]
    with begin_show(fabric, "counters") as reply:
        fabric.softhfi(f"set {last}/1 link_downed 7")
        fabric.softhfi("pause")
        rows = json.load(reply)["result"]
    assert [(row["node"], row["port"]) for row in rows if row["link_downed"]] == [(last, 1)]
    assert len({(row["node"], row["port"]) for row in rows}) == len(rows)
    assert len(rows) == 2 * fabric.status()["links"]

    begin_show(fabric, "counters").close()
    wait_until(lambda: holdings(fabric) == before)
    with begin_show(fabric, "counters") as reply:
        fabric.down()
        assert not reply.read().endswith(b"\n")


def call(connection, request):
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with ours:
        with theirs:
            ours.send(request)
            connection.sendmsg([b"x"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS,
                                         array.array("i", [theirs.fileno()]))])
        return ours.recv(1000)[:8]


def test_malformed_calls_get_errors(fabric):
    def opening(kind=b"umad", name=b"0", host=0):
        return struct.pack("=II16s240sIiQ", VERSION, 0x7fff0000, kind, name, host, os.O_RDWR, 0)

    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(fabric.dir / "devices"))
        connection.send(b"noise")
        assert call(connection, b"x") == b""
        for request, error in [(struct.pack("=II", 99, 0), 71),
                               (struct.pack("=II", VERSION, 0), 9),
                               (opening()[:-1], 22), (opening(host=4), 19),
                               (opening(kind=b"x" * 16), 19), (opening(name=b"9" * 240), 2),
                               (opening(), 0), (opening(), 22),
                               *((struct.pack("=II", VERSION, op), 22)
                                 for op in (2, 4, 5, 6, 99))]:
            assert call(connection, request) == struct.pack("=Ii", VERSION, -error)
    assert f"shim of protocol version 99, and ours is {VERSION}" in fabric.log()
    works(fabric)


def test_the_shim_names_a_daemon_of_another_version(tmp_path):
    (tmp_path / "hosts/0/dev/infiniband").mkdir(parents=True)
    (tmp_path / "hosts/0/dev/infiniband/umad0").touch()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(tmp_path / "devices"))
        listener.listen()
        with start("cat /dev/infiniband/umad0",
                   env={"LD_PRELOAD": str(SHIM), "SOFTHFI_DIR": str(tmp_path)}) as client:
            with listener.accept()[0] as connection:
                channel = socket.recv_fds(connection, 1, 1)[1][0]
                os.read(channel, 1000)
                os.write(channel, struct.pack("=Ii", 99, 0))
                os.close(channel)
            assert f"protocol version 99 and this shim version {VERSION}" in client.wait(1).stderr
            assert "Protocol error" in client.stderr


def test_a_client_built_with_asan(fabric):
    assert json.loads(fabric.exec("madload-asan -n 2000 -w 8 0,1").stdout)["count"] == 2000


def symbols(library):
    listing = run("readelf", "--wide", "--dyn-syms", library).stdout
    return set(re.findall(r"(?:GLOBAL|WEAK) +(?:DEFAULT|PROTECTED) +\d+ (\w+)", listing))


def test_the_shim_needs_only_libc_and_exports_only_what_it_replaces():
    needed = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", SHIM).stdout)
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]
    libraries = re.findall(r"lib(?:c|psm2|pmix|fabric|ibverbs)\.so\.\d+ .* => (\S+)",
                           run("ldconfig -p").stdout)
    replaced = set().union(*map(symbols, libraries))
    assert {"read", "poll", "open"} <= symbols(SHIM)
    assert not symbols(SHIM) - replaced


def test_the_shim_is_harmless_without_a_fabric():
    script = "exec 3</dev/null; exec 3<&-; echo a | cat; ls /dev/infiniband/umad0 2>&1; echo b"
    plain = run("bash", "-c", script)
    loaded = run("bash", "-c", script, env={"LD_PRELOAD": str(SHIM)})
    assert (loaded.stdout, loaded.stderr) == (plain.stdout, "")


VICTIMS = ["madload -n 10000000 -w 64 0,1,47,1", "madload -n 10000000 0,1,30", "ibping -S",
           "ibv_asyncwatch", "ibsysstat -S",
           "ucmatose -b 127.77.0.2", f"rping -c -a {SERVER} -p 7001 -S 60000 -V",
           "psmcheck . 0 1000"]


def test_soak():
    with Fabric("-e none", env={"ASAN_OPTIONS": "quarantine_size_mb=0"}) as fabric:
        def torment(count, seed):
            servers = fabric.spawn("sh", "-c", f"while :; do rping -s -a {SERVER} -p 7001 -P; done")
            tormentors = [
                fabric.spawn(sys.executable, CLIENTS / "soak.py", "kill", count, seed, *VICTIMS,
                             host="host1"),
                fabric.spawn(sys.executable, CLIENTS / "soak.py", "scribble", count / 500, seed,
                             host="host3"),
                fabric.spawn(sys.executable, CLIENTS / "soak.py", "spoil", count // 20, seed,
                             "verbscheck busy", "hfi1raw busy", host="host3")]
            while any(each.returncode is None for each in tormentors):
                works(fabric)
                rping(fabric)
            assert [each.wait().stdout for each in tormentors] == ["done\n"] * 3
            servers.kill()

        def heap_kb():
            return status_field(Path(f"/proc/{fabric.pid}/status"), "RssAnon")

        torment(100, 1)
        before, heap = steady(lambda: holdings(fabric), 0.3), heap_kb()
        torment(1000, 2)
        wait_until(lambda: holdings(fabric) == before, "descriptors and mappings to be freed")
        assert not [row for row in fabric.show("agents") if row.get("pid")]
        assert fabric.show("qps") == fabric.show("contexts") == []
        # ASan's allocator keeps more pages, and finds leaks by itself.
        sanitized = "libasan" in Path(f"/proc/{fabric.pid}/maps").read_text()
        assert heap_kb() - heap < (8192 if sanitized else 2048)

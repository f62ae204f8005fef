# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""softhfi-rpcping against itself, against messages built here from the RFCs, and under tshark."""
import re
import signal
import struct
import subprocess

import pytest

from harness import run, softhfi
from rdmacm import SERVER, decode, new_port, serve

MSG, NOMSG, MSGP, DONE, ERROR = range(5)
ERR_VERS, ERR_CHUNK = 1, 2
NFS, PING, NFS_CALLBACK = 100003, 0x20484649, 0x40000000
XID = 0x1234
NO_CHUNKS = [0, 0, 0]


def words(*values):
    return struct.pack(f">{len(values)}I", *values)


def header(*lists, kind=MSG, xid=XID, version=1, credits=1):
    return words(xid, version, credits, kind, *(lists or NO_CHUNKS))


def call(program=NFS, version=4, procedure=0, *arguments, xid=XID, rpc_version=2):
    return words(xid, 0, rpc_version, program, version, procedure, 0, 0, 0, 0, *arguments)


def reply(status=0, *results, xid=XID):
    return words(xid, 1, 0, 0, 0, status, *results)


def pattern(size, xid=XID):
    return bytes((i + xid) * 2654435761 % 2**32 >> 24 for i in range(size))


class Raw:
    """Drives rpcraw."""

    def __init__(self, fabric, verb, port, host):
        self.process = fabric.spawn("rpcraw", verb, SERVER, port, host=host, stdin=subprocess.PIPE)
        self.lines = 0

    def order(self, line):
        self.lines += 1
        self.process.write(line + "\n")
        return self.process.wait_for(rf"^{self.lines}: (.*)\.$")[1]

    def send(self, message):
        assert self.order(f"send {message.hex()}") == ""

    def receive(self):
        return bytes.fromhex(self.order("receive"))

    def exchange(self, message):
        self.send(message)
        return self.receive()

    def segment(self, offset, size):
        key, base = map(int, self.process.wait_for(r"^window (\d+) (\d+)\.").groups())
        return [key, size, *divmod(base + offset, 2**32)]


@pytest.fixture(scope="module")
def server(fabric):
    with serve(fabric, "softhfi-rpcping -s") as process:
        yield process
        assert process.returncode is None


@pytest.fixture
def raw(fabric, server):
    peer = Raw(fabric, "connect", 20049, "host2")
    with peer.process:
        yield peer


def ping(fabric, options, **named):
    return fabric.exec(f"softhfi-rpcping {SERVER} {options}", host="host2", **named)


def test_null_calls_and_callbacks(fabric, server):
    fabric.softhfi("trace clear")
    output = ping(fabric, "-c 3 --callbacks 5").stdout
    assert re.findall(rf"from {SERVER}: seq=(\d) xid=0x\w{{8}} inline time=[\d.]+ ms",
                      output) == ["1", "2", "3"]
    assert "3 calls, 3 replies, 5 callbacks, 0 errors, 0 dropped" in output
    least, mean, most = map(float, re.search(r"mdev = (\S+?)/(\S+?)/(\S+?)/", output).groups())
    assert 0 < least <= mean <= most
    server.wait_for("disconnected: 4 calls, 5 callbacks, 0 refused, 0 dropped")

    trace = fabric.trace()
    xids = re.findall(r"callback from \S+ xid=(\w+) CB_NULL", output)
    assert re.findall(r"(xprtrdma_\w+): (.*)", trace) == [
        (f"xprtrdma_cb_{step}", f"peer=[{SERVER}]:20049 xid={xid}")
        for xid in xids for step in ("call", "reply")]
    assert re.search(r"host2-.*hfi1_rcvhdr(.*\n)+.*cb_call(.*\n)+.*cb_reply(.*\n)+"
                     r".*host0-.*hfi1_rcvhdr", trace)


@pytest.mark.parametrize("size, how", [
    (0, "inline"), (952, "inline"), (953, "read"), (964, "read"), (965, "read+reply"),
    (4095, "read+reply"), (4096, "read+write"), (1000001, "read+write"), (16 << 20, "read+write")])
def test_echo_chooses_chunks_by_size(fabric, server, size, how):
    output = ping(fabric, f"-c 2 --size {size}").stdout
    assert re.findall(rf"^{size} bytes from .* (\S+) time=", output, re.M) == [how, how]


def test_many_calls_in_flight(fabric, server):
    output = ping(fabric, "-q -c 500 -d 32 --size 5000 --callbacks 100").stdout
    assert "500 calls, 500 replies, 100 callbacks, 0 errors" in output
    assert "seq=" not in output


def test_chunks_of_several_segments(raw):
    data = pattern(3001)
    raw.order(f"put 0 {data[:1000].hex()}")
    raw.order(f"put 5000 {data[1000:].hex()}")
    reads = [1, 44, *raw.segment(0, 1000), 1, 44, *raw.segment(5000, 2001), 0]

    def writes(*sizes):
        return [1, 3, *(word for i, size in enumerate(sizes)
                        for word in raw.segment(10000 * (i + 1), size)), 0]

    answer = raw.exchange(header(*reads, *writes(2000, 2000, 2000), 0, credits=99) +
                          call(PING, 1, 1, 3001))
    assert answer == header(0, *writes(2000, 1001, 0), 0, credits=32) + reply(0, 1, 3001)
    assert bytes.fromhex(raw.order("get 10000 2001") + raw.order("get 20000 1002")) == (
        data[:2000] + b"\0" + data[2000:] + b"\0")


def test_refusals_leave_the_connection_usable(raw, server):
    small, huge = raw.segment(0, 8), raw.segment(0, 2**31)
    echo = call(PING, 1, 1, 2000)
    big_read = [1, 44, *raw.segment(0, 2000), 0]
    bad_chunks = {
        "unknown type": header(kind=9) + call(),
        "padded": header(kind=MSGP) + call(),
        "list cut short": header(1, 0, 0),
        "bad discriminator": header(2, 0, 0) + call(),
        "endless count": header(0, 1, 2**32 - 1, 0) + call(),
        "nine segments": header(0, 1, 9, *small * 9, 0, 0) + call(),
        "nine reads": header(*[1, 40, *small] * 9, 0, 0, 0) + call(),
        "two write chunks": header(0, 1, 1, *small, 1, 1, *small, 0, 0) + call(),
        "two read chunks": header(1, 36, *small, 1, 40, *small, 0, 0, 0) + call(),
        "huge read": header(1, 44, *huge, 1, 44, *huge, 0, 0, 0) + echo,
        "position past the end": header(1, 48, *small, 0, 0, 0) + echo,
        "position unaligned": header(1, 42, *small, 0, 0, 0) + echo,
        "position zero inline": header(1, 0, *small, 0, 0, 0) + call(),
        "no message at all": header(kind=NOMSG),
        "another XID": header() + call(xid=1),
        "write chunk too small": header(*big_read, 1, 1, *small, 0, 0) + echo,
        "reply chunk too small": header(*big_read, 0, 1, 1, *small) + echo,
        "no room for the reply": header(*big_read, 0, 0) + echo,
    }
    for name, message in bad_chunks.items():
        assert raw.exchange(message) == header(ERR_CHUNK, kind=ERROR), name
    assert raw.exchange(header(version=2) + call()) == header(ERR_VERS, 1, 1, kind=ERROR, version=2)

    for message in b"", header()[:15], header()[:27], header(kind=DONE), header() + reply():
        raw.send(message)
    assert raw.exchange(header(credits=0) + call()) == header() + reply()
    assert "dropped a short header of 27 bytes (3 dropped so far)" in server.stdout
    raw.process.kill()
    server.wait_for(f"1 calls, 0 callbacks, {len(bad_chunks) + 1} refused, 5 dropped")


def test_rpc_errors(raw):
    for message, expected in [
        (call(program=7), reply(1)),
        (call(version=2), reply(2, 3, 4)),
        (call(procedure=1), reply(3)),
        (call(PING, 1, 1, 100), reply(4)),
        (call(PING, 1, 2), reply(4)),
        (call(rpc_version=3), words(XID, 1, 1, 0, 2, 2)),
        (call(PING, 1, 1, 4) + b"oops", reply(0, 0, 4) + b"oops"),
    ]:
        assert raw.exchange(header() + message) == header() + expected


def test_callbacks_keep_within_their_credits(raw):
    def next_callback():
        message = raw.receive()
        xid, = struct.unpack_from(">I", message)
        assert message == header(xid=xid, credits=2) + call(NFS_CALLBACK, 1, xid=xid)
        return xid

    assert raw.exchange(header() + call(PING, 1, 2, 4)) == header() + reply()
    xid = next_callback()
    assert raw.exchange(header() + call()) == header() + reply()
    raw.send(header(xid=xid, credits=2) + reply(xid=xid))
    assert next_callback() != next_callback()
    assert raw.exchange(header() + call()) == header() + reply()


def test_a_wrong_key_costs_only_that_connection(fabric, raw, server):
    key, *rest = raw.segment(0, 8)
    raw.order("send " + (header(1, 44, key ^ 0x100, *rest, 0, 0, 0) + call(PING, 1, 1, 8)).hex())
    server.wait_for("connection lost: remote access error")
    assert "1 replies" in ping(fabric, "-c 1").stdout


def against_raw_server(fabric, options):
    port = new_port()
    peer = Raw(fabric, "accept", port, "host0")
    peer.process.wait_for("listening")
    return peer, fabric.spawn(f"softhfi-rpcping {SERVER} -p {port} {options}", host="host2")


def test_the_client_checks_what_comes_back(fabric):
    peer, client = against_raw_server(fabric, "-c 5 -d 2 --size 4 -W 100")

    def next_xid():
        return struct.unpack_from(">I", peer.receive())[0]

    xid = next_xid()
    peer.send(header()[:8])
    peer.send(header(ERR_CHUNK, kind=ERROR, xid=xid, credits=2))
    first, second = next_xid(), next_xid()
    peer.send(header(xid=second) + reply(0, 1, 4, xid=second) + b"oops")
    peer.send(header(xid=first) + reply(0, 0, 4, xid=first) + pattern(4, first))
    xid = next_xid()
    peer.send(header(xid=xid) + reply(1, xid=xid))
    xid = next_xid()
    peer.order("send " + (header(xid=xid) + reply(0, 1, 4, xid=xid) + pattern(4, xid)).hex())
    assert "5 calls, 1 replies, 0 callbacks, 4 errors, 1 dropped" in client.wait(2).stdout
    assert [line.split(": ", 2)[2] for line in client.stderr.splitlines()] == [
        "ERR_CHUNK", "the data came back damaged", "the data reached the server damaged",
        "RPC: Program unavailable"]


def test_a_silent_server_is_reported(fabric):
    _, client = against_raw_server(fabric, "-c 3 -d 3 -W 2")
    assert "lost: the server does not answer" in client.wait(2).stderr
    assert "1 calls, 0 replies" in client.stdout


def test_a_killed_server_is_reported_and_an_interrupt_is_not(fabric):
    port = new_port()
    server = serve(fabric, f"softhfi-rpcping -s -a {SERVER} -p {port}")
    clients = [fabric.spawn(f"softhfi-rpcping {SERVER} -p {port} -c 0 -i 0.02", host=host)
               for host in ("host1", "host2")]
    for client in clients:
        client.wait_for("seq=2")
    clients[0].kill(signal.SIGINT)
    assert "rtt min/avg/max/mdev" in clients[0].wait().stdout
    server.kill()
    assert f"connection to [{SERVER}]:{port} lost: " in clients[1].wait(2).stderr
    assert "no server listens there" in ping(fabric, f"-p {port}", status=2).stderr


def test_a_second_server_says_why_it_cannot_listen(fabric, server):
    assert "the port is taken" in fabric.exec("softhfi-rpcping -s", status=2).stderr


@pytest.mark.parametrize("arguments, message", [
    ("", "give the server's address"), ("-s -c 1", "the server takes only"),
    (f"{SERVER} -c -1", "--count takes a number"), (f"{SERVER} --size 1M", "--size takes a number"),
    (f"{SERVER} -i nan", "--interval takes seconds"),
    (f"{SERVER} --bogus", "unknown option '--bogus'; see 'softhfi-rpcping --help'")])
def test_usage_errors(arguments, message):
    assert message in run(f"softhfi-rpcping {arguments}", status=1).stderr


def test_tshark_finds_the_xids_of_the_trace(tmp_path):
    capture = tmp_path / "rpc.pcap"
    script = f"""
        softhfi-rpcping -s > log &
        until [ -s log ]; do sleep 0.02; done
        for options in '--callbacks 3' '--size 2000' '--size 50000'; do
            softhfi exec -n host1 -- softhfi-rpcping {SERVER} -c 1 $options || exit
        done
    """
    output = softhfi("run", "-t", "pair", "--pcap", capture, "--erf", "21", "-o", "trace.dat",
                     "--", "sh", "-c", script, cwd=tmp_path).stdout
    report = run("trace-cmd", "report", tmp_path / "trace.dat").stdout
    rows = decode(capture, "rpcordma && !_ws.malformed", "rpcordma.xid", "rpc.msgtyp",
                  "_ws.col.Info", "rpcordma.msg_type", "rpcordma.reads_count",
                  "rpcordma.writes_count", "rpcordma.reply_count")

    for step, direction in ("call", "0"), ("reply", "1"):
        traced = re.findall(rf"xprtrdma_cb_{step}: +peer=\[{SERVER}\]:20049 xid=(\w+)", report)
        assert len(traced) == 3
        assert traced == [row[0] for row in rows if row[1] == direction and "CB_NULL" in row[2]]

    null, long, direct = [[row for row in rows if row[0] == xid]
                          for xid in re.findall(r"seq=1 xid=(\w+)", output)]
    assert [row[2].split()[:3] for row in null] == [["V4", "NULL", "Call"], ["V4", "NULL", "Reply"]]
    assert [row[3:] for row in long] == [["1", "1", "0", "1"], ["1", "0", "0", "1"]]
    assert [row[3:] for row in direct] == [["0", "1", "1", "0"], ["0", "0", "1", "0"]]

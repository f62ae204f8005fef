# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Checks of /dev/infiniband/umadN against the kernel's ABI, each run as a host by its name.

Numbers and layouts are written out here from Linux's ib_user_mad.h and user_mad.c, so that they
owe nothing to the code under test. The fabric is the default one: host N has LID N + 1.
"""
import contextlib
import ctypes
import errno
import fcntl
import os
import select
import signal
import stat
import struct
import subprocess
import sys
import threading
import time

REGISTER, UNREGISTER, ENABLE_PKEY, REGISTER2 = 0xc01c1b01, 0x40041b02, 0x1b03, 0xc0281b04
HEADER = struct.Struct("=5I4s4s2s6B16s4sH6x")
UMAD, ISSM = "/dev/infiniband/umad0", "/dev/infiniband/issm0"
DIRECTED, VENDOR, OUI = 0x81, 0x33, 0x001122
GET, GET_RESPONSE, NODE_DESCRIPTION = 1, 0x81, 0x10
PATIENCE = 60
CHECKS = {}


def check(function):
    CHECKS[function.__name__] = function
    return function


@contextlib.contextmanager
def fails(number):
    try:
        yield
    except OSError as error:
        assert error.errno == number, f"{error}, not {errno.errorcode[number]}"
    else:
        raise AssertionError(f"no {errno.errorcode[number]}")


def registration(mgmt_class=DIRECTED, qpn=0, methods=0, flags=0, oui=0, rmpp=0):
    return bytearray(struct.pack("=IIBBHI2QIB3x", 0, qpn, mgmt_class, 1, 0, flags, methods, 0, oui,
                                 rmpp))


def register(fd, **fields):
    request = registration(**fields)
    fcntl.ioctl(fd, REGISTER2, request)
    return struct.unpack_from("=I", request)[0]


def open_agent(flags=0, **fields):
    fd = os.open(UMAD, os.O_RDWR | flags)
    assert register(fd, **fields) == 0
    return fd


def header(agent=0, lid=0xffff, qpn=0, timeout=PATIENCE * 1000, retries=0, sl=0, pkey_index=0):
    return HEADER.pack(agent, 0, timeout, retries, 0, qpn.to_bytes(4, "big"), b"\x80\x01\0\0",
                       lid.to_bytes(2, "big"), sl, 0, 0, 0, 0, 0, b"", b"", pkey_index)


def smp(tid, path=(1,), pointer=0):
    mad = struct.pack(">4BH2BQHHI8xHH", 1, DIRECTED, 1, GET, 0, pointer, len(path), tid,
                      NODE_DESCRIPTION, 0, 0, 0xffff, 0xffff)
    return (mad.ljust(129, b"\0") + bytes(path[:63])).ljust(256, b"\0")


def ask(fd, tid, path=(1,), **fields):
    assert os.write(fd, header(**fields) + smp(tid, path)) == 320


def tid_of(message):
    return struct.unpack_from(">I", message, 64 + 12)[0]


def answer(fd):
    """The TID of the next message, which must be sw0's description."""
    message = os.read(fd, 320)
    assert HEADER.unpack_from(message)[1] == 0 and message[64 + 3] == GET_RESPONSE
    assert message[128:132] == b"sw0\0", message[128:192]
    return tid_of(message)


def readable(fd, seconds=PATIENCE):
    waiter = select.poll()
    waiter.register(fd, select.POLLIN)
    return bool(waiter.poll(seconds * 1000))


def in_child(function):
    pid = os.fork()
    if not pid:
        try:
            function()
            os._exit(0)
        finally:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
    return pid


def join(pid):
    assert os.waitpid(pid, 0)[1] == 0


NOWHERE = (1, 30)  # a switch port without a cable


@check
def is_a_character_device():
    fd = os.open(UMAD, os.O_RDONLY)
    for status in os.fstat(fd), os.stat(UMAD):
        assert stat.S_ISCHR(status.st_mode) and status.st_rdev == os.makedev(231, 0)
    assert fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
    assert not os.isatty(fd)
    with fails(errno.EBADF):
        ask(fd, 1)
    with fails(errno.ESPIPE):
        os.lseek(fd, 0, os.SEEK_SET)
    with fails(errno.ENOTTY):
        fcntl.ioctl(fd, 0x1b7f)
    with fails(errno.ENOENT):
        os.open("/dev/infiniband/umad1", os.O_RDWR)


@check
def registration_errors():
    fd = os.open(UMAD, os.O_RDWR)
    for wrong in ({"qpn": 2}, {"qpn": 1}, {"mgmt_class": 4}, {"mgmt_class": VENDOR, "qpn": 1},
                  {"mgmt_class": VENDOR, "qpn": 1, "oui": 1 << 24}, {"rmpp": 1}):
        with fails(errno.EINVAL):
            register(fd, **wrong)
    with fails(errno.EFAULT):
        fcntl.ioctl(fd, REGISTER2, 8)
    request = ctypes.create_string_buffer(bytes(registration(flags=6)))
    assert ctypes.CDLL(None).ioctl(fd, ctypes.c_ulong(REGISTER2), request) == -1
    assert struct.unpack_from("=I", request, 12) == (1,), "the flags that are supported"

    assert [register(fd) for _ in range(32)] == list(range(32))
    with fails(errno.ENOMEM):
        register(fd)
    with fails(errno.EINVAL):
        fcntl.ioctl(fd, ENABLE_PKEY)
    fcntl.ioctl(fd, UNREGISTER, struct.pack("=I", 7))
    for agent in 7, 32:
        with fails(errno.EINVAL):
            fcntl.ioctl(fd, UNREGISTER, struct.pack("=I", agent))
    assert register(fd) == 7


@check
def a_method_has_one_owner_until_it_closes():
    server = {"mgmt_class": VENDOR, "qpn": 1, "oui": OUI, "methods": 1 << GET}
    first = open_agent(**server)
    with fails(errno.EINVAL):
        open_agent(**server)
    os.close(first)
    open_agent(**server)


@check
def old_header_has_no_pkey_index():
    fd = os.open(UMAD, os.O_RDWR)
    fcntl.ioctl(fd, REGISTER, bytearray(struct.pack("=I16xBBB3xBx", 0, 0, DIRECTED, 1, 0)))
    assert os.write(fd, header()[:56] + smp(1)) == 312
    message = os.read(fd, 1000)
    assert len(message) == HEADER.unpack_from(message)[4] == 312
    assert message[56 + 64:].startswith(b"sw0\0")


@check
def write_errors():
    fd = open_agent()
    for tid, (number, head, mad) in enumerate([
            (errno.EINVAL, header(), lambda tid: smp(tid)[:35]),
            (errno.EINVAL, header(), lambda tid: smp(tid) + b"\0"),
            (errno.EINVAL, header(), lambda tid: smp(tid) + bytes(5000)),
            (errno.EINVAL, header(agent=32), smp),
            (errno.EIO, header(agent=1), smp),
            (errno.EINVAL, header(sl=32), smp),
            (errno.EINVAL, header(), lambda tid: smp(tid, path=(2,))),
            (errno.EINVAL, header(), lambda tid: smp(tid, path=(1,) * 64)),
            (errno.EINVAL, header(), lambda tid: smp(tid, pointer=5))]):
        ask(fd, 2 * tid + 1)
        with fails(number):
            os.write(fd, head + mad(2 * tid + 2))
        assert answer(fd) == 2 * tid + 1
    fcntl.ioctl(fd, UNREGISTER, struct.pack("=I", 0))
    with fails(errno.EIO):
        ask(fd, 100)


@check
def a_pending_tid_is_refused():
    fd = open_agent()
    for tid in 5, 9, 7:
        ask(fd, tid, NOWHERE)
    for tid in 9, 5, 7, 7 + (1 << 32):
        with fails(errno.EINVAL):
            ask(fd, tid)
    for _ in range(2):
        ask(fd, 6)
        assert answer(fd) == 6


@check
def each_agent_gets_its_own_upper_tid():
    uppers = set()
    for fd in open_agent(), open_agent():
        ask(fd, 0xdeadbeef_00000042)
        upper, lower = struct.unpack_from(">II", os.read(fd, 320), 64 + 8)
        assert lower == 0x42
        uppers.add(upper)
    assert len(uppers - {0xdeadbeef}) == 2


@check
def a_timeout_returns_the_request():
    fd = open_agent()
    start = time.monotonic()
    ask(fd, 3, NOWHERE, timeout=20, retries=2)
    with fails(errno.EINVAL):
        os.read(fd, 87)
    message = os.read(fd, 320)
    assert time.monotonic() - start >= 0.06
    expected = bytearray(header(timeout=20, retries=2))
    struct.pack_into("=I", expected, 4, errno.ETIMEDOUT)
    assert len(message) == 88 and message[:64] == expected and tid_of(message) == 3


@check
def a_failed_read_keeps_the_message():
    fd = open_agent(os.O_NONBLOCK)
    with fails(errno.EAGAIN):
        os.read(fd, 320)
    ask(fd, 1)
    assert readable(fd)
    for size in 63, 319:
        with fails(errno.EINVAL):
            os.read(fd, size)
    assert answer(fd) == 1
    with fails(errno.EAGAIN):
        os.read(fd, 320)


@check
def megabytes_travel_by_rmpp():
    agent = {"mgmt_class": VENDOR, "qpn": 1, "oui": OUI, "rmpp": 1}
    server, client = open_agent(methods=1 << 2, **agent), open_agent(**agent)
    for tid, size in enumerate([500, 3000, 3 << 20]):
        data = os.urandom(size)
        mad = struct.pack(">4B4xQ8x3B9xI", 1, VENDOR, 1, 2, tid, 1, 1, 1, OUI) + data
        assert os.write(client, header(lid=1, qpn=1, timeout=0) + mad) == 64 + len(mad)
        first = bytearray(320)
        with fails(errno.ENOSPC):
            os.readv(server, [first])
        assert HEADER.unpack_from(first)[4] == 64 + len(mad) and first[104:] == data[:216]
        assert readable(server, 0)
        assert os.read(server, 4 << 20)[104:] == data
        assert not readable(server, 0)


def by_select(fd):
    return lambda seconds: bool(select.select([fd], [], [], seconds)[0])


def by_epoll(fd):
    waiter = select.epoll()
    waiter.register(fd, select.EPOLLIN)
    return lambda seconds: bool(waiter.poll(seconds))


def by_poll_among_others(fd):
    waiter = select.poll()
    for watched in os.pipe()[0], fd:
        waiter.register(watched, select.POLLIN)
    return lambda seconds: waiter.poll(seconds * 1000) == [(fd, select.POLLIN)]


def by_a_call_that_the_shim_misses(fd):
    entry = ctypes.create_string_buffer(struct.pack("ihh", fd, select.POLLIN, 0))
    libc = ctypes.CDLL("libc.so.6")  # its own poll(), not the first in the search order
    return lambda seconds: libc.poll(entry, 1, seconds * 1000) == 1


@check
def readiness_is_exact():
    for way in by_select, by_epoll, by_poll_among_others, by_a_call_that_the_shim_misses:
        fd = open_agent()
        ask(fd, 1)
        assert readable(fd)
        is_ready = way(fd)
        assert is_ready(PATIENCE) and answer(fd) == 1
        for tid in range(2, 400, 2):
            assert not is_ready(0), way
            ask(fd, tid)
            ask(fd, tid + 1)
            assert is_ready(PATIENCE) and is_ready(0) and answer(fd) == tid, way
            assert is_ready(PATIENCE) and answer(fd) == tid + 1, way
        assert select.select([], [fd], [], 0)[1] == [fd]


@check
def a_backlog_keeps_its_order_and_stays_readable():
    fd = open_agent(os.O_NONBLOCK)
    for tid in range(1, 5001):
        ask(fd, tid)
    register(fd)  # an ioctl comes after earlier writes
    assert [answer(fd) for _ in range(5000)] == list(range(1, 5001))
    assert not readable(fd, 0)


@check
def duplicates_share_the_file():
    fd = open_agent()
    copies = [os.dup(fd), os.dup2(fd, 100), os.dup2(fd, 101, inheritable=False),
              fcntl.fcntl(fd, fcntl.F_DUPFD, 200)]
    os.close(fd)
    for tid, copy in enumerate(copies):
        ask(copy, tid)
        assert answer(copies[0]) == tid
    reader, writer = os.pipe()
    os.dup2(writer, 100)
    os.closerange(101, 300)
    assert ctypes.CDLL("libc.so.6").dup2(writer, 200) == 200
    for plain in 100, 200:
        assert os.write(plain, b"x") == 1 and os.read(reader, 1) == b"x"


@check
def threads_and_children_share_the_file():
    fd = open_agent()
    reader, writer = os.pipe()

    def work(first):
        for tid in range(first, first + 500):
            ask(fd, tid)
            os.write(writer, struct.pack("I", answer(fd)))

    children = [in_child(lambda: work(first)) for first in (0, 500, 1000)]
    threads = [threading.Thread(target=work, args=(first,)) for first in (1500, 2000, 2500)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for child in children:
        join(child)
    assert sorted(struct.unpack("3000I", os.read(reader, 20000))) == list(range(3000))


@check
def the_file_survives_exec_and_vfork():
    fd = open_agent()
    ask(fd, 1)
    subprocess.run(["true"], check=True)  # closes every descriptor in a child of vfork()
    script = f"import umadcheck as u; assert u.answer({fd}) == 1; u.ask({fd}, 2)"
    subprocess.run([sys.executable, "-c", script], cwd=os.path.dirname(__file__), pass_fds=[fd],
                   check=True)
    assert answer(fd) == 2


@check
def a_signal_interrupts_a_read():
    def interrupt(*_):
        raise InterruptedError(errno.EINTR, "alarm")

    fd = open_agent()
    signal.signal(signal.SIGALRM, interrupt)
    for wait in lambda: os.read(fd, 320), lambda: readable(fd):
        with fails(errno.EINTR):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            wait()
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.siginterrupt(signal.SIGALRM, False)
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    ask(fd, 1, NOWHERE, timeout=100)
    assert ctypes.CDLL(None).read(fd, ctypes.create_string_buffer(320), 320) == 88, "SA_RESTART"
    signal.setitimer(signal.ITIMER_REAL, 0)


def is_sm():
    with open("/sys/class/infiniband/hfi1_0/ports/1/cap_mask") as file:
        return bool(int(file.read(), 16) & 2)


@check
def issm_has_one_holder_at_a_time():
    def wait_in_line():
        os.close(holder)
        os.open(ISSM, os.O_RDWR)
        os.write(writer, b"%d" % is_sm())

    assert not is_sm()
    holder = os.open(ISSM, os.O_RDWR)
    assert is_sm()
    with fails(errno.EAGAIN):
        os.open(ISSM, os.O_RDWR | os.O_NONBLOCK)
    reader, writer = os.pipe()
    child = in_child(wait_in_line)
    assert not readable(reader, 0.1)
    os.close(holder)
    assert os.read(reader, 1) == b"1"
    join(child)
    os.close(os.open(ISSM, os.O_RDWR))
    assert not is_sm()


@check
def many_clients_at_once():
    def client():
        os.close(writer)
        fd = open_agent()
        os.write(arrived[1], b"x")
        os.read(reader, 1)
        for tid in range(1, 51):
            ask(fd, tid)
            assert answer(fd) == tid

    reader, writer = os.pipe()
    arrived = os.pipe()
    children = [in_child(client) for _ in range(256)]
    for _ in children:
        assert readable(arrived[0]) and os.read(arrived[0], 1)
    os.close(writer)
    for child in children:
        join(child)


@check
def greedy_clients_hold_nobody_up():
    waiting, deaf, fd = open_agent(), open_agent(), open_agent()
    for tid in range(1, 4097):
        ask(waiting, tid, NOWHERE)
    for tid in range(1, 20001):
        ask(deaf, tid)
    for tid in range(1, 1001):
        ask(fd, tid, timeout=2000)
        assert answer(fd) == tid
    assert not readable(waiting, 0), "the others were served while all 4,096 were pending"
    assert answer(deaf) == 1


@check
def pending_requests_are_limited():
    fd = open_agent()
    for tid in range(1, 65537):
        ask(fd, tid, NOWHERE)
    with fails(errno.ENOMEM):
        ask(fd, 65537, NOWHERE)


if __name__ == "__main__":
    CHECKS[sys.argv[1]]()
    print("passed")

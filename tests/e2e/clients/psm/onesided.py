# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""mpi4py's one-sided calls, on each kind of window and under each kind of epoch.

Each rank acts on the next. Rank 0 prints a line for each case: window, epoch, call and verdict.
"""
import contextlib
from array import array

from mpi4py import MPI

COUNT = 20000  # beyond the eager limit
world = MPI.COMM_WORLD
rank, size = world.rank, world.size
after, before = (rank + 1) % size, (rank - 1) % size


def numbers(owner, count=COUNT):
    return array("q", range(owner << 32, (owner << 32) + count))


def created():
    memory = numbers(0)
    return MPI.Win.Create(memory, 1, comm=world), memory, 0


def allocated():
    window = MPI.Win.Allocate(8 * COUNT, 1, comm=world)
    return window, window.tomemory(), 0


def dynamic():
    window, memory = MPI.Win.Create_dynamic(comm=world), numbers(0)
    window.Attach(memory)
    return window, memory, world.allgather(MPI.Get_address(memory))[after]


@contextlib.contextmanager
def fence(window):
    window.Fence()
    yield
    window.Fence(MPI.MODE_NOSUCCEED)


@contextlib.contextmanager
def lock(window):
    window.Lock(after)
    yield
    window.Unlock(after)


@contextlib.contextmanager
def lock_all(window):
    window.Lock_all()
    yield
    window.Flush_all()
    window.Unlock_all()


@contextlib.contextmanager
def post(window):
    window.Post(world.group.Incl([before]))
    window.Start(world.group.Incl([after]))
    yield
    window.Complete()
    window.Wait()


# A window starts with its owner's numbers. A call sends `ours`, and may fill `got`.
ours, theirs, incoming = numbers(rank + size), numbers(after), numbers(before + size)
own, nothing = numbers(rank), array("q", bytes(8 * COUNT))
sums = array("q", map(sum, zip(own, incoming)))

# The call, then what the window and `got` must hold afterwards.
CALLS = {
    "Put": (lambda w, got, at: w.Put(ours, after, at), incoming, nothing),
    "Get": (lambda w, got, at: w.Get(got, after, at), own, theirs),
    "Accumulate": (lambda w, got, at: w.Accumulate(ours, after, at), sums, nothing),
    "Get_accumulate": (lambda w, got, at: w.Get_accumulate(ours, got, after, at), sums, theirs),
    "Fetch_and_op": (lambda w, got, at: w.Fetch_and_op(first(ours), first(got), after, at[0]),
                     sums[:1] + own[1:], theirs[:1] + nothing[1:]),
    "Compare_and_swap": (lambda w, got, at: w.Compare_and_swap(first(ours), first(theirs),
                                                               first(got), after, at[0]),
                         incoming[:1] + own[1:], theirs[:1] + nothing[1:]),
}
# MPI allows these only under a lock.
REQUESTS = {
    "Rput": (lambda w, got, at: w.Rput(ours, after, at).Wait(), incoming, nothing),
    "Rget": (lambda w, got, at: w.Rget(got, after, at).Wait(), own, theirs),
    "Raccumulate": (lambda w, got, at: w.Raccumulate(ours, after, at).Wait(), sums, nothing),
    "Rget_accumulate": (lambda w, got, at: w.Rget_accumulate(ours, got, after, at).Wait(),
                        sums, theirs),
}


def first(values):
    return [memoryview(values)[:1], MPI.LONG_LONG]


def is_right(window, memory, start, epoch, call, in_window, in_got):
    got = nothing[:]
    window.Lock(rank)
    memory[:] = own.tobytes()
    window.Unlock(rank)
    world.Barrier()
    with epoch(window):
        call(window, got, (start, COUNT, MPI.LONG_LONG))
    world.Barrier()
    window.Lock(rank)
    right = memory == in_window.tobytes() and got == in_got
    window.Unlock(rank)
    return world.allreduce(right, MPI.LAND)


for kind in created, allocated, dynamic:
    window, memory, start = kind()
    for epoch in fence, post, lock, lock_all:
        for name, case in (CALLS | REQUESTS if epoch in (lock, lock_all) else CALLS).items():
            right = is_right(window, memoryview(memory).cast("B"), start, epoch, *case)
            if rank == 0:
                print(kind.__name__, epoch.__name__, name, "right" if right else "WRONG")
    window.Free()

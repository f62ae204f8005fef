# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Registered memory acts as if pinned, however its pages go."""
import re

import pytest

from harness import BUILD


def supported(output):
    if output.endswith("unsupported\n"):
        pytest.skip("this kernel or file system lacks the call")
    return output


def expect_stale_regions(fabric, script):
    fabric.softhfi("trace clear")
    *regions, verdict = supported(fabric.shell(script)).splitlines()
    assert regions and verdict == "passed"
    trace = fabric.trace()
    for region in regions:
        for access in ("read", "write"):
            assert re.search(rf"stale_region: .* {region} address=\S+ access={access}", trace)


@pytest.mark.parametrize("way", [
    "munmap", "syscall", "unseen", "fixed", "mremap", "dontneed", "shmdt", "free", "realloc",
    "trim", "thread-trim", "small-stack", "child", "dlclose", "split-segment", "shm-remap",
    "dontunmap", "remap-file-pages", "dontneed-locked", "partial-advice", "guard",
    "process-madvise", "empty", "truncate", "punch", "zero-range", "shift", "remove",
    "shm-open", "no-descriptors"])
def test_new_memory_is_never_reached(fabric, way):
    expect_stale_regions(fabric, f"refusing userfaultfd pincheck {way}")


@pytest.mark.parametrize("way", ["munmap", "partial-advice", "remove"])
def test_through_memory_hooks(fabric, way):
    hooks = BUILD / "tests/e2e/clients/psm/libmemory-hooks.so"
    expect_stale_regions(fabric, f"LD_PRELOAD={hooks}:$LD_PRELOAD pincheck {way}")


@pytest.mark.parametrize("ahead", ["libfabric.so.1", "libc.so.6"])
def test_a_correct_registration_cache_hears_of_what_libc_unmaps(fabric, ahead):
    """Behind libc, as a library's dependency is, libfabric hooks our functions and not libc's."""
    assert fabric.shell(
        f"LD_PRELOAD=$LD_PRELOAD:{ahead} FI_MR_CACHE_MONITOR=memhooks fabriccache"
    ).splitlines() == ["malloc new", "nothing kept", "free new", "realloc new"]


@pytest.mark.parametrize("check", ["hole", "survivors", "protect", "lazy-free", "uncut"])
def test_what_is_left_is_reached(fabric, check):
    assert supported(fabric.exec("pincheck", check).stdout) == "passed\n"


def test_cutting_a_file_that_was_never_mapped_reads_no_list_of_mappings(fabric):
    calls = fabric.exec("strace -e trace=openat,memfd_create pincheck unmapped-file").stderr
    assert "/maps" not in calls.split('"unmapped"')[1]


def test_only_strict_enforces_memlock(fabric, new_fabric):
    assert fabric.exec("pincheck memlock").stdout == "registered\npassed\n"
    strict = new_fabric("--strict")
    assert strict.exec("pincheck memlock").stdout == "Cannot allocate memory\npassed\n"


LIBC_CHANGES = """
import ctypes
verbs = ctypes.CDLL("libibverbs.so.1")
pointer = ctypes.c_void_p
verbs.ibv_get_device_list.restype = ctypes.POINTER(pointer)
verbs.ibv_open_device.restype = verbs.ibv_alloc_pd.restype = verbs.ibv_reg_mr.restype = pointer

def is_changed():
    for line in open("/proc/self/maps"):
        span, mode, offset, *_, path = line.split()
        if "x" in mode and path.endswith("/libc.so.6"):
            start, end = (int(word, 16) for word in span.split("-"))
            if not open(path, "rb").read().startswith(ctypes.string_at(start, end - start),
                                                      int(offset, 16)):
                return True
    return False

pd = verbs.ibv_alloc_pd(pointer(verbs.ibv_open_device(pointer(verbs.ibv_get_device_list(None)[0]))))
print(is_changed())
assert verbs.ibv_reg_mr(pointer(pd), ctypes.create_string_buffer(8), ctypes.c_size_t(8), 1)
print(is_changed())
"""


def test_libc_is_left_alone_until_memory_is_registered(fabric):
    assert fabric.exec("/usr/bin/python3", "-c", LIBC_CHANGES).stdout.split() == ["False", "True"]

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""notices.py TRAP: subscribes at the SA through libopamgt's UD QP, and prints what is reported.

Debian's headers for the library do not compile, hence ctypes.
"""
import ctypes
import struct
import sys

library = ctypes.CDLL("libopamgt.so.0")
port, notice, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t()
assert not library.omgt_open_port_by_num(ctypes.byref(port), 1, 1, None)
assert not library.omgt_sa_register_trap(port, int(sys.argv[1]), None)
while not library.omgt_sa_get_notice_report(port, ctypes.byref(notice), ctypes.byref(size), None,
                                            -1):
    trap, issuer, data = struct.unpack("=4xH2xI20x64s", ctypes.string_at(notice, 96))
    print(f"trap {trap} from lid {issuer} data {data.hex()}", flush=True)

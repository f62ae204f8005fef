# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
fuzz_sources += rpcping_parsers + guest_parsers + files('guest.c', 'rpcrdma.c')

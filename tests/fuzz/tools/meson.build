# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
fuzz_sources += rpcping_parsers + files('rpcrdma.c')

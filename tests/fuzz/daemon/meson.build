# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
fuzz_sources += files('parts.c', 'udp.c', 'umad.c')

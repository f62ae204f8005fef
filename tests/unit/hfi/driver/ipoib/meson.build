# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
fuzz_sources += files('station.c')
unit_sources += files('addressing.c', 'offload.c', 'queues.c')

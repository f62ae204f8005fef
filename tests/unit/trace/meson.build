# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
unit_sources += files('filter.c', 'headers.c', 'ring.c', 'samples.c', 'text.c')
fuzz_sources += files('memory.c')

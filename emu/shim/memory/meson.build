# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
shim_sources += files('calls.c', 'changes.c', 'files.c', 'freeze.c', 'libc.c', 'maps.c')

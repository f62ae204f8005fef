# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
shim_sources += files('advice.c', 'calls.c', 'changes.c', 'files.c', 'freeze.c', 'holders.c',
  'libc.c', 'maps.c')

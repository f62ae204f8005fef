# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
shim_sources += files('call.c', 'conversation.c', 'descriptors.c', 'fresh.c', 'io.c',
  'old_libc.c', 'open.c', 'passing.c', 'pending.c', 'poll.c', 'process.c', 'ptracer.c', 'scratch.c',
  'spare.c', 'streams.c', 'syscall.c', 'table.c', 'transfers.c')

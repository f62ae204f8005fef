# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
fuzz_sources += files('ipoib.c', 'registers.c', 'tid_rdma.c',
  'user_context.c', 'verbs_commands.c',
  'verbs_packets.c')

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
daemon_sources += files('adapter.c', 'counters.c', 'description.c', 'held.c', 'hosts.c',
  'hw_counters.c', 'idle_counters.c', 'pci.c', 'tree.c')

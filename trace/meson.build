# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
trace_sources += files('clock.c', 'event.c', 'filter_match.c', 'format.c', 'map.c', 'memory.c',
  'ring.c', 'settings.c', 'writer.c')

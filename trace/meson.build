# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
trace_sources += files('clock.c', 'escape.c', 'event.c', 'filter_match.c', 'format.c', 'json.c',
  'map.c', 'memory.c', 'reader.c', 'ring.c', 'session.c', 'settings.c', 'source.c', 'text.c',
  'writer.c')

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
common_sources += files('options.c')
daemon_sources += files('capture.c', 'tracefs_buffer.c', 'tracefs_device.c', 'tracefs_events.c',
  'tracefs_print.c', 'tracefs_tree.c', 'tracing.c')

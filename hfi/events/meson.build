# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
event_sources += files('compact.c', 'dbg.c', 'events.c', 'ibhdrs.c', 'ibhdrs_text.c', 'opcodes.c',
  'rsm_hist.c')

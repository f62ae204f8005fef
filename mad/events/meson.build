# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
event_sources += files('changes.c', 'compact.c', 'events.c', 'exchanges.c', 'names.c',
  'smi_text.c')

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
event_sources += files('events.c')
model_sources += files(
  'cables.c', 'inquiry.c', 'mirror.c', 'placement.c', 'stops.c', 'stream.c', 'trunk.c',
)

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
event_sources += files('events.c')
model_sources += files('format.c', 'id.c', 'machine.c', 'receive.c')

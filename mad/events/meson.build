# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
event_sources += files('compact.c', 'events.c', 'names.c', 'smi_text.c')

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
tool_sources += files('capture.c', 'mads.c', 'open.c', 'save.c', 'show.c', 'switch.c')

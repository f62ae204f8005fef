# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
tool_sources += files('draw.c', 'export.c', 'show.c', 'source.c', 'render.c')

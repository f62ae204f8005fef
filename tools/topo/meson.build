# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
tool_sources += files('draw.c', 'export.c', 'picture.c', 'place.c', 'render.c', 'replay.c',
  'save.c', 'show.c', 'source.c')

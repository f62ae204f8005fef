# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
tool_sources += files('await.c', 'ipoib.c', 'launch.c', 'opafm.c', 'opensm.c', 'supervise.c')

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
tool_sources += files('flows.c', 'report.c', 'run.c')

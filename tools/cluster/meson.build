# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
tool_sources += files('join.c', 'ssh.c')

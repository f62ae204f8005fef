# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
unit_sources += files('commands.c', 'connect.c', 'interfaces.c', 'program.c', 'removal.c', 'sa.c')

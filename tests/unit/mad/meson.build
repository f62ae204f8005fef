# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('core')
subdir('sim')
subdir('sma')
subdir('pma')
unit_sources += files('wire.c')

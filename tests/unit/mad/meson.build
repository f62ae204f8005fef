# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('core')
subdir('sim')
subdir('sma')
subdir('pma')
subdir('sa')
unit_sources += files('wire.c')

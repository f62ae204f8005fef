# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('sim')
subdir('node')
subdir('events')
subdir('core')
subdir('sma')
subdir('pma')
subdir('sa')
subdir('cm')

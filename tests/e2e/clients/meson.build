# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('trace')
subdir('fault')
subdir('daemon')
subdir('cli')
subdir('sma')
subdir('psm')
subdir('verbs')
subdir('cm')

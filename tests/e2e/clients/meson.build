# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('trace')
subdir('daemon')
subdir('cli')
subdir('psm')
subdir('verbs')
subdir('cm')
subdir('shim')
subdir('judge')

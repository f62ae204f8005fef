# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('common')
subdir('model')
subdir('daemon')
subdir('dev')
subdir('shim')

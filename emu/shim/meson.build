# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('core')
subdir('memory')
subdir('paths')
subdir('umad')
subdir('hfi1')
subdir('uverbs')
subdir('ucma')
subdir('tracefs')

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('mad')
subdir('trace')
subdir('emu')
subdir('hfi')
subdir('tools')

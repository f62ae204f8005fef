# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('mad')
subdir('trace')
subdir('emu')
subdir('hfi')
fuzz_sources += files('hfi/registers.c')
subdir('tools')

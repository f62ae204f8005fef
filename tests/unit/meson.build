# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('trace')
subdir('emu')
subdir('mad')
subdir('hfi')
unit_sources += files('corpus.c', 'main.c')
# Last, since it looks at what the others did.
unit_sources += files('drops.c')

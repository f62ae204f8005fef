# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('user')
subdir('verbs')
subdir('tidrdma')
subdir('ipoib')
model_sources += files('array.c', 'descriptors.c', 'kernel.c', 'kernel_context.c', 'management.c')

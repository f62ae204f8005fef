# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('user')
subdir('verbs')
subdir('ipoib')
unit_sources += files('kernel.c', 'tid_rdma.c')

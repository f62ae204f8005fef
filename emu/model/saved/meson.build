# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('restore.c', 'write.c')

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('changes.c', 'copies.c', 'digest.c', 'egress.c', 'fabric.c', 'forward.c',
  'link.c', 'restore.c', 'rules.c')

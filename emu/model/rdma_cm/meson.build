# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('address.c', 'bind.c', 'commands.c', 'connect.c', 'file.c', 'group.c',
  'interfaces.c', 'query.c', 'resolve.c')

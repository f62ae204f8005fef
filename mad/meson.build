# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('counters.c', 'model.c', 'node.c', 'port.c', 'timer.c')
subdir('events')
subdir('core')
subdir('sma')
subdir('pma')
subdir('sa')
subdir('cm')

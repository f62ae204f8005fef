# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('counters.c', 'node.c', 'port.c', 'rate.c')

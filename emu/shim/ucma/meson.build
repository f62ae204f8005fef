# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
shim_sources += files('device.c', 'ib0.c', 'rtnetlink.c')

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
shim_sources += files('device.c', 'helper.c', 'polling.c', 'queues.c', 'regions.c')

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
daemon_sources += files('cm_ids.c', 'devices.c', 'requests.c', 'resources.c')

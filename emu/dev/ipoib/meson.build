# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
daemon_sources += files('control.c', 'hosts.c', 'settings.c', 'sysfs.c', 'tun.c')

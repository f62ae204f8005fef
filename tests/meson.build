# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('unit')
subdir('e2e/clients')
subdir('bench')
subdir('fuzz')

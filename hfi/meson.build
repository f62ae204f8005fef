# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('events')
subdir('chip')
subdir('driver')
subdir('pci')

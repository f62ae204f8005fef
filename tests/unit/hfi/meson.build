# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('chip')
subdir('driver')
subdir('pci')

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
shim_sources += files('copy.c', 'courier.c', 'wait.c')

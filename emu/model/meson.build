# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('fabric')
subdir('timing')
subdir('traffic')
subdir('routing')
subdir('fault')
subdir('saved')
subdir('rdma_cm')
subdir('udp')

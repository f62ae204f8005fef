# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('routing')
subdir('fault')
subdir('timing')
subdir('storm')
subdir('udp')
subdir('fabric')
subdir('rdma_cm')
subdir('saved')

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
fuzz_sources += files('control.c', 'parts.c', 'rdma_cm.c', 'topo.c', 'udp.c', 'umad.c', 'vfio.c')
fuzz_sources += files('flows.c', 'netlink.c', 'saved.c')

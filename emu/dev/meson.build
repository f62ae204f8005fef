# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('sysfs')
subdir('tracefs')
subdir('umad')
subdir('hfi1')
subdir('uverbs')
subdir('rdma_cm')
subdir('ipoib')
subdir('netlink')

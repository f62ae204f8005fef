# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
shim_sources += files('device.c', 'locality.c', 'memory.c', 'progress.c', 'sdma.c')

# Only libfabric's headers are used. Without them OPX works too, but waits for the daemon's tick.
if cc.has_header('rdma/fi_domain.h')
  shim_sources += files('opx.c')
endif

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
common_sources += files('options.c')
if import('fs').exists('../fabric/fabric.c')
  model_sources += files('graph.c', 'lids.c', 'multicast.c', 'resolve.c', 'routing.c', 'unicast.c')
  if import('fs').exists('../daemon/log.c')
    daemon_sources += files('service.c')
  endif
endif

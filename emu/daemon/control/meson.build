# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
daemon_sources += files('control.c', 'host.c', 'manager.c', 'nodes.c', 'operate.c',
  'pa_probe.c', 'programmed.c', 'save.c', 'show.c', 'socket.c', 'survey.c', 'topology.c')

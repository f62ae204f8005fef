# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
common_sources += files('builder.c', 'edit.c', 'generate.c', 'hosts.c', 'ibnetdiscover.c', 'listing.c',
  'load.c', 'map.c', 'output.c', 'ports.c', 'rate.c', 'renumber.c', 'topology.c',
  'write.c', 'xml.c', 'xml_build.c')

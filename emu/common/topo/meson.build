# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('saved')
common_sources += files('builder.c', 'cables.c', 'edit.c', 'generate.c', 'hosts.c',
  'ibnetdiscover.c', 'ibsim.c', 'linkinfo.c', 'listing.c', 'load.c', 'map.c', 'names.c', 'output.c',
  'ports.c', 'rate.c', 'renumber.c', 'spelling.c', 'state.c', 'subnet_list.c', 'topology.c',
  'vet.c', 'write.c', 'xml.c', 'xml_build.c', 'xml_state.c')

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
# Attributes are looked up in this order, so the most asked for come first.
model_sources += files(
  'node_info.c',
  'port_info_opa.c',
  'forwarding.c',
  'pkeys.c',
  'maps.c',
  'lanes.c',
  'cable.c',
  'congestion.c',
  'port_info_ib.c',

  'mkey.c',
  'notice.c',
  'port_info.c',
  'port_state.c',
  'sma.c',
  'trap.c',
)

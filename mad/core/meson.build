# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
event_sources += files('drop_event.c')
model_sources += files('agent.c', 'drop.c', 'events.c', 'keys.c', 'parcel.c', 'pkey.c', 'receive.c',
  'rmpp_receive.c', 'rmpp_send.c', 'send.c', 'service.c', 'smi.c', 'transmit.c')

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('events.c', 'opfn.c', 'packet.c', 'read_requester.c', 'read_responder.c', 'request.c', 'window.c',
  'write_requester.c', 'write_responder.c')

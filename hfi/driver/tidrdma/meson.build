# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('events.c', 'opfn.c', 'packet.c', 'read.c', 'request.c', 'window.c',
  'write_requester.c', 'write_responder.c')

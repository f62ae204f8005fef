# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('address.c', 'atomic.c', 'completer.c', 'context.c', 'cq.c', 'device.c',
  'engine.c', 'inlet.c', 'memory.c', 'modify.c', 'multicast.c', 'opcode.c', 'pinning.c', 'qp.c',
  'reply.c', 'requester.c', 'responder.c', 'rq.c', 'sq.c', 'staging.c', 'ud.c')

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('adaptive.c', 'agenda.c', 'arbiter.c', 'congestion.c', 'deadlock.c',
  'foresee.c', 'lifetimes.c', 'live.c', 'transmit.c', 'wire.c')

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
fuzz_sources += files('peer.c')
unit_sources += files('copies.c', 'errands.c', 'objects.c', 'order.c', 'rc.c', 'rc_errors.c',
  'rc_paths.c', 'rc_retries.c', 'simulation.c', 'tallies.c', 'unreliable.c')

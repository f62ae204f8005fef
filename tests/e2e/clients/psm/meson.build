# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
executable('mpicheck', 'mpicheck.c', dependencies: dependency('ompi-c', include_type: 'system'),
  override_options: ['b_sanitize=none'])

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
umad = dependency('libibumad')
executable('madload', 'madload.c', dependencies: umad, override_options: ['b_sanitize=none'])

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
executable('trace-cost', 'trace/ours.c', link_with: common, include_directories: root,
  dependencies: libraries)

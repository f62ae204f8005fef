# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
executable('trace-cost', 'trace/ours.c', link_with: common, include_directories: root,
  dependencies: libraries)
executable('simulation-cost', 'simulation.c', '../unit/clock.c', '../unit/trace/memory.c',
  link_whole: [common, model], include_directories: root, dependencies: libraries)

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
executable('trace-replay', 'replay.c', link_whole: common, include_directories: root,
  dependencies: libraries)
executable('trace-application', 'application.c', dependencies: [softhfi_trace, threads])

# What the model and the daemon refer to, which tells the events that have a call site.
custom_target('symbols-used', input: [model, daemon], output: 'symbols-used.txt',
  command: [find_program('nm'), '--undefined-only', '@INPUT@'], capture: true,
  build_by_default: true)

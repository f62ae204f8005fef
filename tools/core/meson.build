# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
tool_sources += files(
  'client.c',
  'command.c',
  'exec.c',
  'help.c',
  'lifecycle.c',
  'log.c',
  'main.c',
  'operate.c',
  'preload.c',
  'print.c',
  'run.c',
  'view.c',
)

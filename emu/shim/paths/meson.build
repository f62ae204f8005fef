# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
shim_sources += files(
  'control.c',
  'hostname.c',
  'ipc.c',
  'listing.c',
  'names.c',
  'open.c',
  'plain.c',
  'resolve.c',
  'rules.c',
  'spawn.c',
  'stat.c',
  'statfs.c',
  'syscalls.c',
  'syslog.c',
  'walking.c',
)
